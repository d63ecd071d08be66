"""A collection: the clusters of many jobs, as hashes, ids, scores and vectors.

A job writes its rows with its tag, and they count only once it has an entry in `batches`.
That entry is made in the same step that ends the job, so a job counts wholly or not at all.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from scaudit_fleet.paging import json_adapter
from scaudit_fleet.results import CollectionInfo, StoredCluster

SEGMENT_CLUSTERS = 4096

Part = Literal["batches", "clusters", "members", "vectors", "index", "verdicts", "wordings"]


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


class CollectionContents(ABC):
    name: str

    @abstractmethod
    def batches(self) -> list[Batch]:
        """Oldest first."""

    @abstractmethod
    def read(self, part: Part, fields: Sequence[str | bytes]) -> Iterator[Any]:
        """None for a field that is absent."""

    @abstractmethod
    def lock(self, job: str) -> bool:
        """The lock lasts until the job ends, however it ends."""

    @abstractmethod
    def write(self, job: str, part: Part, fields: Iterable[tuple[str | bytes, bytes]]) -> None: ...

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

    def members(self, digests: Sequence[bytes]) -> list[Member | None]:
        counted, parse = {each.tag for each in self.batches()}, json_adapter(Member).validate_json
        stored = (each and parse(each) for each in self.read("members", digests))
        return [member if member and member.tag in counted else None for member in stored]

    def clusters(self, ids: Sequence[str]) -> list[StoredCluster]:
        counted = {each.tag for each in self.batches()}
        return [
            row.cluster if row.tag in counted else replace(row.cluster, size=row.size_before)
            for row in map(json_adapter(ClusterRow).validate_json, self.read("clusters", ids))
        ]

    def cluster_ids(self, start: int = 0) -> Iterator[str]:
        """Oldest first, so that a position stays valid as the collection grows."""
        for batch in self.batches():
            for number, segment in enumerate(batch.segments):
                size = min(batch.new_clusters - number * SEGMENT_CLUSTERS, SEGMENT_CLUSTERS)
                if start < size:
                    yield from json.loads(*self.read("index", [f"ids:{segment}"]))[start:]
                start = max(start - size, 0)
