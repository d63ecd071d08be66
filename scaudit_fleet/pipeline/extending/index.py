"""Searches a collection's clusters. A worker keeps their pooled vectors from job to job."""

import io
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices
from scaudit_fleet.clustering.cells import Cells
from scaudit_fleet.clustering.shortlist import needs_cells, shortlist
from scaudit_fleet.pipeline.extending.contents import CollectionContents

if TYPE_CHECKING:
    from scaudit_fleet.metrics.encoder import Encoder, TokenVectors

_STORED_TOKENS_AT_ONCE = 1 << 16
_COLLECTIONS_KEPT = 4


@dataclass(frozen=True)
class Segment:
    """Some of a collection's representatives, stored by position. It never changes."""

    ids: Array
    pooled: Array
    lengths: Array
    partition_keys: Array

    def to_bytes(self) -> bytes:
        stream = io.BytesIO()
        for column in vars(self).values():
            np.save(stream, column, allow_pickle=False)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Segment":
        stream = io.BytesIO(data)
        return cls(*(np.load(stream, allow_pickle=False) for _ in fields(cls)))


class Candidate(NamedTuple):
    cluster: str
    f1: float
    worst_token: float


@dataclass
class _Index:
    segments: list[str] = field(default_factory=list)
    rows: Segment | None = None
    cells: Cells | None = None

    def update(self, collection: CollectionContents) -> Segment | None:
        names = [segment for batch in collection.batches() for segment in batch.segments]
        if names[: len(self.segments)] != self.segments:  # It was deleted, and made anew.
            self.segments, self.rows, self.cells = [], None, None
        for name in names[len(self.segments) :]:
            added = Segment.from_bytes(*collection.read("index", [f"table:{name}"]))
            self.rows = self.rows or Segment(
                *(column[:0].copy() for column in vars(added).values())
            )
            for column, more in zip(vars(self.rows).values(), vars(added).values(), strict=True):
                column.resize((len(column) + len(more), *more.shape[1:]), refcheck=False)
                column[-len(more) :] = more
            self.segments.append(name)
        if self.rows and needs_cells(np.zeros(len(self.rows.ids), np.int64)):
            self.cells = Cells.growing(self.rows.pooled, self.cells)
        return self.rows


@lru_cache(_COLLECTIONS_KEPT)
def _index_of(name: str) -> _Index:
    return _Index()


def nearest_clusters(
    collection: CollectionContents,
    encoder: "Encoder",
    texts: "TokenVectors",
    partition_keys: Array | None,
    floor: float,
) -> list[list[Candidate]]:
    """For each text, its shortlisted clusters, best first."""
    from scaudit_fleet.metrics.encoder import TokenVectors, compare_pairs

    count, index = len(texts.lengths), _index_of(collection.name)
    ranked: list[list[Candidate]] = [[] for _ in range(count)]
    if (stored := index.update(collection)) is None:
        return ranked
    ours, theirs = partition_keys, stored.partition_keys
    if ours is None:
        ours, theirs = np.zeros(count, theirs.dtype), 0 * theirs
    targets = np.flatnonzero(np.isin(theirs, ours))
    pairs, _ = shortlist(texts.pooled(), ours, stored.pooled, theirs, targets, floor, index.cells)

    needed = np.unique(pairs[:, 1])
    for part in budget_slices(stored.lengths[needed], _STORED_TOKENS_AT_ONCE):
        ids = stored.ids[needed[part]].tolist()
        entries = list(collection.read("vectors", ids))
        together = texts.followed_by(TokenVectors.unpacked(entries, encoder.width, encoder.device))
        rows, clusters = pairs[np.isin(pairs[:, 1], needed[part])].T
        places = np.searchsorted(needed[part], clusters)
        scores = compare_pairs(together, np.column_stack([rows, count + places]), encoder.device)
        for row, place, own in zip(rows.tolist(), places.tolist(), scores.tolist(), strict=True):
            ranked[row].append(Candidate(ids[place], *own[2:]))
    return [sorted(each, key=lambda match: (-match.f1, match.cluster)) for each in ranked]
