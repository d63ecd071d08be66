"""Small matrix products for compiled loops. A BLAS spends as long on copying as on multiplying."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from scaudit_fleet.arrays import Array
from scaudit_fleet.metrics.compiling import compiled

_COLUMNS = 16
_TILE_ROW = ir.VectorType(ir.FloatType(), _COLUMNS)


def _tile_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Sums the tile of `left @ right` at a row and column in registers. Returns its height."""
    *matrices, first, column = arguments
    kinds = signature.args
    left, right, out = (
        context.make_array(kind)(context, builder, each)
        for kind, each in zip(kinds, matrices, strict=False)
    )

    def address(kind: Any, matrix: Any, *indices: Any) -> Any:
        return cgutils.get_item_pointer(context, builder, kind, matrix, indices)

    def wide(pointer: Any) -> Any:
        return builder.bitcast(pointer, _TILE_ROW.as_pointer())

    # Either height fills twelve registers. Rows past the end repeat the last.
    height = 12 if "+avx512f" in context.codegen().magic_tuple()[2] else 6
    last = builder.sub(builder.extract_value(left.shape, 0), first.type(1))
    rows = [builder.add(first, first.type(step)) for step in range(height)]
    rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
    sums = [cgutils.alloca_once_value(builder, _TILE_ROW(None)) for _ in rows]
    everywhere = ir.VectorType(ir.IntType(32), _COLUMNS)(None)
    with cgutils.for_range(builder, builder.extract_value(left.shape, 1)) as loop:
        numbers = builder.load(wide(address(kinds[1], right, loop.index, column)), align=4)
        for row, total in zip(rows, sums, strict=True):
            factor = builder.load(address(kinds[0], left, row, loop.index))
            factor = builder.insert_element(_TILE_ROW(None), factor, ir.IntType(32)(0))
            factors = builder.shuffle_vector(factor, factor, everywhere)
            term = builder.fmul(factors, numbers, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
    for row, total in zip(rows, sums, strict=True):
        builder.store(builder.load(total), wide(address(kinds[2], out, row, column)), align=4)
    return first.type(height)


def _tile_type(_: Any, left: Any, right: Any, out: Any, row: Any, column: Any) -> Any:
    return numba.int64(left, right, out, numba.int64, numba.int64), _tile_code


_multiply_tile: Any = intrinsic(_tile_type)


@compiled("float32[:,:]")
def widened(matrix: Array) -> Array:
    """A copy that `product` can take on its right, with the last column repeated as needed."""
    count = matrix.shape[1]
    copy = np.empty((len(matrix), -(-count // _COLUMNS) * _COLUMNS), np.float32)
    for row in range(len(matrix)):
        for at in range(count):
            copy[row, at] = matrix[row, at]
        for at in range(count, copy.shape[1]):
            copy[row, at] = matrix[row, count - 1]
    return copy


@compiled("float32[:,:]", "float32[,]")
def product(left: Array, right: Array) -> Array:
    """`right` must come from `widened`."""
    out = np.empty((len(left), right.shape[1]), np.float32)
    for column in range(0, right.shape[1], _COLUMNS):
        row = 0
        while row < len(left):
            row += _multiply_tile(left, right, out, row, column)
    return out
