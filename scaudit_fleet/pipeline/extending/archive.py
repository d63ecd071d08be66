"""Adds a job's new representatives and its outcome to its collection."""

import json
from dataclasses import dataclass

import numpy as np

from scaudit_fleet.clustering.wording import stored_wording, wording_of
from scaudit_fleet.paging import json_adapter
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.extending.adopt import Newcomers, newcomers
from scaudit_fleet.pipeline.extending.contents import SEGMENT_CLUSTERS, Batch, ClusterRow, Member
from scaudit_fleet.pipeline.extending.index import Segment
from scaudit_fleet.pipeline.extending.known import collection_of
from scaudit_fleet.pipeline.matches import Matches
from scaudit_fleet.pipeline.merge.placement import Placement
from scaudit_fleet.pipeline.stages.embed import Embedded
from scaudit_fleet.pipeline.stages.heads import Heads
from scaudit_fleet.pipeline.stages.load import Model
from scaudit_fleet.pipeline.tables import EncoderUse
from scaudit_fleet.pipeline.vectors import VectorSource
from scaudit_fleet.results import Cluster, StoredCluster
from scaudit_fleet.text import normalise


@dataclass(frozen=True)
class Archive(Stage[Newcomers, EncoderUse], name="archive", queue="gpu"):
    heads: Output[Heads]
    matches: Matches

    def plan(self, job: Job) -> list[Newcomers]:
        return newcomers(self.heads.shared, self.matches.founders, self.matches.model.shared)

    def run(self, job: Job, unit: Newcomers) -> EncoderUse:
        source = VectorSource(job, self.matches.model.shared)
        ids, texts = unit.cluster_ids.tolist(), list(map(normalise, job.texts(unit.text_keys)))
        wordings = (np.array(stored_wording(wording_of(text)), "<u2").tobytes() for text in texts)
        collection, vectors = collection_of(job), source.of_texts(texts).packed()
        collection.write(job.status.id, "vectors", zip(ids, vectors, strict=True))
        collection.write(job.status.id, "wordings", zip(ids, wordings, strict=True))
        return EncoderUse(tokens_encoded=source.tokens_encoded)


def add_to_collection(
    job: Job, placement: Placement, embedded: Output[Embedded], model: Output[Model]
) -> None:
    """Ends the job too, in the step that makes its rows count."""
    name, tag, collection = job.status.id, job.status.tag, collection_of(job)
    rows = ((each.id, _cluster_row(each, tag)) for each in placement.clusters)
    collection.write(name, "clusters", rows)
    members = (
        (digest, json_adapter(Member).dump_json(Member(tag=tag, cluster=cluster, response=first)))
        for digest, cluster, first in placement.new_groups()
    )
    collection.write(name, "members", members)

    heads, founders = placement.heads, placement.matches.founders
    batch = Batch(
        tag=tag,
        order=len(collection.batches()),
        model=model.shared.name,
        signature=model.shared.clustering_signature,
        responses=job.status.records,
        new_clusters=len(founders),
    )
    parts = np.split(founders, range(SEGMENT_CLUSTERS, len(founders), SEGMENT_CLUSTERS))
    for segment, part in zip(batch.segments, parts, strict=False):
        ids, vectors = heads.cluster_ids[part], embedded.shared
        table = Segment(
            ids, vectors.pooled[part], vectors.lengths[part], heads.partition_keys[part]
        )
        listed = json.dumps(ids.tolist()).encode()
        collection.write(
            name, "index", [(f"ids:{segment}", listed), (f"table:{segment}", table.to_bytes())]
        )
    job.store.commit(collection.name, batch)


def _cluster_row(cluster: Cluster, tag: str) -> bytes:
    stored = StoredCluster(
        id=cluster.id,
        representative=cluster.representative,
        size=cluster.total_size or cluster.size,
        signal=cluster.signal,
        references=cluster.references,
    )
    row = ClusterRow(tag=tag, cluster=stored, size_before=stored.size - cluster.size)
    return json_adapter(ClusterRow).dump_json(row)
