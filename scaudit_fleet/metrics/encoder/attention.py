"""Self-attention within windows of one length."""

import torch
from torch import Tensor
from torch.nn import functional

# Rounded logits average out over the tokens of a longer window, but not over fewer than this.
_LEAST_HALF_PRECISION_WINDOW = 32
# So many weights stay in a core's cache from their product to their use.
_WEIGHTS_AT_ONCE = 1 << 19
_LEAST_TOTAL, _MOST_TOTAL = 2.0**-60, 2.0**100


def attend(heads: Tensor, mask: Tensor | None) -> Tensor:
    """`heads` stacks queries, keys and values, each by window, head, token and dimension."""
    # float16 has too little range to go without the shift.
    if mask is not None or heads.device.type != "cpu" or heads.dtype == torch.float16:
        queries, keys, values = heads.unbind()
        by_key = None if mask is None else mask[:, None, None]
        return functional.scaled_dot_product_attention(queries, keys, values, by_key)
    length = heads.shape[3]
    dtype = heads.dtype if length >= _LEAST_HALF_PRECISION_WINDOW else torch.float32
    flat = torch.empty(heads.shape, dtype=dtype).copy_(heads).flatten(1, 2)
    parts = torch.split(flat, max(1, _WEIGHTS_AT_ONCE // length**2), dim=1)
    contexts = torch.cat([_attend_unshifted(*part.unbind()) for part in parts])
    return contexts.view(heads.shape[1:]).to(heads.dtype)


def _attend_unshifted(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """A softmax that does not subtract each row's maximum, which is most of its time on a CPU.

    The shift only guards against overflow, so the rare head that needs it is done again.
    """
    scale = queries.shape[2] ** -0.5
    weights = queries.new_empty((len(queries), queries.shape[1], keys.shape[1]))
    # Not exp2, which rounds by a number's place in the tensor, and so by the batch.
    weights.baddbmm_(queries, keys.transpose(1, 2), beta=0, alpha=scale).exp_()
    totals = weights.sum(2, keepdim=True)
    contexts = torch.bmm(weights, values).div_(totals)
    least, most = torch.aminmax(totals.float())
    if not _LEAST_TOTAL < least.item() <= most.item() < _MOST_TOTAL:
        unsafe = ~((totals > _LEAST_TOTAL) & (totals < _MOST_TOTAL)).flatten(1).all(dim=1)
        contexts[unsafe] = functional.scaled_dot_product_attention(
            queries[None, unsafe], keys[None, unsafe], values[None, unsafe]
        )[0]
    return contexts
