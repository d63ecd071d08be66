"""Registers the tasks. Every worker knows all of them: Celery drops one that it does not know."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from celery import Celery, Task

from scaudit_fleet.config import Settings
from scaudit_fleet.errors import FleetError
from scaudit_fleet.jobs import LAYOUT, MERGE, UPLOAD, Queue, Step
from scaudit_fleet.store.connection import Redis, server_time
from scaudit_fleet.store.fleet import count
from scaudit_fleet.store.job import CALLBACK, StoredJob, active_jobs
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.execution import execute
from scaudit_fleet.tasks.messages import ADVANCE, message, parse_task_id, publish_step, task_name
from scaudit_fleet.tasks.plan import PIPELINES, STAGES, Stage, plan_next

Counts = dict[str, object]
"""What a task returns for Flower and the log to show. Never any text."""

_COUNTED = {"keys": "texts", "text_keys": "texts", "pairs": "pairs", "queries": "texts"}


def register_tasks(app: Celery, redis: Redis, settings: Settings) -> None:
    def register(action: str, work: Callable[[int, Context], Counts]) -> None:
        def run(task: Task, *, job: str, step: int, unit: int) -> Counts:
            counts: Counts = {**parse_task_id(task.request.id)}

            def attempt(context: Context) -> None:
                last = context.status.steps[-1]
                if last.layout == LAYOUT or last.stage == UPLOAD:
                    counts.update(work(unit, context))
                else:
                    counts.update(_start_over(app, context))

            outcome = execute(StoredJob(redis, job), step, unit, settings, attempt)
            if outcome == "retry":
                raise task.retry(countdown=0)
            return {"outcome": outcome, **counts}

        app.task(run, name=task_name(action), bind=True, max_retries=None, shared=False)

    for stage in STAGES.values():
        register(stage.name, partial(_run_unit, stage))
    register(ADVANCE, lambda _, context: _advance(app, context))
    register(MERGE, lambda _, context: _merge(app, context))


def _run_unit(stage: Stage, unit: int, context: Context) -> Counts:
    given: object = context.input(unit, stage.unit_type)
    context.save_output(unit, stage.run(context, given))
    context.job.complete(context.status.step, unit)
    count(context.job.redis, f"units:{stage.name}")
    sizes = {name: len(column) for name, column in vars(given).items() if name in _COUNTED}
    return {"of": context.status.steps[-1].units} | {_COUNTED[k]: v for k, v in sizes.items()}


def _advance(app: Celery, context: Context) -> Counts:
    status = context.status
    if missing := status.steps[-1].units - status.units_done:
        return {"waiting for": missing}  # The reconciler sends them again, and then this callback.
    return _begin_step(app, context, *plan_next(context))


def _start_over(app: Celery, context: Context) -> Counts:
    """Another release began the job. Its texts are still there, so it can start over, once."""
    if sum(step.stage == UPLOAD for step in context.status.steps) > 1:
        raise FleetError("The workers run different releases. Upgrade them all, and submit again.")
    return _begin_step(app, context, UPLOAD, "cpu", [])


def _begin_step(
    app: Celery, context: Context, stage: str, queue: Queue, units: Sequence[object]
) -> Counts:
    context.save_inputs(units)
    status, now = context.status, server_time(context.job.redis)
    step = Step(stage=stage, queue=queue, units=len(units), started=now, layout=LAYOUT)
    if context.job.advance(status, step):
        publish_step(app, replace(status, steps=[*status.steps, step], units_done=0))
    return {"next": stage, "units": len(units)}


def _merge(app: Celery, context: Context) -> Counts:
    PIPELINES[context.status.spec.kind].merge(context)
    if collection := context.status.spec.collection:
        # Jobs may be waiting for their turn. A callback that comes early does nothing.
        for status in (job.status() for job in active_jobs(context.job.redis)):
            if status.spec.collection == collection and status.units_done == status.steps[-1].units:
                message(app, status, CALLBACK).apply_async()
    return {"records": context.status.records}
