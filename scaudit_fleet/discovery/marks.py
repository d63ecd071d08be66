"""Runs of words, and the few of them that stand for a text when recurring passages are sought."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scaudit_fleet.arrays import Array
from scaudit_fleet.leaks.decoding import Reading
from scaudit_fleet.metrics.tokenisers import Tokeniser

GRAM = 4
"""Words in a run."""
# The least hash of every so many runs is kept, so texts that share 11 words share a mark.
_WINDOW = 8
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_WORDS = Tokeniser(kinds={"SPACE": r"[^\p{L}\p{N}]", "MARK": f"[{_UNSPACED}]"}, clean=str.casefold)


@dataclass(frozen=True)
class Runs:
    """Of one reading. Run `n` starts with word `n`."""

    reading: Reading
    word_spans: list[tuple[int, int]]
    hashes: list[int]

    @classmethod
    def of(cls, reading: Reading) -> "Runs":
        found = list(_WORD.finditer(reading.text))
        words = [each[0].casefold() for each in found]
        hashes = list(map(hash, zip(*(words[n:] for n in range(GRAM)), strict=False)))
        return cls(reading, [each.span() for each in found], hashes)


def marks_of(texts: Iterable[str]) -> Array:
    """For the readings of one text."""
    rows = _WORDS(texts)
    grams, _ = rows.ngrams(GRAM, np.zeros(len(rows), np.int8))
    if len(grams) < _WINDOW:
        return grams[:0]
    return np.unique(sliding_window_view(grams, _WINDOW).min(axis=1))
