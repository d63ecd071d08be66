"""Nearest pooled vectors: among all targets, or among a few cells of an inverted file."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from scaudit_fleet.arrays import Array, offsets_of

PROBES = 16

_SAMPLES_PER_CELL, _ITERATIONS = 32, 6
# So many rows and columns of cosines stay in a core's cache.
_BLOCK = 512
_HEADS_AT_ONCE = 4 * _BLOCK


class _Search:
    def __init__(self, queries: Array, count: int) -> None:
        self._queries = queries
        self._best = np.full((len(queries), count), -np.inf, np.float32)
        self._found = np.full((len(queries), count), -1, np.int64)

    def offer(self, rows: Array, targets: Array, labels: Array) -> None:
        from scaudit_fleet.clustering.best_so_far import keep_best

        for start in range(0, len(labels), _BLOCK):
            block = targets[start : start + _BLOCK].astype(np.float32)
            for some in np.split(rows, range(_BLOCK, len(rows), _BLOCK)):
                cosines = self._queries[some] @ block.T
                keep_best(self._best, self._found, some, cosines, labels[start : start + _BLOCK])

    def result(self) -> tuple[Array, Array]:
        return self._best, self._found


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
        centres = _spherical_means(pooled[sample].astype(np.float32), count)
        return cls(centres, np.empty(0, np.int64))._with_homes(pooled)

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


def _spherical_means(sample: Array, count: int) -> Array:
    """Lloyd's algorithm from the first rows. A centre that nothing joins stays where it is."""
    centres, rows = sample[:count].copy(), np.arange(len(sample))
    for _ in range(_ITERATIONS):
        homes, ones = nearest(sample, centres, 1)[1][:, 0], np.ones(len(rows), np.float32)
        sums = sparse.csr_array((ones, (homes, rows)), shape=(len(centres), len(rows))) @ sample
        norms = np.linalg.norm(sums, axis=1, keepdims=True)
        np.divide(sums, norms, out=centres, where=norms > 0)
    return centres


def _by_cell(cells: Array, count: int) -> list[Array]:
    bounds = offsets_of(np.bincount(cells, minlength=count))
    return np.split(np.argsort(cells, kind="stable"), bounds[1:-1])
