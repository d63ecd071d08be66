"""Registers the tasks. Every worker knows all of them: Celery drops one that it does not know."""

from dataclasses import replace

from celery import Celery, Task

from scaudit_fleet.config import Settings
from scaudit_fleet.errors import FleetError, JobFailedError
from scaudit_fleet.jobs import MERGE, UPLOAD, JobStatus, Step
from scaudit_fleet.pipeline.engine import STAGES, Job, Memo, OtherReleaseError
from scaudit_fleet.pipeline.plans import plan_for
from scaudit_fleet.store.connection import Redis
from scaudit_fleet.store.job import CALLBACK, StoredJob, active_jobs
from scaudit_fleet.tasks.execution import execute
from scaudit_fleet.tasks.messages import ADVANCE, message, parse_task_id, publish_step, task_name

Counts = dict[str, object]
"""What a task returns for Flower and the log to show. Never any text."""

_COUNTED = {"text_keys": "texts", "queries": "texts", "pairs": "pairs"}


def register_tasks(app: Celery, redis: Redis, settings: Settings, memo: Memo) -> None:
    def run(task: Task, *, job: str, step: int, unit: int) -> Counts:
        stored, counts = StoredJob(redis, job), Counts(parse_task_id(task.request.id))

        def attempt(status: JobStatus, unit: int) -> None:
            work = Job(status, stored, settings, memo)
            try:
                done = (
                    _call_back(app, stored, work) if unit == CALLBACK else _run(stored, work, unit)
                )
            except OtherReleaseError:
                done = _start_over(app, stored, work)
            counts.update(done)

        outcome = execute(stored, step, unit, settings, attempt)
        if outcome.kind == "retry":
            raise task.retry(countdown=outcome.pause)
        if outcome.kind == "failed":
            raise JobFailedError(outcome.reason)  # So that Flower shows it. It holds no text.
        return {"outcome": outcome.kind, **counts}

    for action in (*STAGES, ADVANCE, MERGE):
        app.task(
            run,
            name=task_name(action),
            bind=True,
            max_retries=None,
            shared=False,
            throws=(JobFailedError,),
        )


def _run(stored: StoredJob, job: Job, unit: int) -> Counts:
    given, step = job.run_unit(plan_for(job.spec), unit), job.status.steps[-1]
    stored.complete(job.status.step, unit)
    stored.count(f"units:{step.holding(unit)[0].stage}", 1)
    sizes = {_COUNTED[name]: len(rows) for name, rows in vars(given).items() if name in _COUNTED}
    return {"unit": str(unit), "of": step.units, **sizes}


def _call_back(app: Celery, stored: StoredJob, job: Job) -> Counts:
    if missing := job.status.steps[-1].units - job.status.units_done:
        return {"waiting for": missing}  # The reconciler sends them again, and then this callback.
    if step := job.advance(plan_for(job.spec)):
        return _begin(app, stored, job.status, step)
    # Jobs may be waiting for their turn at its collection. An early callback does nothing.
    for other in (each.status() for each in active_jobs(stored.redis) if job.spec.collection):
        if (
            other.spec.collection == job.spec.collection
            and other.units_done == other.steps[-1].units
        ):
            message(app, other, CALLBACK).apply_async()
    return {"records": job.status.records}


def _start_over(app: Celery, stored: StoredJob, job: Job) -> Counts:
    """The job's texts are still there, so it can start over, once."""
    if job.restarts:
        raise FleetError("The workers run different releases. Upgrade them all, and submit again.")
    first = Step(stage=UPLOAD, queue="cpu", units=0, started=stored.now())
    return _begin(app, stored, job.status, first)


def _begin(app: Celery, stored: StoredJob, status: JobStatus, step: Step) -> Counts:
    if stored.advance(status, step):
        publish_step(app, replace(status, steps=[*status.steps, step], units_done=0))
    return {"next": step.stage, "units": step.units}
