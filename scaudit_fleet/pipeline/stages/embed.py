"""Caches each head's token vectors, and keeps one pooled vector for the shortlist."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.stages.heads import Candidates
from scaudit_fleet.pipeline.stages.load import Model
from scaudit_fleet.pipeline.tables import ByHead, EncoderUse
from scaudit_fleet.pipeline.vectors import SomeTexts, VectorSource, encoding_units


@dataclass(frozen=True)
class Embedded(EncoderUse):
    pooled: ByHead
    lengths: ByHead


@dataclass(frozen=True)
class Embed(Stage[SomeTexts, Embedded], name="embed", queue="gpu"):
    heads: Output[Candidates]
    model: Output[Model]
    even_alone: bool = False
    """Even if no head has another to be compared with."""

    def plan(self, job: Job) -> list[SomeTexts]:
        heads = self.heads.shared
        if np.bincount(heads.partitions).max(initial=0) < 2 and not self.even_alone:
            return []
        return encoding_units(heads.text_keys, heads.sizes[: heads.new_count], self.model.shared)

    def run(self, job: Job, unit: SomeTexts) -> Embedded:
        source = VectorSource(job, self.model.shared)
        vectors = source.of_keys(unit.text_keys)
        return Embedded(
            vectors.pooled().astype(np.float16),
            vectors.lengths,
            tokens_encoded=source.tokens_encoded,
            cache_hits=source.cache_hits,
        )
