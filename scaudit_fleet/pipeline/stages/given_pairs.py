"""The stages of a job that scores each text against its own reference."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scaudit_fleet.arrays import budget_slices
from scaudit_fleet.metrics.bert_score import bertscore
from scaudit_fleet.metrics.bleu import Bleu, BleuCounts, weighted_corpus_bleu
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.result_pages import PAIR_SCORES, write_summary
from scaudit_fleet.pipeline.stages.catalogue import References, Texts
from scaudit_fleet.pipeline.stages.load import Model
from scaudit_fleet.pipeline.stages.prepare import TextBatch
from scaudit_fleet.pipeline.tables import ByText
from scaudit_fleet.pipeline.vectors import VectorSource, estimated_tokens
from scaudit_fleet.results import PairScore, ScoreSummary

_BLEU_UNIT_TOKENS = 2_000_000


@dataclass(frozen=True)
class BertScores:
    precision_recall_f1: ByText


@dataclass(frozen=True)
class CountBleu(Stage[TextBatch, BleuCounts], name="bleu", queue="cpu"):
    texts: Output[Texts]
    references: Output[References]

    def plan(self, job: Job) -> list[TextBatch]:
        return _batches(self.texts.whole, _BLEU_UNIT_TOKENS) if "bleu" in job.spec.metrics else []

    def run(self, job: Job, unit: TextBatch) -> BleuCounts:
        return Bleu(tokenize=job.spec.tokenize).count(*_pairs(job, self.references.shared, unit))


@dataclass(frozen=True)
class BertScore(Stage[TextBatch, BertScores], name="bertscore", queue="gpu"):
    texts: Output[Texts]
    references: Output[References]
    model: Output[Model]

    def plan(self, job: Job) -> list[TextBatch]:
        return _batches(self.texts.whole, self.model.shared.unit_tokens)

    def run(self, job: Job, unit: TextBatch) -> BertScores:
        VectorSource(job, self.model.shared)  # Refuses a worker that holds another revision.
        options: Any = job.settings.encoder_options | {
            "revision": job.settings.revision_of(self.model.shared.name),
            "layer": job.spec.layer,
            "window": job.spec.window,
        }
        pairs = _pairs(job, self.references.shared, unit)
        scores = bertscore(*pairs, model=self.model.shared.name, **options)
        return BertScores(np.column_stack([scores.precision, scores.recall, scores.f1]))


def _batches(texts: Texts, tokens: int) -> list[TextBatch]:
    # A reference is taken to be about as long as its candidate.
    parts = budget_slices(2 * estimated_tokens(texts.sizes), tokens)
    return [TextBatch.of(texts, part) for part in parts]


def _pairs(job: Job, references: References, unit: TextBatch) -> tuple[list[str], list[list[str]]]:
    numbers = unit.own_references.tolist()
    own = {number: each.text for number, each in references.read(job, numbers).items()}
    return job.texts(unit.text_keys), [[own.get(number, "")] for number in numbers]


def write_scores(
    job: Job,
    texts: Output[Texts],
    counts: Output[BleuCounts],
    by_model: tuple[Output[Model], Output[BertScores]] | None,
) -> None:
    count, signatures = len(texts.whole.sizes), {}
    bleu, corpus, bert = [None] * count, None, [[None] * 3] * count
    if counts.ran:
        metric = Bleu(tokenize=job.spec.tokenize)
        bleu, signatures["bleu"] = metric.scores(counts.whole).tolist(), metric.signature
        corpus = weighted_corpus_bleu(counts.whole, texts.whole.weights)
    if by_model and by_model[1].ran:
        signatures["bertscore"] = by_model[0].whole.signature
        bert = by_model[1].whole.precision_recall_f1.tolist()
    ids = (each for page in job.pages() for each in page.ids)
    rows = (
        PairScore(id=name, bleu=bleu[n], precision=bert[n][0], recall=bert[n][1], f1=bert[n][2])
        for name, n in zip(ids, texts.whole.text_of_record.tolist(), strict=True)
    )
    PAIR_SCORES.write(job.store, rows)
    summary = ScoreSummary(job=job.status.id, signatures=signatures, corpus_bleu=corpus)
    write_summary(job.store, summary)
