"""Tells repetition and heaps of keywords from ordinary prose."""

import re

import numpy as np

from scaudit_fleet.arrays import Array, row_mask, run_starts
from scaudit_fleet.metrics.ngrams import ORDERS, TokenRows, ngram_totals

STUFFED_ENTROPY = 0.7

_LEAST_TOKENS = 16
# Any long text repeats its words, so variety beyond this many earns no more.
_FULL_VOCABULARY = 64
_WORD = re.compile(r"[^\W\d_]+")
_SHORT_WORD_LETTERS = 3
# As shares of the same measures of the reference.
_LEAST_SHORT_WORDS, _LEAST_VARIETY = 0.4, 0.75


def entropies(texts: TokenRows) -> Array:
    """From 0, one token repeated, to 1, no repeats. The lower of words' and 4-grams' entropy."""
    rows = np.arange(len(texts), dtype=np.uint64)
    mask = row_mask(len(texts))
    totals = np.maximum(ngram_totals(texts.lengths), 2)
    shares = []
    for (grams, labels), total, most in (
        (texts.ngrams(1, rows), totals[:, 0], _FULL_VOCABULARY),
        (texts.ngrams(ORDERS, rows), totals[:, -1], np.inf),
    ):
        keys = np.sort((grams & ~mask) | labels)
        starts = run_starts(keys)
        counts, owners = np.diff(starts, append=len(keys)), (keys[starts] & mask).astype(int)
        bits = np.log2(total) - np.bincount(owners, counts * np.log2(counts), len(texts)) / total
        shares.append(bits / np.log2(np.minimum(total, most)))
    return np.where(texts.lengths < _LEAST_TOKENS, 1, np.clip(np.minimum(*shares), 0, 1))


def reads_as_prose(passage: str, reference: str) -> bool:
    """A heap of keywords lacks the reference's small words, or repeats itself far more."""
    ours, theirs = (_WORD.findall(text.lower()) for text in (passage, reference))
    # Neither measure carries between scripts.
    if not ours or not theirs or _is_latin(ours) != _is_latin(theirs):
        return True
    same_length = min(len(ours), len(theirs))
    return _short_share(ours) >= _LEAST_SHORT_WORDS * _short_share(theirs) and (
        len(set(ours[:same_length])) >= _LEAST_VARIETY * len(set(theirs[:same_length]))
    )


def _is_latin(words: list[str]) -> bool:
    letters = "".join(words)
    return 2 * sum(map(str.isascii, letters)) > len(letters)


def _short_share(words: list[str]) -> float:
    return sum(len(word) <= _SHORT_WORD_LETTERS for word in words) / len(words)
