"""A job's use of its collection: taking its turn, and searching the stored clusters."""

import io
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices, joined
from scaudit_fleet.clustering.shortlist import shortlist
from scaudit_fleet.errors import InputError
from scaudit_fleet.store.collection import StoredCollection
from scaudit_fleet.store.workspace import table_from
from scaudit_fleet.tasks.context import Context, NotYetError
from scaudit_fleet.tasks.keeping import kept
from scaudit_fleet.tasks.model import model_of

if TYPE_CHECKING:
    from scaudit_fleet.metrics.encoder import Encoder, TokenVectors

_STORED_TOKENS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Segment:
    """Some of a collection's representatives. It never changes once its job has ended."""

    ids: Array
    pooled: Array
    lengths: Array
    partition_keys: Array


def collection_of(context: Context) -> StoredCollection:
    return StoredCollection(context.job.redis, context.status.spec.collection or "")


def check_compatible(context: Context) -> None:
    info, ours = collection_of(context).info(), model_of(context).clustering_signature
    if info and info.signature != ours:
        raise InputError(
            f"Collection {info.name!r} was built with {info.signature}, and this job would use "
            f"{ours}. Their clusters cannot be compared: match the settings, or use another name."
        )


def take_turn(context: Context) -> None:
    """Jobs extend a collection one at a time, or two could found the same cluster twice."""
    if not collection_of(context).lock(context.job.id):
        raise NotYetError
    check_compatible(context)


def _index(collection: StoredCollection, segments: tuple[str, ...]) -> Segment:
    stored = map(collection.segment_table, segments)
    return joined([table_from(io.BytesIO(each), Segment) for each in stored])


def nearest_clusters(
    collection: StoredCollection,
    encoder: "Encoder",
    texts: "TokenVectors",
    partition_keys: Array | None,
    floor: float,
) -> list[list[tuple[str, float]]]:
    """For each text, its shortlisted clusters with their F1, best first."""
    from scaudit_fleet.metrics.encoder import TokenVectors, match_pairs

    count = len(texts.lengths)
    ranked: list[list[tuple[str, float]]] = [[] for _ in range(count)]
    segments = tuple(segment for batch in collection.batches() for segment in batch.segments)
    if not segments:
        return ranked
    index = kept("collection", (collection.name, segments), lambda: _index(collection, segments))
    partitions = np.zeros(count + len(index.ids), np.int64)
    if partition_keys is not None:
        partitions = np.unique(
            np.append(partition_keys, index.partition_keys), return_inverse=True
        )[1]
    pooled = np.concatenate([texts.pooled(), index.pooled], dtype=np.float32)
    pairs, _ = shortlist(pooled, partitions, np.arange(count), np.arange(count, len(pooled)), floor)

    needed = np.unique(pairs[:, 1]) - count
    for part in budget_slices(index.lengths[needed], _STORED_TOKENS_AT_ONCE):
        ids = index.ids[needed[part]].tolist()
        entries = list(collection.read("vectors", ids))
        together = texts.followed_by(TokenVectors.unpacked(entries, encoder.width, encoder.device))
        rows, stored = pairs[np.isin(pairs[:, 1] - count, needed[part])].T
        places = np.searchsorted(needed[part], stored - count)
        f1 = match_pairs(together, np.column_stack([rows, count + places]), encoder.device)[:, 2]
        for row, place, score in zip(rows.tolist(), places.tolist(), f1.tolist(), strict=True):
            ranked[row].append((ids[place], score))
    return [sorted(each, key=lambda match: (-match[1], match[0])) for each in ranked]
