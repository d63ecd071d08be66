"""Nearest pooled vectors: among all targets, or among a few cells of an inverted file."""

import math
from dataclasses import dataclass

import faiss
import numpy as np

from scaudit_fleet.arrays import Array, offsets_of

PROBES = 16

_SAMPLES_PER_CELL, _ITERATIONS = 32, 6
# From 100,000 cosines on, FAISS's heap starts threads, which spin against those of NumPy's BLAS.
_BLOCK = 304
_HEADS_AT_ONCE = 8 * _BLOCK


class _Search:
    """Keeps each query's best targets so far. FAISS's own searches are several times slower."""

    def __init__(self, queries: Array, count: int) -> None:
        self._queries, self._best = queries, faiss.ResultHeap(len(queries), count, keep_max=True)

    def offer(self, rows: Array, targets: Array, labels: Array) -> None:
        for start in range(0, len(labels), _BLOCK):
            block = targets[start : start + _BLOCK].astype(np.float32)
            for some in np.split(rows, range(_BLOCK, len(rows), _BLOCK)):
                cosines = self._queries[some] @ block.T
                self._best.add_result_subset(some, cosines, labels[start : start + _BLOCK])

    def result(self) -> tuple[Array, Array]:
        self._best.finalize()
        return self._best.D, self._best.I


def nearest(queries: Array, targets: Array, count: int) -> tuple[Array, Array]:
    """The cosines and rows of each query's nearest targets, best first, by an exact search."""
    search = _Search(np.asarray(queries, np.float32), count)
    search.offer(np.arange(len(queries)), targets, np.arange(len(targets)))
    return search.result()


def cell_count(heads: int) -> int:
    return max(2 * math.isqrt(heads), 1)


@dataclass(frozen=True)
class Cells:
    centres: Array
    of_head: Array

    @classmethod
    def around(cls, pooled: Array, count: int | None = None) -> "Cells":
        """Seeded, so that the same heads always give the same cells."""
        count = count or cell_count(len(pooled))
        sample = np.random.default_rng(0).permutation(len(pooled))[: count * _SAMPLES_PER_CELL]
        means = faiss.Kmeans(
            pooled.shape[1], count, niter=_ITERATIONS, spherical=True, min_points_per_centroid=1
        )
        means.train(pooled[sample].astype(np.float32))
        return cls(np.asarray(means.centroids), np.empty(0, np.int64))._with_homes(pooled)

    @classmethod
    def growing(cls, pooled: Array, before: "Cells | None") -> "Cells":
        """For rows that are only ever added to. The centres are found anew whenever they double.

        So the cells depend on the rows alone, and not on when a process first saw them.
        """
        trained_on = 1 << (len(pooled).bit_length() - 1)
        if before is None or len(before.of_head) < trained_on:
            before = cls.around(pooled[:trained_on])
        return before._with_homes(pooled)

    def _with_homes(self, pooled: Array) -> "Cells":
        if len(self.of_head) == len(pooled):
            return self
        # From the start of a block, so that a row's cosines are always rounded alike.
        done = len(self.of_head) // _HEADS_AT_ONCE * _HEADS_AT_ONCE
        blocks = np.split(pooled[done:], range(_HEADS_AT_ONCE, len(pooled) - done, _HEADS_AT_ONCE))
        homes = [nearest(block, self.centres, 1)[1][:, 0] for block in blocks]
        return Cells(self.centres, np.concatenate([self.of_head[:done], *homes]))

    def nearest(
        self, queries: Array, pooled: Array, pool: Array, count: int
    ) -> tuple[Array, Array]:
        """As `nearest`, within each query's closest cells, and as positions in `pool`."""
        asking, cells = queries.astype(np.float32), len(self.centres)
        probed = nearest(asking, self.centres, min(PROBES, cells))[1]
        search = _Search(asking, count)
        visits, members = _by_cell(probed.ravel(), cells), _by_cell(self.of_head[pool], cells)
        for visit, held in zip(visits, members, strict=True):
            if len(visit):
                search.offer(visit // probed.shape[1], pooled[pool[held]], held)
        return search.result()


def _by_cell(cells: Array, count: int) -> list[Array]:
    bounds = offsets_of(np.bincount(cells, minlength=count))
    return np.split(np.argsort(cells, kind="stable"), bounds[1:-1])
