"""A collection: the clusters of many jobs, as hashes, ids, scores and vectors.

A job writes its rows with its tag, and they count only once it has an entry in `batches`.
That entry is made in the same step that ends the job, so a job counts wholly or not at all.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from itertools import chain, islice
from typing import Any

from pydantic import TypeAdapter

from scaudit_fleet.errors import InputError, JobCancelledError
from scaudit_fleet.paging import pages_of
from scaudit_fleet.results import CollectionInfo, StoredCluster
from scaudit_fleet.store import keys
from scaudit_fleet.store.connection import Redis
from scaudit_fleet.store.job import StoredJob

SEGMENT_CLUSTERS = 4096

_SCRIPT = (files(__package__) / "collection.lua").read_bytes()
_NAME = re.compile(r"[\w.-]{1,100}")
_FIELDS_PER_COMMAND = 500


@dataclass(frozen=True, kw_only=True)
class Batch:
    """What one job added."""

    tag: str
    order: int
    model: str
    signature: str
    responses: int
    new_clusters: int

    @property
    def segments(self) -> list[str]:
        return [f"{self.tag}:{start}" for start in range(0, self.new_clusters, SEGMENT_CLUSTERS)]


@dataclass(frozen=True, kw_only=True)
class Member:
    tag: str
    cluster: str
    response: str
    """The id under which the text was first seen."""


@dataclass(frozen=True, kw_only=True)
class ClusterRow:
    tag: str
    cluster: StoredCluster
    size_before: int
    """Its size unless that job counts."""


BATCH, _MEMBER, _ROW = TypeAdapter(Batch), TypeAdapter(Member), TypeAdapter(ClusterRow)


class StoredCollection:
    def __init__(self, redis: Redis, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise InputError("A collection's name is 1 to 100 letters, digits, '.', '_' or '-'.")
        self.redis, self.name, self.keys = redis, name, keys.CollectionKeys(name)
        self._script = redis.register_script(_SCRIPT)

    def commit(self, job: StoredJob, batch: Batch) -> None:
        """End the job, and in the same step make its rows count."""
        job.commit(self.keys.part("batches"), batch.tag, BATCH.dump_json(batch))

    def batches(self) -> list[Batch]:
        stored = map(BATCH.validate_json, self.redis.hvals(self.keys.part("batches")))
        return sorted(stored, key=lambda each: each.order)

    def info(self) -> CollectionInfo | None:
        if not (batches := self.batches()):
            return None
        return CollectionInfo(
            name=self.name,
            model=batches[0].model,
            signature=batches[0].signature,
            jobs=len(batches),
            responses=sum(each.responses for each in batches),
            clusters=sum(each.new_clusters for each in batches),
        )

    def read(self, part: str, fields: Sequence[str | bytes]) -> Iterator[Any]:
        """None for a field that is absent."""
        for some in pages_of(fields, _FIELDS_PER_COMMAND):
            yield from self.redis.hmget(self.keys.part(part), some)

    def _counted_tags(self) -> set[str]:
        return {tag.decode() for tag in self.redis.hkeys(self.keys.part("batches"))}

    def members(self, digests: Sequence[bytes]) -> list[Member | None]:
        counted = self._counted_tags()
        stored = (each and _MEMBER.validate_json(each) for each in self.read("members", digests))
        return [member if member and member.tag in counted else None for member in stored]

    def clusters(self, ids: Sequence[str]) -> list[StoredCluster]:
        counted = self._counted_tags()
        return [
            row.cluster if row.tag in counted else replace(row.cluster, size=row.size_before)
            for row in map(_ROW.validate_json, self.read("clusters", ids))
        ]

    def cluster_ids(self, start: int = 0) -> Iterator[str]:
        """Oldest first, so that a position stays valid as the collection grows."""
        for batch in self.batches():
            if start < batch.new_clusters:
                segments = (self.segment_ids(each) for each in batch.segments)
                yield from islice(chain.from_iterable(segments), start, None)
            start = max(start - batch.new_clusters, 0)

    def segment_ids(self, segment: str) -> list[str]:
        return list(json.loads(*self.read("index", [f"ids:{segment}"])))

    def segment_table(self, segment: str) -> bytes:
        return bytes(*self.read("index", [f"table:{segment}"]))

    def lock(self, job: str) -> bool:
        """The lock lasts until the job ends, however it ends."""
        return bool(self._script([self.keys.lock, keys.JobKeys(job).record], ["lock"]))

    def write(self, job: str, part: str, fields: Iterable[tuple[str | bytes, str | bytes]]) -> None:
        names = [self.keys.lock, keys.JobKeys(job).record, self.keys.part(part)]
        for some in pages_of(fields, _FIELDS_PER_COMMAND):
            if not self._script(names, ["write", *chain.from_iterable(some)]):
                raise JobCancelledError(f"Job {job} has ended.")

    def write_members(self, job: str, members: Iterable[tuple[bytes, Member]]) -> None:
        self.write(job, "members", ((key, _MEMBER.dump_json(each)) for key, each in members))

    def write_clusters(
        self, job: str, tag: str, clusters: Iterable[StoredCluster], before: Mapping[str, int]
    ) -> None:
        rows = (ClusterRow(tag=tag, cluster=c, size_before=before.get(c.id, 0)) for c in clusters)
        self.write(job, "clusters", ((row.cluster.id, _ROW.dump_json(row)) for row in rows))

    def write_segment(self, job: str, segment: str, ids: list[str], table: bytes) -> None:
        self.write(job, "index", [(f"ids:{segment}", json.dumps(ids)), (f"table:{segment}", table)])

    def delete(self) -> None:
        if not self._script(
            [self.keys.lock, *map(self.keys.part, keys.COLLECTION_PARTS)], ["delete"]
        ):
            raise InputError(f"A job is adding to {self.name!r}. Wait for it, or cancel it.")


def collection_names(redis: Redis) -> list[str]:
    before, after = keys.CollectionKeys("*").part("batches").split("*")
    found = {key.decode() for key in redis.scan_iter(f"{before}*{after}", count=5000)}
    return sorted(filter(_NAME.fullmatch, (key[len(before) : -len(after)] for key in found)))
