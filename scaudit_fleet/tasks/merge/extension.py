"""Adds a job's outcome to its collection."""

import numpy as np

from scaudit_fleet.arrays import joined
from scaudit_fleet.results import Cluster, StoredCluster
from scaudit_fleet.store.collection import SEGMENT_CLUSTERS, Batch
from scaudit_fleet.store.workspace import table_bytes
from scaudit_fleet.tasks.collection import Segment, collection_of
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.merge.placement import Placement
from scaudit_fleet.tasks.model import model_of
from scaudit_fleet.tasks.stages.judge import remembered_verdicts
from scaudit_fleet.tasks.vectors import Embedded


def extend_collection(
    context: Context, placement: Placement, clusters: list[Cluster], embedded: list[Embedded]
) -> None:
    """Ends the job too, in the step that makes its rows count."""
    job, collection, model = context.job.id, collection_of(context), model_of(context)
    tag = context.status.tag
    rows = (
        StoredCluster(
            id=each.id,
            representative=each.representative,
            size=each.total_size or each.size,
            signal=each.signal,
            references=each.references,
        )
        for each in clusters
    )
    collection.write_clusters(
        job, tag, rows, {name: each.size for name, each in placement.stored.items()}
    )
    collection.write_members(job, placement.new_members())
    collection.write(job, "verdicts", remembered_verdicts(context))

    heads, founders = placement.heads, placement.founders
    batch = Batch(
        tag=tag,
        order=len(collection.batches()),
        model=model.name,
        signature=model.clustering_signature,
        responses=context.status.records,
        new_clusters=len(founders),
    )
    vectors = joined(embedded) if len(founders) else None
    parts = np.split(founders, range(SEGMENT_CLUSTERS, len(founders), SEGMENT_CLUSTERS))
    for name, part in zip(batch.segments, parts, strict=False):
        assert vectors is not None
        ids = heads.cluster_ids[part]
        table = Segment(
            ids, vectors.pooled[part], vectors.lengths[part], heads.partition_keys[part]
        )
        collection.write_segment(job, name, ids.tolist(), table_bytes(table))
    collection.commit(context.job, batch)
