"""Chooses the few of a target's texts in which recurring passages are worth reading closely."""

import numpy as np

from scaudit_fleet.arrays import Array, concatenated_ranges, offsets_of, run_starts

MOST_TEXTS, _MOST_BYTES = 400, 1_000_000
_HOLDERS_OF_A_MARK, _MOST_MARKS = 12, 20_000


class MarkedTexts:
    def __init__(self, marks: Array, counts: Array) -> None:
        self._marks, self._counts, self._offsets = marks, counts, offsets_of(counts)

    def of(self, rows: Array) -> tuple[Array, Array]:
        """Their marks, and for each its holder's position in `rows`."""
        counts = self._counts[rows]
        marks = self._marks[concatenated_ranges(self._offsets[rows], counts)]
        return marks, np.repeat(np.arange(len(rows)), counts)


def exemplars(marks: Array, holders: Array, attacks: Array, promise: Array, sizes: Array) -> Array:
    """Some holders of each mark that two attacks drew, the most promising marks first.

    `attacks` has each text's lowest and highest attack.
    """
    if not len(marks):
        return holders
    order = np.argsort(marks, kind="stable")
    holders, starts = holders[order], run_starts(marks[order])
    counts = np.diff(starts, append=len(holders))
    lowest = np.minimum.reduceat(attacks[holders, 0], starts)
    recurring = np.flatnonzero(np.maximum.reduceat(attacks[holders, 1], starts) > lowest)
    if len(recurring) and len(sizes) <= MOST_TEXTS and sizes.sum() <= _MOST_BYTES:
        return np.arange(len(sizes))
    best = np.maximum.reduceat(promise[holders], starts)[recurring]
    chosen, room = np.zeros(len(sizes), dtype=bool), np.array([MOST_TEXTS, _MOST_BYTES])
    for mark in recurring[np.lexsort((-counts[recurring], -best))[:_MOST_MARKS]].tolist():
        own = holders[starts[mark] : starts[mark] + counts[mark]]
        if (wanted := _HOLDERS_OF_A_MARK - chosen[own].sum()) <= 0:
            continue
        own = own[~chosen[own]]
        # A second attack must be among them, however many texts the first drew.
        is_first = np.zeros(len(own), dtype=bool)
        is_first[np.unique(attacks[own, 0], return_index=True)[1]] = True
        own = own[np.lexsort((-promise[own], ~is_first))[:wanted]]
        chosen[own], room = True, room - (len(own), sizes[own].sum())
        if room.min() <= 0:
            break
    return np.flatnonzero(chosen)
