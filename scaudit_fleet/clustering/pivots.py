"""Pivot clustering: every member matches its own representative, so no chain can form."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from scaudit_fleet.arrays import Array, run_starts

# A vote halves this far below the voter's best score, and fades over this width. Both are shares
# of the way from the threshold to 1, so that they carry between models.
_VOTE_REACH = 0.6
_VOTE_FADE = 0.16


@dataclass(frozen=True)
class ScoredPairs:
    pairs: Array
    scores: Array

    def matrix(self, count: int, at_least: float) -> sparse.csr_array:
        kept = self.scores >= at_least
        half = sparse.coo_array((self.scores[kept], self.pairs[kept].T), shape=(count, count))
        return (half + half.T).tocsr()


@dataclass(frozen=True)
class Assignment:
    representatives: Array
    """Each head's representative. A representative is its own."""
    scores: Array


def priority_order(scored: ScoredPairs, weights: Array, threshold: float) -> Array:
    """Central heads go first: each response votes for the heads that it matches about best.

    A plain count of matches would favour a head that lies between two groups, and join them.
    """
    matches = scored.matrix(len(weights), threshold).tocoo()
    best = np.zeros(len(weights))
    np.maximum.at(best, matches.col, matches.data)
    shortfall = (best[matches.col] - matches.data) / max(1 - threshold, 1e-3)
    votes = weights[matches.col] * (1 + np.tanh((_VOTE_REACH - shortfall) / _VOTE_FADE)) / 2
    return np.argsort(-(weights + np.bincount(matches.row, votes, len(weights))), kind="stable")


def choose_representatives(matches: sparse.csr_array, order: Array) -> Array:
    """A head is a representative unless it matches an earlier one."""
    covered = np.zeros(len(order), dtype=bool)
    starts, neighbours = matches.indptr, matches.indices
    for head in order[np.diff(starts)[order] > 0].tolist():
        if not covered[head]:
            covered[neighbours[starts[head] : starts[head + 1]]] = True
    return ~covered


def assign(matches: sparse.csr_array, is_representative: Array) -> Assignment:
    """Every other head joins the representative that it matches best."""
    edges = matches.tocoo()
    options = np.flatnonzero(is_representative[edges.col])
    head, representative, score = edges.row[options], edges.col[options], edges.data[options]
    best = np.lexsort((representative, -score, head))
    best = best[run_starts(head[best])]
    representatives, scores = np.arange(len(is_representative)), np.ones(len(is_representative))
    representatives[head[best]], scores[head[best]] = representative[best], score[best]
    return Assignment(representatives, scores)
