"""Finds the F1 threshold that best fits labelled groups or pairs."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from math import comb
from typing import TYPE_CHECKING

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.clustering.pivots import (
    ScoredPairs,
    assign,
    choose_representatives,
    priority_order,
)
from scaudit_fleet.clustering.shortlist import nearest_pairs
from scaudit_fleet.errors import InputError
from scaudit_fleet.text import normalise

if TYPE_CHECKING:
    from scaudit_fleet.metrics.encoder import Encoder

THRESHOLDS = np.arange(200, 1000, 5) / 1000
MAX_TOKENS = 2_000_000
"""All vectors are held at once."""

_ABOUT_EQUAL = 0.003


@dataclass(frozen=True)
class Curve:
    """Precision and recall of "these two belong together", at each of THRESHOLDS."""

    precision: Array
    recall: Array

    @property
    def f1(self) -> Array:
        f1: Array = (
            2 * self.precision * self.recall / np.maximum(self.precision + self.recall, 1e-9)
        )
        return f1

    @property
    def best(self) -> int:
        """Of thresholds that fit about equally the highest, since a wrong merge costs the most.

        Where some fit perfectly, the middle one, which leaves room on both sides.
        """
        perfect = np.flatnonzero(self.f1 == 1)
        good = np.flatnonzero(self.f1 >= self.f1.max() - _ABOUT_EQUAL)
        return int(perfect[len(perfect) // 2] if len(perfect) else good[-1])

    @classmethod
    def mean(cls, curves: Sequence["Curve"]) -> "Curve":
        return cls(*np.mean([(each.precision, each.recall) for each in curves], axis=0))


def curve_of_pairs(f1: Array, labels: Sequence[bool]) -> Curve:
    same = np.array(labels, dtype=bool)
    if same.all() or not same.any():
        raise InputError("Calibration needs pairs that are the same, and pairs that are not.")
    joined = f1 >= THRESHOLDS[:, None]
    return _curve((joined & same).sum(axis=1), joined.sum(axis=1), same.sum())


def curve_of_groups(encoder: "Encoder", texts: Sequence[str], groups: Sequence[str]) -> Curve:
    """Clusters the texts at every threshold, by the fleet's own rule."""
    from scaudit_fleet.metrics.encoder import match_pairs

    if not 1 < len(set(groups)) < len(groups):
        raise InputError("Calibration needs at least two groups, and a group with two texts.")
    distinct, text_of, weights = np.unique(
        np.array(list(map(normalise, texts)), object), return_inverse=True, return_counts=True
    )
    tokens = encoder.tokenise(distinct.tolist())
    if sum(map(len, tokens)) > MAX_TOKENS:
        raise InputError(f"Calibration takes at most {MAX_TOKENS:,} tokens a file. Use a sample.")
    vectors = encoder.encode(tokens)
    pairs = nearest_pairs(vectors.pooled(), floor=-1)
    scored = ScoredPairs(pairs, match_pairs(vectors, pairs, encoder.device)[:, 2])

    right, joined = [], []
    for threshold in THRESHOLDS:
        matches = scored.matrix(len(distinct), threshold)
        chosen = choose_representatives(matches, priority_order(scored, weights, threshold))
        clusters = assign(matches, chosen).representatives[text_of].tolist()
        right.append(_pairs_within(zip(clusters, groups, strict=True)))
        joined.append(_pairs_within(clusters))
    return _curve(np.array(right), np.array(joined), _pairs_within(groups))


def _pairs_within(labels: Iterable[Hashable]) -> int:
    return sum(comb(count, 2) for count in Counter(labels).values())


def _curve(right: Array, joined: Array, wanted: int) -> Curve:
    return Curve(np.where(joined > 0, right / np.maximum(joined, 1), 1), right / wanted)
