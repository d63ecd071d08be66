"""adopt and archive (gpu): match heads with a collection's clusters, and store the new ones."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices
from scaudit_fleet.clustering.shortlist import cosine_floor
from scaudit_fleet.tasks.collection import collection_of, nearest_clusters
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.heads import heads_of
from scaudit_fleet.tasks.model import job_encoder, model_of
from scaudit_fleet.tasks.standings import Adopted, new_representatives
from scaudit_fleet.tasks.vectors import estimated_tokens, fetch_vectors

# These units encode nothing while the cache holds their texts, so they can be larger.
_ENCODING_UNITS = 4


@dataclass(frozen=True)
class Newcomers:
    text_keys: Array
    labels: Array
    """Partition keys to adopt by, or cluster ids to archive under."""


@dataclass(frozen=True)
class Archived:
    tokens_encoded: Array


def _units(context: Context, chosen: Array, labels: Array) -> list[Newcomers]:
    heads, budget = heads_of(context), model_of(context).unit_tokens * _ENCODING_UNITS
    parts = budget_slices(estimated_tokens(heads.sizes[chosen]), budget)
    return [Newcomers(heads.text_keys[chosen[part]], labels[chosen[part]]) for part in parts]


def plan_adoption(context: Context) -> list[Newcomers]:
    if not context.status.spec.collection or not collection_of(context).batches():
        return []
    heads = heads_of(context)
    return _units(context, np.arange(heads.new_count), heads.partition_keys)


def adopt(context: Context, unit: Newcomers) -> Adopted:
    encoder, threshold = job_encoder(context), model_of(context).threshold
    fetched = fetch_vectors(context, encoder, unit.text_keys)
    ranked = nearest_clusters(
        collection_of(context), encoder, fetched.vectors, unit.labels, cosine_floor(threshold)
    )
    best = [each[0] if each and each[0][1] >= threshold else ("", 0.0) for each in ranked]
    clusters, scores = zip(*best, strict=True)
    return Adopted(np.array(clusters), np.array(scores), fetched.tokens_encoded)


def plan_archive(context: Context) -> list[Newcomers]:
    if not context.status.spec.collection:
        return []
    return _units(context, new_representatives(context), heads_of(context).cluster_ids)


def archive(context: Context, unit: Newcomers) -> Archived:
    fetched = fetch_vectors(context, job_encoder(context), unit.text_keys)
    rows = zip(unit.labels.tolist(), fetched.vectors.packed(), strict=True)
    collection_of(context).write(context.job.id, "vectors", rows)
    return Archived(fetched.tokens_encoded)
