"""embed (gpu): cache each head's token vectors, and keep one pooled vector for the shortlist."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.stages.load import job_encoder, model_of
from scaudit_fleet.tasks.stages.precluster import heads_of
from scaudit_fleet.tasks.stages.prepare import Texts
from scaudit_fleet.tasks.vectors import fetch_vectors

# Near enough for English and for Japanese in UTF-8.
_BYTES_PER_TOKEN = 4.5
_SPECIAL_TOKENS = 2


@dataclass(frozen=True)
class Embedded:
    pooled: Array
    lengths: Array
    tokens_encoded: Array


def estimated_tokens(sizes: Array) -> Array:
    return np.ceil(sizes / _BYTES_PER_TOKEN) + _SPECIAL_TOKENS


def plan(context: Context) -> list[Texts]:
    heads = heads_of(context)
    if len(heads.sizes) < 2:
        return []
    parts = budget_slices(estimated_tokens(heads.sizes), model_of(context).unit_tokens)
    return [Texts(heads.text_keys[part]) for part in parts]


def run(context: Context, unit: Texts) -> Embedded:
    fetched = fetch_vectors(context, job_encoder(context), unit.keys)
    pooled = fetched.vectors.pooled().astype(np.float16)
    return Embedded(pooled, fetched.vectors.lengths, fetched.tokens_encoded)
