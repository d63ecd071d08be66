"""Puts texts in an order that keeps those on one subject together, by their words alone.

It is latent semantic analysis. The order only decides which worker encodes a text.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from scaudit_fleet.arrays import Array
from scaudit_fleet.clustering.cells import Cells, nearest
from scaudit_fleet.metrics.tokenisers import TOKENISERS

SAMPLE_TEXTS = 10_000

_WORD_BUCKETS, _DIMENSIONS, _OPENING_CHARACTERS = 1 << 16, 64, 3000
# A word in a larger share of the texts says nothing about the subject.
_COMMONEST_WORD = 0.1
_TEXTS_PER_TOPIC, _FEWEST_TO_ORDER = 16, 6


@dataclass(frozen=True)
class Topics:
    projection: Array
    centres: Array
    """Neighbours in this list are alike."""

    @classmethod
    def none(cls) -> "Topics":
        return cls(np.empty(0), np.empty(0))

    @classmethod
    def of(cls, sample: list[str]) -> "Topics":
        words = _word_sets(sample)
        holders = words.sum(axis=0)
        is_telling = (holders > 1) & (holders <= _COMMONEST_WORD * len(sample))
        if min(is_telling.sum(), len(sample)) <= _DIMENSIONS:
            return cls.none()
        rarity = (np.log(len(sample) / np.maximum(holders, 1)) * is_telling).astype(np.float32)
        weighted = words * rarity
        weighted *= 1 / np.sqrt(np.maximum((weighted**2).sum(axis=1), 1))[:, None]
        axes = svds(weighted, _DIMENSIONS, tol=0.1, random_state=0)[2]
        projection = (axes * rarity).T.astype(np.float16)
        centres = Cells.around(
            _directions(words, projection), -(-len(sample) // _TEXTS_PER_TOPIC)
        ).centres
        return cls(projection, _in_order(centres))

    def places(self, texts: list[str]) -> Array:
        directions = _directions(_word_sets(texts), self.projection)
        return nearest(directions, self.centres, 1)[1][:, 0]


def _word_sets(texts: list[str]) -> sparse.csr_array:
    tokens = TOKENISERS["auto"](text[:_OPENING_CHARACTERS].lower() for text in texts)
    buckets = (tokens.hashes % _WORD_BUCKETS).astype(np.int32)
    entries = np.ones(len(buckets), bool), buckets, tokens.offsets
    words = sparse.csr_array(entries, shape=(len(texts), _WORD_BUCKETS))
    words.sum_duplicates()
    return words.astype(np.float32)


def _directions(words: sparse.csr_array, projection: Array) -> Array:
    rows = words @ projection.astype(np.float32)
    directions: Array = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
    return directions


def _in_order(centres: Array) -> Array:
    """Halved again and again where few close ones are parted, which is spectral bisection."""
    if len(centres) < _FEWEST_TO_ORDER:
        return centres
    closeness = np.maximum(centres @ centres.T - np.eye(len(centres)), 0) ** 4
    scales = (closeness.sum(axis=1) + 1e-9) ** -0.5
    sides = np.linalg.eigh(closeness * np.outer(scales, scales))[1][:, -2] * scales
    return np.concatenate([_in_order(half) for half in np.array_split(centres[sides.argsort()], 2)])
