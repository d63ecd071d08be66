"""Matches a job's heads with the clusters that its collection has."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import budget_slices
from scaudit_fleet.clustering.shortlist import cosine_floor
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.extending.index import nearest_clusters
from scaudit_fleet.pipeline.extending.known import collection_of
from scaudit_fleet.pipeline.matches import Adopted
from scaudit_fleet.pipeline.stages.heads import Heads
from scaudit_fleet.pipeline.stages.load import Model
from scaudit_fleet.pipeline.tables import ByHead, HeadNumbers
from scaudit_fleet.pipeline.vectors import VectorSource, estimated_tokens

# These units encode nothing while the cache holds their texts, so they can be larger.
_ENCODING_UNITS = 4


@dataclass(frozen=True)
class Newcomers:
    text_keys: ByHead
    partition_keys: ByHead
    cluster_ids: ByHead


def newcomers(heads: Heads, chosen: HeadNumbers, model: Model) -> list[Newcomers]:
    costs = estimated_tokens(heads.sizes[chosen])
    parts = (chosen[part] for part in budget_slices(costs, model.unit_tokens * _ENCODING_UNITS))
    return [
        Newcomers(heads.text_keys[n], heads.partition_keys[n], heads.cluster_ids[n]) for n in parts
    ]


@dataclass(frozen=True)
class Adopt(Stage[Newcomers, Adopted], name="adopt", queue="gpu"):
    heads: Output[Heads]
    model: Output[Model]

    def plan(self, job: Job) -> list[Newcomers]:
        count = self.heads.shared.new_count if collection_of(job).batches() else 0
        return newcomers(self.heads.shared, np.arange(count), self.model.shared)

    def run(self, job: Job, unit: Newcomers) -> Adopted:
        source, threshold = VectorSource(job, self.model.shared), self.model.shared.threshold
        vectors, floor = source.of_keys(unit.text_keys), cosine_floor(threshold)
        ranked = nearest_clusters(
            collection_of(job), source.encoder, vectors, unit.partition_keys, floor
        )
        best = [each[0] if each and each[0][1] >= threshold else ("", 0.0) for each in ranked]
        clusters, f1 = map(np.array, zip(*best, strict=True))
        return Adopted(clusters, f1, tokens_encoded=source.tokens_encoded)
