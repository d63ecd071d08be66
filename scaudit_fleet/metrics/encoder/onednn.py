"""Linear layers on an x86 CPU. This is the only file that calls torch's private functions."""

import os
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

Linear = Callable[[Tensor], Tensor]


@cache
def is_available() -> bool:
    return torch._C._has_mkldnn and os.uname().machine == "x86_64"


def has_fast_bfloat16() -> bool:
    """Without these instructions bfloat16 is emulated, and slower than float32."""
    uncapped = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return is_available() and uncapped and torch.cpu._is_avx512_bf16_supported()


def float_linear(weight: Tensor, bias: Tensor, usual_rows: int, *, gelu: bool) -> Linear:
    """oneDNN lays the weights out once and fuses the activation, as torch.compile has it do."""
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, usual_rows)
    fused: tuple[str, list[float], str] = ("gelu", [], "none") if gelu else ("none", [], "")
    return lambda rows: torch.ops.mkldnn._linear_pointwise(rows, packed, bias, *fused)


def int8_linear(weight: Tensor, bias: Tensor, usual_rows: int, *, gelu: bool) -> Linear:
    """Takes and gives float32, and multiplies in integers."""
    from scaudit_fleet.metrics.encoder import row_codes

    weight = torch.from_numpy(row_codes.rotated_rows(weight.numpy()))
    # Without VNNI, a CPU adds neighbouring products in 16 bits, so their sum must fit a code too.
    peaks = torch.cat([weight, weight[:, ::2] + weight[:, 1::2]], dim=1).abs().amax(1)
    scales = (peaks / row_codes.TOP_CODE).clamp_(min=1e-12)
    codes = (weight / scales[:, None]).round_()
    of_zeros, offsets = (codes.sum(1) * row_codes.ZERO_CODE * scales).numpy(), bias.numpy()
    packed = torch.ops.onednn.qlinear_prepack(codes.to(torch.int8), [usual_rows, codes.shape[1]])
    weights = packed, scales, torch.zeros(len(scales), dtype=torch.long)
    as_plain_floats: tuple[object, ...] = None, 1.0, 0, torch.float32, "none", [], ""

    def apply(rows: Tensor) -> Tensor:
        coded, steps = row_codes.encode_rows(rows.contiguous().numpy())
        products: Tensor = torch.ops.onednn.qlinear_pointwise(
            torch.from_numpy(coded), 1.0, 0, *weights, *as_plain_floats
        )
        row_codes.restore_rows(products.numpy(), steps, of_zeros, offsets, gelu)
        return products

    return apply
