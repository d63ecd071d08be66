"""Texts as arrays of token hashes, and their n-grams."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scaudit_fleet.arrays import Array, offsets_of

ORDERS = 4

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class TokenRows:
    """Many texts, each a row of 64-bit token hashes that agree on every machine."""

    hashes: Array
    lengths: Array

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def offsets(self) -> Array:
        return offsets_of(self.lengths)

    def between(self, rows: slice) -> "TokenRows":
        own = slice(self.offsets[rows.start], self.offsets[rows.stop])
        return TokenRows(self.hashes[own], self.lengths[rows])

    def followed_by(self, other: "TokenRows") -> "TokenRows":
        return TokenRows(
            np.append(self.hashes, other.hashes), np.append(self.lengths, other.lengths)
        )

    def ngrams(self, order: int, labels: Array) -> tuple[Array, Array]:
        """The hash of every run of `order` tokens, and the label of the row that holds it."""
        grams, whole = self.hashes.copy(), np.ones(len(self.hashes), dtype=bool)
        for step in range(1, order):
            whole[(self.offsets[1:] - step)[self.lengths >= step]] = False
            grams *= _MIXER
            grams[:-step] ^= self.hashes[step:]
        return grams[whole], np.repeat(labels, np.maximum(self.lengths - order + 1, 0))


def ngram_totals(lengths: Array) -> Array:
    """How many n-grams of each order texts of these lengths have."""
    totals: Array = np.maximum(lengths[:, None] - np.arange(ORDERS), 0)
    return totals
