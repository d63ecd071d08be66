"""What links clusters that stay apart."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from scaudit_fleet.arrays import Array, run_starts


def chain_paths(
    matches: sparse.csr_array, representatives: Array
) -> Iterator[tuple[list[int], float]]:
    """For each two clusters with a match between them, the shortest path and the score across."""
    edges = matches.tocoo()
    across = representatives[edges.row] < representatives[edges.col]
    first, second, score = edges.row[across], edges.col[across], edges.data[across]
    near, far = representatives[first], representatives[second]
    steps = (first != near).astype(int) + (second != far)
    cluster_pairs = near.astype(np.int64) << 32 | far
    best = np.lexsort((-score, steps, cluster_pairs))
    best = best[run_starts(cluster_pairs[best])]
    for edge in best[np.argsort(-score[best], kind="stable")]:
        path = (int(heads[edge]) for heads in (near, first, second, far))
        yield list(dict.fromkeys(path)), float(score[edge])


def shared_templates(templates: Array, value_sets: Array, cluster_of: Array) -> Iterator[Array]:
    """Each set of clusters whose heads differ only in their values."""
    order = np.argsort(templates, kind="stable")
    starts = run_starts(templates[order])
    stops = np.append(starts[1:], len(order))
    varied = np.minimum.reduceat(value_sets[order], starts) < np.maximum.reduceat(
        value_sets[order], starts
    )
    seen = set()
    for start, stop in zip(starts[varied], stops[: len(starts)][varied], strict=True):
        clusters = np.unique(cluster_of[order[start:stop]])
        if clusters.tobytes() not in seen:
            seen.add(clusters.tobytes())
            yield clusters
