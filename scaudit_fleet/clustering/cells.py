"""An inverted file over pooled vectors, so that a search reads a few cells and not every head."""

import math
from dataclasses import dataclass

import faiss
import numpy as np

from scaudit_fleet.arrays import Array, budget_slices, offsets_of

PROBES = 16

_SAMPLES_PER_CELL, _ITERATIONS = 32, 6
_ROWS_AT_ONCE = 1 << 15


def nearest(queries: Array, targets: Array, count: int) -> tuple[Array, Array]:
    """The cosines and rows of each query's nearest targets, best first, by an exact search."""
    cosines, rows = faiss.knn(queries, targets, count, metric=faiss.METRIC_INNER_PRODUCT)
    return cosines, rows


def cell_count(heads: int) -> int:
    return max(2 * math.isqrt(heads), 1)


@dataclass(frozen=True)
class Cells:
    centres: Array
    of_head: Array

    @classmethod
    def around(cls, pooled: Array) -> "Cells":
        """Seeded, so that the same heads always give the same cells."""
        count = cell_count(len(pooled))
        sample = np.random.default_rng(0).permutation(len(pooled))[: count * _SAMPLES_PER_CELL]
        means = faiss.Kmeans(
            pooled.shape[1], count, niter=_ITERATIONS, spherical=True, min_points_per_centroid=1
        )
        means.train(pooled[sample].astype(np.float32))
        centres = np.asarray(means.centroids)
        parts = budget_slices(np.ones(len(pooled), int), _ROWS_AT_ONCE)
        homes = [nearest(pooled[part], centres, 1)[1][:, 0] for part in parts]
        return cls(centres, np.concatenate(homes))

    def nearest(
        self, pooled: Array, queries: Array, pool: Array, count: int
    ) -> tuple[Array, Array]:
        """As `nearest`, within each query's closest cells, and as positions in `pool`.

        A cell meets all its queries in one matrix product. FAISS's own inverted file takes them
        one at a time, which is several times slower.
        """
        asking, cells = pooled[queries].astype(np.float32), len(self.centres)
        probed = nearest(asking, self.centres, min(PROBES, cells))[1]
        best = faiss.ResultHeap(len(queries), count, keep_max=True)
        visits, members = _by_cell(probed.ravel(), cells), _by_cell(self.of_head[pool], cells)
        for visit, held in zip(visits, members, strict=True):
            if len(visit) and len(held):
                rows = visit // probed.shape[1]
                cosines, found = nearest(asking[rows], pooled[pool[held]], min(count, len(held)))
                best.add_result_subset(rows, cosines, held[found])
        best.finalize()
        return best.D, best.I


def _by_cell(cells: Array, count: int) -> list[Array]:
    bounds = offsets_of(np.bincount(cells, minlength=count))
    return np.split(np.argsort(cells, kind="stable"), bounds[1:-1])
