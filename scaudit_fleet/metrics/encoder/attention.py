"""Self-attention on a CPU, a head at a time, so that its weights never leave the core's cache."""

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.metrics.compiling import compiled
from scaudit_fleet.metrics.encoder.products import product, widened

_single = np.float32
# Taylor's series of 2**x, highest power first. Up to a half either way it errs by under 2e-7.
_POWER_TERMS = tuple(_single(np.log(2) ** n / np.prod(range(1, n + 1))) for n in range(6, -1, -1))
_LEAST_EXPONENT, _EXPONENT_BIAS, _MANTISSA_BITS = _single(-60), _single(127), np.int32(23)


@compiled("float32[]!", reorder=True)
def _raise_two_to(exponents: Array) -> None:
    """For exponents up to 0. A loop over `exp` would not be vectorised."""
    for at in range(len(exponents)):
        exponent = max(exponents[at], _LEAST_EXPONENT)
        whole, series = np.floor(exponent + _single(0.5)), _single(0)
        for term in _POWER_TERMS:
            series = series * (exponent - whole) + term
        power = np.int32(np.int32(whole + _EXPONENT_BIAS) << _MANTISSA_BITS).view(_single)
        exponents[at] = series * power


@compiled("float32[,]!", "float32", reorder=True)
def _weigh(logits: Array, scale: float) -> Array:
    """A softmax down each column, but for the division. Returns what to divide by."""
    keys, queries = logits.shape
    peaks, totals = logits[0].copy(), np.zeros(queries, _single)
    for key in range(keys):
        for at in range(queries):
            peaks[at] = max(peaks[at], logits[key, at])
    for key in range(keys):
        for at in range(queries):
            logits[key, at] = (logits[key, at] - peaks[at]) * scale
    _raise_two_to(logits.ravel())
    for key in range(keys):
        for at in range(queries):
            totals[at] += logits[key, at]
    return totals


@compiled("float32[,]", "int64[]", "int64", reorder=True)
def attend(projected: Array, lengths: Array, heads: int) -> Array:
    """A row of `projected` is a token's query, key and value. The windows lie end to end."""
    width = projected.shape[1] // 3
    size, contexts, start = width // heads, np.empty((len(projected), width), _single), 0
    for length in lengths:
        window = projected[start : start + length]
        for first in range(0, width, size):
            head = window[:, first:]
            queries, keys = head[:, :size], head[:, width : width + size]
            weights = product(keys, widened(queries.T))
            totals = _weigh(weights, np.log2(np.e) / np.sqrt(size))
            mixed = product(weights.T[:length], widened(head[:, 2 * width : 2 * width + size]))
            for token in range(length):
                context, share = contexts[start + token, first:], _single(1) / totals[token]
                for at in range(size):
                    context[at] = mixed[token, at] * share
        start += length
    return contexts
