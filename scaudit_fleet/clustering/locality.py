"""Splits pairs into batches that share their texts, so that few texts are fetched twice."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from scaudit_fleet.arrays import Array, budget_slices

_FIRST_LOOKAHEAD = 256


def pair_holders(pairs: Array, holders: Array, lengths: Array) -> Array:
    """Who should score each pair, given who has each text.

    Of two texts that are apart, the one that serves more such pairs for its length is fetched.
    """
    apart = holders[pairs[:, 0]] != holders[pairs[:, 1]]
    worth = np.bincount(pairs[apart].ravel(), minlength=len(lengths)) / np.maximum(lengths, 1)
    staying = np.where(worth[pairs[:, 0]] >= worth[pairs[:, 1]], pairs[:, 1], pairs[:, 0])
    chosen: Array = holders[staying]
    return chosen


def neighbourly_batches(
    pairs: Array, lengths: Array, *, most_cells: float, most_tokens: float
) -> Iterator[Array]:
    """A batch is bounded in the cells of its similarity matrices and in its distinct tokens."""
    if not len(pairs):
        return
    graph = sparse.csr_array((np.ones(len(pairs), bool), pairs.T), shape=(len(lengths),) * 2)
    places = np.sort(np.argsort(reverse_cuthill_mckee(graph))[pairs], axis=1)
    pairs = pairs[np.lexsort((places[:, 1], places[:, 0]))]
    for part in budget_slices(lengths[pairs].prod(axis=1), most_cells):
        remaining, lookahead = pairs[part], _FIRST_LOOKAHEAD
        while len(remaining):
            fitting = _fitting(remaining[:lookahead], lengths, most_tokens)
            if fitting < lookahead:
                yield remaining[:fitting]
                remaining = remaining[fitting:]
            # Looking at all that remain for every batch would be quadratic.
            lookahead = 2 * fitting


def _fitting(pairs: Array, lengths: Array, most_tokens: float) -> int:
    texts, first_uses = np.unique(pairs, return_index=True)
    new_tokens = np.bincount(first_uses // 2, lengths[texts], len(pairs))
    return int(next(budget_slices(new_tokens, most_tokens)).stop)
