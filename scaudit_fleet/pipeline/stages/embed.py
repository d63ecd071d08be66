"""Encodes each head, and keeps one pooled vector of it for the shortlist."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices
from scaudit_fleet.jobs import NO_HOLDER
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.stages.heads import Candidates
from scaudit_fleet.pipeline.stages.judge import Judged
from scaudit_fleet.pipeline.stages.load import Model
from scaudit_fleet.pipeline.tables import ByHead, EncoderUse, HeadNumbers
from scaudit_fleet.pipeline.vectors import VectorSource, estimated_tokens


@dataclass(frozen=True)
class ToEmbed:
    heads: HeadNumbers
    text_keys: Array
    holder: int


@dataclass(frozen=True)
class Embedded(EncoderUse):
    heads: HeadNumbers
    pooled: ByHead
    lengths: ByHead
    holders: ByHead

    def __post_init__(self) -> None:
        # Units take the heads by subject, so their outputs end to end are not in order.
        order = np.argsort(self.heads)
        for name in ("heads", "pooled", "lengths", "holders"):
            object.__setattr__(self, name, getattr(self, name)[order])


@dataclass(frozen=True)
class Embed(Stage[ToEmbed, Embedded], name="embed", queue="gpu"):
    heads: Output[Candidates]
    model: Output[Model]
    judged: Output[Judged] | None = None
    even_alone: bool = False
    """Even if no head has another to be compared with."""

    def plan(self, job: Job) -> list[ToEmbed]:
        heads, units = self.heads.shared, []
        if np.bincount(heads.partitions).max(initial=0) < 2 and not self.even_alone:
            return []
        new = np.argsort(heads.texts[: heads.new_count], kind="stable")
        holders = np.full(len(new), NO_HOLDER)
        if self.judged and self.judged.ran:
            holders = self.judged.whole.holders[heads.texts[new]]
        for holder in np.unique(holders).tolist():
            own = new[holders == holder]
            parts = budget_slices(estimated_tokens(heads.sizes[own]), self.model.shared.unit_tokens)
            units += [ToEmbed(own[n], heads.text_keys[own[n]], holder) for n in parts]
        return units

    def run(self, job: Job, unit: ToEmbed) -> Embedded:
        source = VectorSource(job, self.model.shared)
        vectors = source.of_keys(unit.text_keys)
        return Embedded(
            unit.heads,
            vectors.pooled().astype(np.float16),
            vectors.lengths,
            np.full(len(unit.heads), source.holder),
            tokens_encoded=source.tokens_encoded,
            cache_hits=source.cache_hits,
        )
