"""bleu (cpu) and bertscore (gpu): the stages of a job that scores given pairs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices
from scaudit_fleet.jobs import State
from scaudit_fleet.metrics.bert_score import bertscore
from scaudit_fleet.metrics.bleu import Bleu, BleuCounts, weighted_corpus_bleu
from scaudit_fleet.results import PairScore, ScoreSummary
from scaudit_fleet.store.results import PAIR_SCORES, write_summary
from scaudit_fleet.tasks.catalogue import compile_catalogue, items_of, read_references
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.model import job_encoder, model_of
from scaudit_fleet.tasks.stages.load import Everything
from scaudit_fleet.tasks.stages.prepare import Batch
from scaudit_fleet.tasks.vectors import estimated_tokens

_BLEU_UNIT_TOKENS = 2_000_000


@dataclass(frozen=True)
class Scores:
    table: Array


def _batches(context: Context, tokens: int) -> list[Batch]:
    items = items_of(context)
    # A reference is taken to be about as long as its candidate.
    parts = budget_slices(2 * estimated_tokens(items.sizes), tokens)
    return [Batch(items.text_keys[part], items.own_references[part]) for part in parts]


def _pairs(context: Context, unit: Batch) -> tuple[list[str], list[list[str]]]:
    numbers = unit.own_references.tolist()
    texts = {number: each.text for number, each in read_references(context, numbers).items()}
    return context.work.texts(unit.text_keys), [[texts.get(number, "")] for number in numbers]


def plan_bleu(context: Context) -> list[Batch]:
    compile_catalogue(context)
    return _batches(context, _BLEU_UNIT_TOKENS) if "bleu" in context.status.spec.metrics else []


def run_bleu(context: Context, unit: Batch) -> BleuCounts:
    return Bleu(tokenize=context.status.spec.tokenize).count(*_pairs(context, unit))


def plan_load(context: Context) -> list[Everything]:
    return [Everything()] if "bertscore" in context.status.spec.metrics else []


def plan_bertscore(context: Context) -> list[Batch]:
    return _batches(context, model_of(context).unit_tokens) if context.rounds("load") else []


def run_bertscore(context: Context, unit: Batch) -> Scores:
    job_encoder(context)  # Refuses a worker that holds another revision.
    spec, settings = context.status.spec, context.settings
    scores = bertscore(
        *_pairs(context, unit),
        model=model_of(context).name,
        layer=spec.layer,
        window=spec.window,
        device=settings.device,
        precision=settings.precision,
    )
    return Scores(np.column_stack([scores.precision, scores.recall, scores.f1]))


def merge(context: Context) -> None:
    items, tokenize = items_of(context), context.status.spec.tokenize
    bleu, corpus, bert = [None] * len(items.sizes), None, [[None] * 3] * len(items.sizes)
    signatures = {}
    if context.rounds("bleu"):
        counts, metric = context.output("bleu", BleuCounts), Bleu(tokenize=tokenize)
        bleu, signatures["bleu"] = metric.scores(counts).tolist(), metric.signature
        corpus = weighted_corpus_bleu(counts, items.weights)
    if context.rounds("bertscore"):
        bert = context.output("bertscore", Scores).table.tolist()
        signatures["bertscore"] = model_of(context).signature

    def rows() -> Iterator[PairScore]:
        ids = (each for page in context.pages() for each in page.ids)
        for pair_id, item in zip(ids, items.of_record.tolist(), strict=True):
            precision, recall, f1 = bert[item]
            yield PairScore(id=pair_id, bleu=bleu[item], precision=precision, recall=recall, f1=f1)

    PAIR_SCORES.write(context.job, rows())
    write_summary(
        context.job, ScoreSummary(job=context.job.id, signatures=signatures, corpus_bleu=corpus)
    )
    context.job.finish(State.DONE)
