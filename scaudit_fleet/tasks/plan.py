"""The stages of each kind of job, and which follows which."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from scaudit_fleet.jobs import MERGE, UPLOAD, JobKind, Queue
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.merge import merge
from scaudit_fleet.tasks.stages import (
    collection,
    embed,
    given_pairs,
    judge,
    load,
    lookup,
    precluster,
    prepare,
    references,
    score,
    shortlist,
)
from scaudit_fleet.tasks.vectors import Texts


@dataclass(frozen=True)
class Stage:
    name: str
    queue: Queue
    plan: Callable[[Context], Sequence[Any]]
    """A stage that plans no unit is passed over."""
    unit_type: type
    run: Callable[[Context, Any], Any]
    gather: Callable[[Context], None] | None = None
    """Combines the units' outputs once, for all later stages."""
    back_to: str | None = None
    """Once it has run, go on from this stage and not from the next."""


@dataclass(frozen=True)
class Pipeline:
    stages: Sequence[Stage]
    merge: Callable[[Context], None]


_LOAD = Stage("load", "gpu", load.plan, load.Everything, load.run)

PIPELINES: dict[JobKind, Pipeline] = {
    "cluster": Pipeline(
        (
            Stage("prepare", "cpu", prepare.plan, prepare.Batch, prepare.run),
            _LOAD,
            Stage("references", "gpu", references.plan, Texts, embed.run),
            Stage("judge", "gpu", judge.plan, judge.Docket, judge.run),
            Stage(
                "precluster",
                "cpu",
                precluster.plan,
                precluster.Shard,
                precluster.run,
                gather=precluster.gather,
            ),
            Stage("embed", "gpu", embed.plan, Texts, embed.run),
            Stage("adopt", "gpu", collection.plan_adoption, collection.Newcomers, collection.adopt),
            Stage("shortlist", "cpu", shortlist.plan, shortlist.Search, shortlist.run),
            Stage("score", "gpu", score.plan, score.Pairs, score.run, back_to="shortlist"),
            Stage(
                "archive", "gpu", collection.plan_archive, collection.Newcomers, collection.archive
            ),
        ),
        merge,
    ),
    "score": Pipeline(
        (
            Stage("bleu", "cpu", given_pairs.plan_bleu, prepare.Batch, given_pairs.run_bleu),
            Stage("load", "gpu", given_pairs.plan_load, load.Everything, load.run),
            Stage(
                "bertscore",
                "gpu",
                given_pairs.plan_bertscore,
                prepare.Batch,
                given_pairs.run_bertscore,
            ),
        ),
        given_pairs.merge,
    ),
    "lookup": Pipeline(
        (_LOAD, Stage("lookup", "gpu", lookup.plan, Texts, lookup.run)), lookup.merge
    ),
}

STAGES = {stage.name: stage for pipeline in PIPELINES.values() for stage in pipeline.stages}


def plan_next(context: Context) -> tuple[str, Queue, Sequence[Any]]:
    """The stage after the current step, with the inputs of its units."""
    stages, current = PIPELINES[context.status.spec.kind].stages, context.status.steps[-1].stage
    names = [UPLOAD, *(stage.name for stage in stages)]
    ended = STAGES.get(current)
    if ended and ended.gather:
        ended.gather(context)
    back_to = ended and ended.back_to
    for stage in stages[names.index(back_to) - 1 if back_to else names.index(current) :]:
        if units := stage.plan(context):
            return stage.name, stage.queue, units
    return MERGE, "cpu", []
