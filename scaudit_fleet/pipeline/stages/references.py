"""Splits references into parts, and embeds them if they are many, for `judge` to shortlist."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices
from scaudit_fleet.leaks.dossiers import need_shortlisting
from scaudit_fleet.leaks.evidence import Span
from scaudit_fleet.paging import pages_of
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.stages.catalogue import References
from scaudit_fleet.pipeline.stages.load import Model
from scaudit_fleet.pipeline.tables import ByReference, EncoderUse, JsonRows
from scaudit_fleet.pipeline.vectors import VectorSource, estimated_tokens

_UNIT_REFERENCES = 1000


@dataclass(frozen=True)
class SomeReferences:
    reference_numbers: Array


@dataclass(frozen=True)
class Searchable(EncoderUse):
    reference_numbers: Array
    pooled: Array


@dataclass(frozen=True)
class Outlines:
    part_spans: JsonRows[list[Span]]
    sizes: ByReference
    """In bytes, or 0 for one that the model can say nothing about."""


@dataclass(frozen=True)
class SplitReferences(Stage[SomeReferences, Outlines], name="parts", queue="cpu"):
    references: Output[References]

    def plan(self, job: Job) -> list[SomeReferences]:
        numbers = range(len(self.references.shared.keys))
        return [SomeReferences(np.array(some)) for some in pages_of(numbers, _UNIT_REFERENCES)]

    def run(self, job: Job, unit: SomeReferences) -> Outlines:
        read = self.references.shared.read(job, unit.reference_numbers.tolist()).values()
        spans = JsonRows[list[Span]].of(
            list[Span], ([part.span for part in each.parts] for each in read)
        )
        return Outlines(spans, np.array([each.meaningful_bytes for each in read]))


@dataclass(frozen=True)
class EmbedReferences(Stage[SomeReferences, Searchable], name="references", queue="gpu"):
    references: Output[References]
    outlines: Output[Outlines]
    model: Output[Model]

    def plan(self, job: Job) -> list[SomeReferences]:
        shared = self.references.shared.shared
        if not shared or not need_shortlisting(
            (sizes := self.outlines.whole.sizes[:shared]).tolist()
        ):
            return []
        numbers = np.flatnonzero(sizes)
        # Each is encoded whole, and again statement by statement.
        parts = budget_slices(2 * estimated_tokens(sizes[numbers]), self.model.shared.unit_tokens)
        return [SomeReferences(numbers[part]) for part in parts]

    def run(self, job: Job, unit: SomeReferences) -> Searchable:
        from scaudit_fleet.leaks.semantic import pooled_meanings

        source = VectorSource(job, self.model.shared)
        read = self.references.shared.read(job, unit.reference_numbers.tolist())
        return Searchable(
            *pooled_meanings(read, source.of_texts), tokens_encoded=source.tokens_encoded
        )
