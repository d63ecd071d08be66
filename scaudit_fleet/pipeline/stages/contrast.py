"""Takes back the matches whose texts differ in what matters, which a model cannot see."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.clustering.differences import Worded
from scaudit_fleet.clustering.wording import wording_of
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.matches import Matches, Scored
from scaudit_fleet.pipeline.stages.score import Measured
from scaudit_fleet.text import normalise

# A head is in the pairs of several units, so a process keeps so many wordings of this much text.
_KEPT_HEADS, _LONGEST_KEPT = 50_000, 4000


@dataclass(frozen=True)
class ScoredUnit:
    number: int


@dataclass(frozen=True)
class Contrast(Stage[ScoredUnit, Scored], name="contrast", queue="cpu"):
    matches: Matches
    measured: Output[Measured]

    def plan(self, job: Job) -> list[ScoredUnit]:
        return list(map(ScoredUnit, range(self.measured.units)))

    def run(self, job: Job, unit: ScoredUnit) -> Scored:
        measured, rule = self.measured.part(unit.number), self.matches.model.shared.rule
        close = np.flatnonzero(measured.f1 >= rule.threshold)
        worded = self._worded(job, np.unique(measured.pairs[close]).tolist())
        columns = (
            each[close].tolist() for each in (measured.pairs, measured.f1, measured.worst_tokens)
        )
        f1 = measured.f1.copy()
        f1[close] *= [
            rule.joins(worded[a], worded[b], score, worst)
            for (a, b), score, worst in zip(*columns, strict=True)
        ]
        return Scored(measured.pairs, f1, tokens_encoded=0)

    def _worded(self, job: Job, heads: list[int]) -> dict[int, Worded]:
        kept: dict[int, Array] = job.memo.keep(Contrast, (job.status.tag, job.restarts), dict)
        worded = {head: Worded(kept[head].tolist()) for head in heads if head in kept}
        new = [head for head in heads if head not in kept]
        for head, text in zip(
            new, job.texts(self.matches.heads.shared.text_keys[new]), strict=True
        ):
            worded[head] = Worded(wording_of(normalise(text)))
            if len(text) <= _LONGEST_KEPT:
                kept[head] = np.array(worded[head].words, np.int64)
        for head in list(kept)[:-_KEPT_HEADS]:
            del kept[head]
        return worded
