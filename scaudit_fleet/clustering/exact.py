"""Groups equal keys, and numbers the groups in an order that input order cannot change."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array


@dataclass(frozen=True)
class ExactGroups:
    group_of: Array
    examples: Array
    """For each group, one of the rows in it."""
    weights: Array


def group_equal(keys: Array, weights: Array) -> ExactGroups:
    """`keys` has a row of bytes for each item. Groups go heaviest first, then by key."""
    rows = np.ascontiguousarray(keys).view(f"V{keys.shape[1]}").ravel()
    _, examples, by_key = np.unique(rows, return_index=True, return_inverse=True)
    totals = np.bincount(by_key, weights, len(examples)).astype(np.int64)
    order = np.argsort(-totals, kind="stable")
    return ExactGroups(np.argsort(order)[by_key], examples[order], totals[order])
