"""Hashes of runs of folded text that are the same under any shift of the alphabet."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array, concatenated_ranges, run_starts
from scaudit_fleet.leaks.evidence import Span
from scaudit_fleet.leaks.folding import Folded

RUN = 12
"""Letters and digits in the shortest run that counts as copied: between two and three words."""

ALPHABET = 26
MOST_SPANS = 20

_SPAN_GAP = 3
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_FILTER_BITS = 24


class Runs:
    def __init__(self, folded: Folded) -> None:
        self.folded = folded
        codes = np.append(folded.codes, np.zeros(RUN, np.uint32))
        self._is_letter = (codes >= ord("a")) & (codes <= ord("z"))
        letters = np.append(np.flatnonzero(self._is_letter), len(codes) - 1)
        self._next_letter = np.repeat(letters, np.diff(letters, prepend=-1))[: len(folded.codes)]
        self._codes = codes
        # Each letter as its distance from the one before, which no shift changes.
        self._steps = codes + np.uint32(ALPHABET)
        self._steps[letters[:-1]] = np.diff(codes[letters[:-1]].astype(int), prepend=0) % ALPHABET
        self.room = np.repeat(folded.offsets[1:], np.diff(folded.offsets)) - np.arange(
            len(folded.codes)
        )
        """How many codes each position's text has from there on."""

    def hashes(self) -> Iterator[tuple[int, Array]]:
        """For each length up to RUN, the hash of the run at every position. The array is reused."""
        count = len(self.room)
        hashes = np.ones(count, np.uint64)
        first_letter = np.minimum(self._next_letter - np.arange(count), RUN).astype(np.uint8)
        for offset in range(RUN):
            # A run's first letter has no letter before it to be measured from.
            hashes += self._steps[offset : offset + count] * (first_letter != offset)
            hashes *= _MIXER
            hashes ^= hashes >> np.uint64(31)
            yield offset + 1, hashes

    def anchors(self, positions: Array, length: Array | int) -> Array:
        """Each run's first letter, or 0. Two equal runs' anchors differ by their shift."""
        letters = self._next_letter[positions]
        return np.where(letters < positions + length, self._codes[letters], 0).astype(np.int64)


@dataclass(frozen=True)
class Overlap:
    """Where the runs of a wanted text occur in another."""

    held: Array
    """Which of the wanted runs do."""
    hits: Array
    """Where in the other text."""

    @classmethod
    def of(cls, wanted: Array, other: Array) -> "Overlap":
        return cls(_positions_in(wanted, other), _positions_in(other, wanted))

    @property
    def covered(self) -> int:
        """Letters and digits of the wanted text."""
        return int(np.minimum(np.diff(self.held), RUN).sum()) + RUN if len(self.held) else 0

    @property
    def longest(self) -> int:
        unbroken = np.diff(run_starts(self.held - np.arange(len(self.held))), append=len(self.held))
        return int(unbroken.max(initial=1 - RUN)) + RUN - 1


def _positions_in(hashes: Array, others: Array) -> Array:
    if not len(others):
        return np.empty(0, np.int64)
    others = np.sort(others)
    return np.flatnonzero(others.take(np.searchsorted(others, hashes), mode="clip") == hashes)


def stretches(starts: Array) -> list[Span]:
    """The longest spans that runs make where they overlap, or nearly."""
    if not len(starts):
        return []
    breaks = np.flatnonzero(np.diff(starts) > RUN + _SPAN_GAP)
    firsts, stops = starts[np.append(0, breaks + 1)], starts[np.append(breaks, -1)] + RUN
    longest = np.sort(np.argsort(firsts - stops, kind="stable")[:MOST_SPANS])
    return list(zip(firsts[longest].tolist(), stops[longest].tolist(), strict=True))


@dataclass(frozen=True)
class HashTable:
    """Finds many hashes at once, at a cost that hardly depends on how many it holds."""

    keys: Array
    entries: Array
    maybe_present: Array

    @classmethod
    def of(cls, hashes: Array) -> "HashTable":
        order = np.argsort(hashes, kind="stable")
        maybe_present = np.zeros(1 << min(len(hashes).bit_length() + 6, _FILTER_BITS), dtype=bool)
        maybe_present[hashes & np.uint64(len(maybe_present) - 1)] = True
        return cls(hashes[order], order, maybe_present)

    def present(self, hashes: Array) -> Array:
        """The positions of those that it holds."""
        slots = hashes & np.uint64(len(self.maybe_present) - 1)
        positions = np.flatnonzero(self.maybe_present[slots])
        if not len(positions):
            return positions
        nearest = self.keys.take(np.searchsorted(self.keys, hashes[positions]), mode="clip")
        held: Array = positions[nearest == hashes[positions]]
        return held

    def find(self, hashes: Array) -> tuple[Array, Array]:
        """Every (position in `hashes`, entry) that is equal."""
        if not len(positions := self.present(hashes)):
            return positions, positions
        first = np.searchsorted(self.keys, hashes[positions])
        counts = np.searchsorted(self.keys, hashes[positions], side="right") - first
        return np.repeat(positions, counts), self.entries[concatenated_ranges(first, counts)]
