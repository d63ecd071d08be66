"""Has the model read the short texts that are not in English, for refusals."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices
from scaudit_fleet.discovery.refusal_meanings import refusals_among
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.stages.catalogue import Texts
from scaudit_fleet.pipeline.stages.heads import Heads
from scaudit_fleet.pipeline.stages.load import Model
from scaudit_fleet.pipeline.stages.scan import Scanned
from scaudit_fleet.pipeline.tables import EncoderUse, HeadNumbers
from scaudit_fleet.pipeline.vectors import VectorSource, estimated_tokens
from scaudit_fleet.profiles import profile_of


@dataclass(frozen=True)
class ToRead:
    heads: HeadNumbers
    text_keys: Array


@dataclass(frozen=True)
class Refusing(EncoderUse):
    heads: HeadNumbers


@dataclass(frozen=True)
class FindRefusals(Stage[ToRead, Refusing], name="refusals", queue="gpu"):
    texts: Output[Texts]
    scanned: Output[Scanned]
    heads: Output[Heads]
    model: Output[Model]

    def plan(self, job: Job) -> list[ToRead]:
        heads, model = self.heads.shared, self.model.shared
        if not profile_of(model.name).multilingual:
            return []
        rows = self.texts.whole.scan_rows[heads.texts]
        chosen = np.flatnonzero(self.scanned.whole.may_decline[rows])
        parts = budget_slices(estimated_tokens(heads.sizes[chosen]), model.unit_tokens)
        return [ToRead(chosen[part], heads.text_keys[chosen[part]]) for part in parts]

    def run(self, job: Job, unit: ToRead) -> Refusing:
        source = VectorSource(job, self.model.shared)
        refused = refusals_among(
            job.texts(unit.text_keys), lambda texts: source.of_texts(texts).pooled()
        )
        return Refusing(unit.heads[refused], tokens_encoded=source.tokens_encoded)
