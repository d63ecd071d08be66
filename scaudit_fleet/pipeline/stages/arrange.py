"""Numbers the texts by subject, if several workers will each keep the vectors that they make.

Neighbouring units then hold similar texts, and most pairs can be scored where both already are.
"""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import budget_slices
from scaudit_fleet.clustering.topics import SAMPLE_TEXTS, Topics
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.stages.catalogue import Texts
from scaudit_fleet.pipeline.tables import ByText
from scaudit_fleet.pipeline.vectors import SomeTexts

_LEAST_TEXTS = 200
_UNIT_BYTES, _SAMPLE_BYTES = 8_000_000, 50_000_000


@dataclass(frozen=True)
class Places:
    of_text: ByText


def learn_topics(job: Job, texts: Output[Texts]) -> Topics:
    if job.store.vector_holders() < 2 or len(sizes := texts.whole.sizes) < _LEAST_TEXTS:
        return Topics.none()
    sample = np.random.default_rng(0).permutation(len(sizes))[:SAMPLE_TEXTS]
    sample = sample[next(budget_slices(sizes[sample], _SAMPLE_BYTES))]
    return Topics.of(job.texts(texts.whole.keys[sample]))


@dataclass(frozen=True)
class Arrange(Stage[SomeTexts, Places], name="arrange", queue="cpu"):
    texts: Output[Texts]
    topics: Output[Topics]

    def plan(self, job: Job) -> list[SomeTexts]:
        if not len(self.topics.shared.centres):
            return []
        texts = self.texts.whole
        return [SomeTexts(texts.keys[part]) for part in budget_slices(texts.sizes, _UNIT_BYTES)]

    def run(self, job: Job, unit: SomeTexts) -> Places:
        return Places(self.topics.shared.places(job.texts(unit.text_keys)))


def renumber(job: Job, texts: Output[Texts], places: Output[Places]) -> Texts:
    order = np.argsort(places.whole.of_text, kind="stable")
    return texts.whole.taken(order, np.argsort(order)[texts.whole.text_of_record])
