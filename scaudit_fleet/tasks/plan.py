"""Which stage follows which."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from scaudit_fleet.jobs import MERGE, UPLOAD, Queue
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.stages import embed, judge, load, precluster, prepare, score, shortlist
from scaudit_fleet.tasks.vectors import Texts


@dataclass(frozen=True)
class Stage:
    name: str
    queue: Queue
    plan: Callable[[Context], Sequence[Any]]
    unit_type: type
    run: Callable[[Context, Any], Any]
    then: str
    optional: bool = False
    """With nothing to do, an optional stage leads to the next, and any other to the merge."""


STAGES = {
    stage.name: stage
    for stage in (
        Stage("prepare", "cpu", prepare.plan, prepare.Batch, prepare.run, "load"),
        Stage("load", "gpu", load.plan, load.Everything, load.run, "references"),
        Stage("references", "gpu", judge.plan_references, Texts, embed.run, "judge", optional=True),
        Stage("judge", "gpu", judge.plan, judge.Docket, judge.run, "precluster", optional=True),
        Stage("precluster", "cpu", load.plan, load.Everything, precluster.run, "embed"),
        Stage("embed", "gpu", embed.plan, Texts, embed.run, "shortlist"),
        Stage("shortlist", "cpu", shortlist.plan, shortlist.Search, shortlist.run, "score"),
        Stage("score", "gpu", score.plan, score.Pairs, score.run, "shortlist"),
    )
}


def plan_next(context: Context) -> tuple[str, Queue, Sequence[Any]]:
    """The stage after the current step, with the inputs of its units."""
    current = context.status.steps[-1].stage
    stage = STAGES["prepare" if current == UPLOAD else STAGES[current].then]
    while not (units := stage.plan(context)) and stage.optional:
        stage = STAGES[stage.then]
    return (stage.name, stage.queue, units) if units else (MERGE, "cpu", [])
