"""embed (gpu): cache each head's token vectors, and keep one pooled vector for the shortlist."""

import numpy as np

from scaudit_fleet.arrays import budget_slices
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.heads import heads_of
from scaudit_fleet.tasks.model import job_encoder, model_of
from scaudit_fleet.tasks.vectors import Embedded, Texts, estimated_tokens, fetch_vectors


def plan(context: Context) -> list[Texts]:
    heads = heads_of(context)
    if np.bincount(heads.partitions).max(initial=0) < 2 and not context.status.spec.collection:
        return []
    parts = budget_slices(
        estimated_tokens(heads.sizes[: heads.new_count]), model_of(context).unit_tokens
    )
    return [Texts(heads.text_keys[part]) for part in parts]


def run(context: Context, unit: Texts) -> Embedded:
    fetched = fetch_vectors(context, job_encoder(context), unit.keys)
    pooled = fetched.vectors.pooled().astype(np.float16)
    return Embedded(pooled, fetched.vectors.lengths, fetched.tokens_encoded)
