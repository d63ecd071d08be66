"""Texts as arrays of token hashes, and the clipped n-gram matches between them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from xxhash import xxh3_64_digest

from scaudit_fleet.arrays import (
    Array,
    budget_slices,
    concatenated_ranges,
    has_equal_neighbour,
    offsets_of,
    run_starts,
)
from scaudit_fleet.metrics.tokenisers import Tokeniser

ORDERS = 4

# Sorting runs fastest on blocks that stay in the processor's cache.
_BLOCK_TOKENS = 1 << 15
# Counts each text as this many tokens more, which keeps a block's labels within 11 bits.
_TEXT_COST = 64
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def _hash_tokens(tokens: Iterable[str]) -> bytes:
    return b"".join([xxh3_64_digest(token.encode(errors="surrogatepass")) for token in tokens])


class _WordHashes(dict[str, bytes]):
    def __init__(self, tokeniser: Tokeniser) -> None:
        self._split_word = tokeniser.split_word

    def __missing__(self, word: str) -> bytes:
        hashes = self[word] = _hash_tokens(self._split_word(word))
        return hashes


@dataclass(frozen=True)
class TokenRows:
    """Many texts, each a row of 64-bit token hashes that agree on every machine."""

    hashes: Array
    lengths: Array

    @classmethod
    def from_texts(cls, texts: Iterable[str | Sequence[str]], tokeniser: Tokeniser) -> Self:
        """A text is a string to tokenise, or its tokens."""
        hash_word = _WordHashes(tokeniser).__getitem__
        rows = [
            b"".join(map(hash_word, tokeniser.words(text)))
            if isinstance(text, str)
            else _hash_tokens(text)
            for text in texts
        ]
        lengths = np.fromiter(map(len, rows), np.int64, len(rows)) // 8
        return cls(np.frombuffer(b"".join(rows), "<u8"), lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def offsets(self) -> Array:
        return offsets_of(self.lengths)

    def take(self, rows: Array) -> "TokenRows":
        lengths = self.lengths[rows]
        return TokenRows(self.hashes[concatenated_ranges(self.offsets[rows], lengths)], lengths)

    def followed_by(self, other: "TokenRows") -> "TokenRows":
        return TokenRows(
            np.append(self.hashes, other.hashes), np.append(self.lengths, other.lengths)
        )

    def ngrams(self, labels: Array) -> Iterator[tuple[Array, Array]]:
        """For each order, the hash of every n-gram and the label of the row that holds it."""
        label = np.repeat(labels, self.lengths)
        room = np.repeat(self.offsets[1:], self.lengths) - np.arange(len(self.hashes))
        grams = self.hashes
        for order in range(ORDERS):
            if order:
                grams = (grams[:-1] ^ (grams[:-1] >> np.uint64(29))) * _MIXER + self.hashes[order:]
            whole = room[: len(grams)] > order
            yield grams[whole], label[: len(grams)][whole]


def ngram_totals(lengths: Array) -> Array:
    """How many n-grams of each order texts of these lengths have."""
    totals: Array = np.maximum(lengths[:, None] - np.arange(ORDERS), 0)
    return totals


def clipped_matches(texts: TokenRows, rows: Array, sizes: Array) -> Array:
    """Matches per order for each segment: a candidate followed by its references.

    `rows` lists the segments' texts end to end, and `sizes` says how many each has.
    """
    matches = np.zeros((len(sizes), ORDERS), np.int64)
    bounds = offsets_of(sizes)
    costs = np.diff(offsets_of(texts.lengths[rows] + _TEXT_COST)[bounds])
    for block in budget_slices(costs, _BLOCK_TOKENS):
        members = rows[bounds[block.start] : bounds[block.stop]]
        matches[block] = _block_matches(texts.take(members), sizes[block])
    return matches


def _block_matches(texts: TokenRows, sizes: Array) -> Array:
    # A key is segment, n-gram and text, in that order of significance, so one sort brings
    # each n-gram of a candidate next to its occurrences in the references.
    segment_bits = len(sizes).bit_length()
    text_bits = int(sizes.max() - 1).bit_length()
    segment_shift, text_mask = np.uint64(64 - segment_bits), np.uint64((1 << text_bits) - 1)
    labels = np.repeat(np.arange(len(sizes), dtype=np.uint64) << segment_shift, sizes)
    labels |= concatenated_ranges(0, sizes).astype(np.uint64)

    matches = np.zeros((len(sizes), ORDERS))
    for order, (grams, label) in enumerate(texts.ngrams(labels)):
        keys = np.sort(((grams >> np.uint64(segment_bits)) & ~text_mask) | label)
        keys = keys[has_equal_neighbour(keys | text_mask)]
        if not len(keys):
            break
        starts = run_starts(keys)
        counts, keys = np.diff(starts, append=len(keys)), keys[starts]
        in_candidate = np.where(keys & text_mask, 0, counts)
        first = run_starts(keys | text_mask)
        clipped = np.minimum(in_candidate[first], np.maximum.reduceat(counts - in_candidate, first))
        segments = (keys[first] >> segment_shift).astype(np.int64)
        matches[:, order] = np.bincount(segments, clipped, len(sizes))
    return matches
