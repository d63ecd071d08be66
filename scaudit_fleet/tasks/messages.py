"""The messages of a job. They carry ids and numbers, and never any text."""

from celery import Celery, Signature, chord

from scaudit_fleet.jobs import MERGE, JobStatus
from scaudit_fleet.store.job import CALLBACK
from scaudit_fleet.store.queues import PRIORITY_STEPS

ADVANCE = "advance"

_ID_PARTS = ("job", "step", "stage", "unit")

# Steps with more units than each of these drop a priority, so small jobs pass large ones.
_PRIORITY_UNITS = (4, 64, 1024)


def task_name(action: str) -> str:
    return f"scaudit.{action}"


def task_id(status: JobStatus, unit: int) -> str:
    """The same for every delivery of a unit, so the reconciler can tell whether one is queued."""
    part = "callback" if unit == CALLBACK else unit
    return f"{status.id}-{status.step}-{status.steps[-1].holding(unit)[0].stage}-{part}"


def parse_task_id(name: str) -> dict[str, str]:
    parts = name.split("-")
    return dict(zip(_ID_PARTS, parts, strict=True)) if len(parts) == len(_ID_PARTS) else {}


def message(app: Celery, status: JobStatus, unit: int) -> Signature:
    step = status.steps[-1]
    if unit == CALLBACK:
        action, queue, rank = MERGE if step.stage == MERGE else ADVANCE, "cpu", 0
    else:
        owner, _ = step.holding(unit)
        action, queue = owner.stage, owner.queue
        rank = sum(step.units > limit for limit in _PRIORITY_UNITS)
    return app.signature(
        task_name(action),
        kwargs={"job": status.id, "step": status.step, "unit": unit},
        immutable=True,
        task_id=task_id(status, unit),
        queue=queue,
        priority=PRIORITY_STEPS[rank],
        ignore_result=True,
    )


def publish_step(app: Celery, status: JobStatus) -> None:
    header = [message(app, status, unit) for unit in range(status.steps[-1].units)]
    chord(header, message(app, status, CALLBACK), app=app).apply_async(
        task_id=task_id(status, CALLBACK)
    )
