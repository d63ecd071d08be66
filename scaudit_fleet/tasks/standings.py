"""What the rounds of shortlisting and scoring have found so far."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from scaudit_fleet.arrays import Array, joined
from scaudit_fleet.clustering.pivots import ScoredPairs, choose_representatives, priority_order
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.heads import heads_of
from scaudit_fleet.tasks.model import model_of


@dataclass(frozen=True)
class Shortlisted:
    pairs: Array
    crowded: Array


@dataclass(frozen=True)
class Scored(ScoredPairs):
    tokens_encoded: Array


@dataclass(frozen=True)
class Adopted:
    clusters: Array
    """The stored cluster that each head joins, or an empty string."""
    scores: Array
    tokens_encoded: Array


@dataclass(frozen=True)
class Standings:
    scored: Scored
    matches: sparse.csr_array
    is_representative: Array

    def representatives_among(self, heads: Array) -> Array:
        chosen: Array = heads[self.is_representative[heads]]
        return chosen


def scored_pairs(context: Context, rounds: slice = slice(None)) -> Scored:
    nothing = Scored(np.empty((0, 2), np.int64), np.empty(0), np.empty(0, np.int64))
    return joined([nothing, *context.outputs("score", Scored, rounds)])


def standings_of(context: Context) -> Standings:
    weights, threshold = heads_of(context).weights, model_of(context).threshold
    # The first round alone sets the order. With it fixed, the later rounds must settle.
    order = priority_order(scored_pairs(context, slice(1)), weights, threshold)
    scored = scored_pairs(context)
    matches = scored.matrix(len(weights), threshold)
    return Standings(scored, matches, choose_representatives(matches, order))


def adoptions(context: Context) -> Adopted:
    nothing = Adopted(np.empty(0, str), np.empty(0), np.empty(0, np.int64))
    return joined([nothing, *context.outputs("adopt", Adopted)])


def free_heads(context: Context) -> Array:
    """Those that no stored cluster holds."""
    taken = np.flatnonzero(adoptions(context).clusters != "")
    return np.delete(np.arange(heads_of(context).new_count), taken)


def new_representatives(context: Context) -> Array:
    return standings_of(context).representatives_among(free_heads(context))
