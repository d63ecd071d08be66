"""Which stage follows which."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from scaudit_fleet.jobs import MERGE, UPLOAD, Queue
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.stages import embed, load, precluster, prepare, score, shortlist


@dataclass(frozen=True)
class Stage:
    name: str
    queue: Queue
    plan: Callable[[Context], Sequence[Any]]
    unit_type: type
    run: Callable[[Context, Any], Any]
    then: str
    """The next stage. One with nothing to do leads to the merge instead."""


STAGES = {
    stage.name: stage
    for stage in (
        Stage("prepare", "cpu", prepare.plan, prepare.Texts, prepare.run, then="load"),
        Stage("load", "gpu", load.plan, load.Everything, load.run, then="precluster"),
        Stage("precluster", "cpu", load.plan, load.Everything, precluster.run, then="embed"),
        Stage("embed", "gpu", embed.plan, prepare.Texts, embed.run, then="shortlist"),
        Stage("shortlist", "cpu", shortlist.plan, shortlist.Search, shortlist.run, then="score"),
        Stage("score", "gpu", score.plan, score.Pairs, score.run, then="shortlist"),
    )
}


def plan_next(context: Context) -> tuple[str, Queue, Sequence[Any]]:
    """The stage after the current step, with the inputs of its units."""
    current = context.status.steps[-1].stage
    stage = STAGES["prepare" if current == UPLOAD else STAGES[current].then]
    units = stage.plan(context)
    return (stage.name, stage.queue, units) if units else (MERGE, "cpu", [])
