"""Embeds a job's references if they are many, so that `judge` can shortlist them."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices
from scaudit_fleet.leaks.dossiers import FEW_REFERENCES
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.stages.catalogue import References
from scaudit_fleet.pipeline.stages.load import Model
from scaudit_fleet.pipeline.tables import EncoderUse
from scaudit_fleet.pipeline.vectors import VectorSource, estimated_tokens


@dataclass(frozen=True)
class SomeReferences:
    reference_numbers: Array


@dataclass(frozen=True)
class Searchable(EncoderUse):
    reference_numbers: Array
    pooled: Array


@dataclass(frozen=True)
class EmbedReferences(Stage[SomeReferences, Searchable], name="references", queue="gpu"):
    references: Output[References]
    model: Output[Model]

    def plan(self, job: Job) -> list[SomeReferences]:
        references = self.references.shared
        if references.shared <= FEW_REFERENCES:
            return []
        shared = references.read(job, range(references.shared))
        prose = np.flatnonzero([each.is_prose for each in shared.values()])
        costs = estimated_tokens(np.array([len(shared[n].text.encode()) for n in prose.tolist()]))
        return [
            SomeReferences(prose[n]) for n in budget_slices(costs, self.model.shared.unit_tokens)
        ]

    def run(self, job: Job, unit: SomeReferences) -> Searchable:
        source, numbers = VectorSource(job, self.model.shared), unit.reference_numbers
        pooled = source.of_keys(self.references.shared.keys[numbers]).pooled().astype(np.float16)
        return Searchable(numbers, pooled, tokens_encoded=source.tokens_encoded)
