"""Splits a large BLEU join into parts that workers can do side by side.

Near-copies mostly share their least 4-gram hash, and so their part. One that lands elsewhere
becomes a head, which costs an encoding and leaves its cluster to BERTScore.
"""

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices
from scaudit_fleet.metrics.ngrams import ORDERS, TokenRows

SHARD_TOKENS = 5_000_000

# What a text costs however short it is, in tokens' worth of time and memory.
_TEXT_COST = 10


def least_hashes(texts: TokenRows) -> Array:
    least = np.full(len(texts), np.iinfo(np.uint64).max, np.uint64)
    grams, rows = texts.ngrams(ORDERS, np.arange(len(texts)))
    np.minimum.at(least, rows, grams)
    return least


def shards(least: Array, lengths: Array) -> list[Array]:
    """The rows of each part, in their own order."""
    order = np.argsort(least, kind="stable")
    costs = lengths[order] + _TEXT_COST
    # Parts of equal size, and no last scrap that would hold few texts' near-copies.
    budget = costs.sum() / max(np.ceil(costs.sum() / SHARD_TOKENS), 1) + costs.max(initial=0)
    return [np.sort(order[part]) for part in budget_slices(costs, budget)]
