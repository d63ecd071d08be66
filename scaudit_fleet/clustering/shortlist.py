"""Picks the few pairs that are worth scoring, by the cosine of pooled vectors."""

import numpy as np

from scaudit_fleet.arrays import Array, run_starts
from scaudit_fleet.clustering.cells import PROBES, Cells, cell_count, nearest

NEIGHBOURS = 32
EXACT_UP_TO = 20_000
"""Among more targets than this, only each query's closest cells are searched."""


def cosine_floor(threshold: float) -> float:
    """Texts that reach an F1 have pooled vectors at least this close."""
    return threshold - 0.15


def needs_cells(target_partitions: Array) -> bool:
    return bool(np.bincount(target_partitions).max(initial=0) > EXACT_UP_TO)


def search_costs(target_counts: Array, heads: int) -> Array:
    """About how many cosines a query takes, among so many targets."""
    cells = cell_count(heads)
    return np.where(
        target_counts > EXACT_UP_TO, cells + target_counts * PROBES // cells, target_counts
    )


def shortlist(
    queries: Array,
    query_partitions: Array,
    pooled: Array,
    partitions: Array,
    targets: Array,
    floor: float,
    cells: Cells | None = None,
) -> tuple[Array, Array]:
    """Pairs of each query's row with the nearest targets of its partition, as rows of `pooled`.

    Also returns the crowded queries: those that may have more targets above the floor.
    """
    rows = np.argsort(query_partitions, kind="stable")
    targets = targets[np.argsort(partitions[targets], kind="stable")]
    target_partitions = partitions[targets]
    pairs, crowded = [np.empty((0, 2), np.int64)], [np.empty(0, np.int64)]
    for asking in np.split(rows, run_starts(query_partitions[rows]))[1:]:
        partition = query_partitions[asking[0]]
        start = np.searchsorted(target_partitions, partition)
        pool = targets[start : np.searchsorted(target_partitions, partition, side="right")]
        # One more than wanted, since a query may find itself.
        count = min(NEIGHBOURS + 1, len(pool))
        if cells and len(pool) > EXACT_UP_TO:
            cosines, found = cells.nearest(queries[asking], pooled, pool, count)
        else:
            cosines, found = nearest(queries[asking], pooled[pool], count)
        row, rank = np.nonzero(cosines >= floor)
        pairs.append(np.column_stack([asking[row], pool[found[row, rank]]]))
        if count < len(pool):
            crowded.append(asking[cosines[:, -1] >= floor])
    return np.concatenate(pairs), np.concatenate(crowded)


def unseen_pairs(pairs: Array, seen: Array) -> Array:
    """Each new pair of two different texts once, the lower number first."""
    pairs = np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1)
    keys = np.sort(pairs[:, 0] << 32 | pairs[:, 1])
    keys = np.setdiff1d(keys[run_starts(keys)], seen[:, 0] << 32 | seen[:, 1], assume_unique=True)
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])
