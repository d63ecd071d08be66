"""Sends again whatever a job still needs that is neither running nor queued.

A chord can stall without a word: a message is lost, a worker dies holding it, Redis restarts.
The job record is the truth, and every worker's main process checks it from time to time.
"""

import logging
from contextlib import suppress

from celery import Celery

from scaudit_fleet.errors import UnknownJobError
from scaudit_fleet.jobs import JobStatus, State
from scaudit_fleet.store.collections import tidy_collections
from scaudit_fleet.store.connection import Redis
from scaudit_fleet.store.fleet import count, recall_sweep, remember_sweep
from scaudit_fleet.store.job import active_jobs, forget_expired_jobs
from scaudit_fleet.store.queues import queued_task_ids
from scaudit_fleet.tasks.messages import message, task_id

SWEEP_SECONDS = 2

logger = logging.getLogger(__name__)


def sweep(app: Celery, redis: Redis) -> None:
    before = recall_sweep(redis)
    noted: set[str] = set()
    stalled: list[tuple[JobStatus, int]] = []
    for job in active_jobs(redis):
        with suppress(UnknownJobError):
            status = job.status()  # Also fails a job that is past its deadline.
            noted.add(position := f"{job.id} {status.step} {status.units_done}")
            # Reading the queues is costly, so a job that is moving is left alone.
            if status.state is State.RUNNING and position in before:
                stalled += [(status, unit) for unit in job.open_units(status)[0]]

    queued = queued_task_ids(redis) if stalled else set()
    for status, unit in stalled:
        name = task_id(status, unit)
        if name in queued:
            continue
        # A message is also unseen on its way from the queue to a process, but not twice running.
        if name in before:
            logger.warning("Sending %s again", name, extra={"data": {"id": name}})
            count(redis, "retries:resent")
            message(app, status, unit).apply_async()
        else:
            noted.add(name)
    remember_sweep(redis, noted)
    forget_expired_jobs(redis)
    tidy_collections(redis)
