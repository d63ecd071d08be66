"""Registers the tasks. Every worker knows all of them: Celery drops one that it does not know."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from celery import Celery, Task

from scaudit_fleet.config import Settings
from scaudit_fleet.jobs import MERGE, State, Step
from scaudit_fleet.store.connection import Redis, server_time
from scaudit_fleet.store.job import StoredJob
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.execution import execute
from scaudit_fleet.tasks.merge import merge
from scaudit_fleet.tasks.messages import ADVANCE, publish_step, task_name
from scaudit_fleet.tasks.plan import STAGES, Stage, plan_next


def register_tasks(app: Celery, redis: Redis, settings: Settings) -> None:
    def register(action: str, work: Callable[[int, Context], None]) -> None:
        def run(task: Task, *, job: str, step: int, unit: int) -> str:
            outcome = execute(StoredJob(redis, job), step, unit, settings, partial(work, unit))
            if outcome == "retry":
                raise task.retry(countdown=0)
            return outcome

        app.task(run, name=task_name(action), bind=True, max_retries=None, shared=False)

    for stage in STAGES.values():
        register(stage.name, partial(_run_unit, stage))
    register(ADVANCE, lambda _, context: _advance(app, context))
    register(MERGE, lambda _, context: _merge(context))


def _run_unit(stage: Stage, unit: int, context: Context) -> None:
    context.save_output(unit, stage.run(context, context.input(unit, stage.unit_type)))
    context.job.complete(context.status.step, unit)


def _advance(app: Celery, context: Context) -> None:
    status = context.status
    if status.units_done < status.steps[-1].units:
        return  # A unit was deferred. The reconciler sends it again, and then this callback.
    stage, queue, units = plan_next(context)
    context.save_inputs(units)
    step = Step(stage=stage, queue=queue, units=len(units), started=server_time(context.job.redis))
    if context.job.advance(status, step):
        publish_step(app, replace(status, steps=[*status.steps, step]))


def _merge(context: Context) -> None:
    merge(context)
    context.job.finish(State.DONE)
