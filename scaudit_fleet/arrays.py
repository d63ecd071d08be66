"""Index arithmetic for many variable-length rows packed into one flat array."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
T = TypeVar("T")


def offsets_of(lengths: ArrayLike) -> Array:
    """Where each row starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def concatenated_ranges(starts: ArrayLike, lengths: Array) -> Array:
    """`range(start, start + length)` for every row, end to end."""
    offsets = offsets_of(lengths)
    indices: Array = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return indices


def run_starts(ordered: Array) -> Array:
    """Where each run of equal values begins."""
    changed = np.ones(len(ordered), dtype=bool)
    changed[1:] = ordered[1:] != ordered[:-1]
    return np.flatnonzero(changed)


def budget_slices(costs: ArrayLike, budget: float) -> Iterator[slice]:
    """Consecutive slices that each cost at most `budget`, or hold a single row."""
    spent = offsets_of(costs)
    start = 0
    while start < len(spent) - 1:
        fits = int(np.searchsorted(spent, spent[start] + budget, side="right")) - 1
        stop = max(fits, start + 1)
        yield slice(start, stop)
        start = stop


def row_mask(rows: int) -> np.uint64:
    """The low bits of a hash that give way to a row's number, so that one sort orders by both."""
    return np.uint64((1 << rows.bit_length()) - 1)


def joined(tables: Sequence[T]) -> T:
    """Dataclasses as one, with their arrays end to end and their other fields added up."""
    if len(tables) == 1:
        return tables[0]
    columns = {name: [getattr(each, name) for each in tables] for name in vars(tables[0])}
    return type(tables[0])(
        **{
            name: np.concatenate(parts) if isinstance(parts[0], np.ndarray) else reduce(add, parts)
            for name, parts in columns.items()
        }
    )
