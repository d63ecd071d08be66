"""The loops around an int8 product. Each row has its own scale, so its batch cannot change it."""

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.metrics.compiling import compiled

TOP_CODE = 127
ZERO_CODE = 128
"""What stands for zero in an unsigned byte."""

_single = np.float32
_MIXING_ROUNDS = 6
_ROOT_HALF = _single(0.5**0.5)
# Fitted to the normal distribution's Φ(x) - 1/2, in odd powers of x, for |x| up to the limit.
_GELU_LIMIT = _single(4)
_GELU_TERMS = (
    _single(2.25883408e-08),
    _single(-1.58883413e-06),
    _single(4.77640314e-05),
    _single(-8.12188959e-04),
    _single(8.76369886e-03),
    _single(-6.45544324e-02),
    _single(3.97870287e-01),
)


@compiled("float32[]", "float32[]!", reorder=True)
def _mix_halves(numbers: Array, mixed: Array) -> None:
    half = len(numbers) // 2
    second = numbers[half:]
    for at in range(half):
        mixed[2 * at] = (numbers[at] + second[at]) * _ROOT_HALF
        mixed[2 * at + 1] = (numbers[at] - second[at]) * _ROOT_HALF


@compiled("float32[]", "float32[]!", "float32[]!")
def _rotate(numbers: Array, rotated: Array, scratch: Array) -> None:
    """A Hadamard transform. It keeps every dot product, and spreads one large number over many."""
    _mix_halves(numbers, scratch)
    _mix_halves(scratch, rotated)
    for _ in range(_MIXING_ROUNDS // 2 - 1):
        _mix_halves(rotated, scratch)
        _mix_halves(scratch, rotated)


@compiled("float32[,]")
def rotated_rows(rows: Array) -> Array:
    rotated, scratch = np.empty(rows.shape, _single), np.empty(rows.shape[1], _single)
    for row in range(len(rows)):
        _rotate(rows[row], rotated[row], scratch)
    return rotated


@compiled("float32[,]", reorder=True)
def encode_rows(rows: Array) -> tuple[Array, Array]:
    """Each rotated row as bytes, and what a step of one stands for in it."""
    codes, steps = np.empty(rows.shape, np.uint8), np.empty(len(rows), _single)
    numbers, scratch = np.empty(rows.shape[1], _single), np.empty(rows.shape[1], _single)
    # Positive floats are ordered as their bits are, and only integers' maxima are vectorised.
    bits, step_bits = numbers.view(np.int32), steps.view(np.int32)
    for row in range(len(rows)):
        _rotate(rows[row], numbers, scratch)
        peak, written = np.int32(0), codes[row]
        for at in range(len(bits)):
            peak = max(peak, np.int32(bits[at] & 0x7FFFFFFF))
        step_bits[row] = peak
        steps[row] = max(steps[row] / _single(TOP_CODE), _single(1e-12))
        per_step = _single(1) / steps[row]
        for at in range(len(numbers)):
            written[at] = np.int32(numbers[at] * per_step + _single(ZERO_CODE + 0.5))
    return codes, steps


@compiled("float32[,]!", "float32[]", "float32[]", "float32[]", "boolean", reorder=True)
def restore_rows(products: Array, steps: Array, of_zeros: Array, bias: Array, gelu: bool) -> None:
    """Turn the products of codes into those of the numbers. A row of zeros gives `of_zeros`."""
    for row in range(len(products)):
        numbers, step = products[row], steps[row]
        for at in range(len(numbers)):
            number = (numbers[at] - of_zeros[at]) * step + bias[at]
            if gelu:
                bounded, series = min(max(number, -_GELU_LIMIT), _GELU_LIMIT), _single(0)
                for term in _GELU_TERMS:
                    series = series * (bounded * bounded) + term
                number *= _single(0.5) + bounded * series
            numbers[at] = number
