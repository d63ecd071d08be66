"""Matches a job's heads with the clusters that its collection has."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import budget_slices
from scaudit_fleet.clustering.differences import Worded
from scaudit_fleet.clustering.shortlist import cosine_floor
from scaudit_fleet.clustering.wording import stored_wording, wording_of
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.extending.index import Candidate, nearest_clusters
from scaudit_fleet.pipeline.extending.known import collection_of
from scaudit_fleet.pipeline.matches import Adopted
from scaudit_fleet.pipeline.stages.heads import Heads
from scaudit_fleet.pipeline.stages.load import Model
from scaudit_fleet.pipeline.tables import ByHead, HeadNumbers
from scaudit_fleet.pipeline.vectors import VectorSource, estimated_tokens
from scaudit_fleet.text import normalise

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
        source, rule = VectorSource(job, self.model.shared), self.model.shared.rule
        collection, texts = collection_of(job), list(map(normalise, job.texts(unit.text_keys)))
        floor, vectors = cosine_floor(rule.threshold), source.of_texts(texts)
        ranked = nearest_clusters(collection, source.encoder, vectors, unit.partition_keys, floor)
        ids = list({each.cluster for own in ranked for each in own if each.f1 >= rule.threshold})
        wordings = dict(zip(ids, collection.read("wordings", ids), strict=True))

        def best(text: str, candidates: list[Candidate]) -> tuple[str, float]:
            ours = Worded(stored_wording(wording_of(text)))
            for cluster, f1, worst_token in (c for c in candidates if c.f1 >= rule.threshold):
                # Releases before 0.3.0 stored no wording, so there only the model can object.
                if (stored := wordings[cluster]) is None:
                    joins = f1 >= rule.firm_threshold and not rule.is_unmatched(worst_token)
                else:
                    theirs = Worded(np.frombuffer(stored, "<u2").tolist())
                    joins = rule.joins(ours, theirs, f1, worst_token)
                if joins:
                    return cluster, f1
            return "", 0.0

        clusters, f1 = map(np.array, zip(*map(best, texts, ranked), strict=True))
        return Adopted(clusters, f1, tokens_encoded=source.tokens_encoded)
