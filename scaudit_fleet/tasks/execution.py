"""Runs a unit or a callback once, however often its message is delivered."""

import logging
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal
from uuid import uuid4

import redis

from scaudit_fleet.config import Settings
from scaudit_fleet.errors import FleetError, UnknownJobError
from scaudit_fleet.jobs import JobStatus, State
from scaudit_fleet.pipeline.engine import NotYetError
from scaudit_fleet.store.connection import is_full
from scaudit_fleet.store.job import CALLBACK, StoredJob
from scaudit_fleet.store.renewal import renewing
from scaudit_fleet.tasks.choosing import units_for

MOST_ATTEMPTS = 4

Outcome = Literal["done", "skipped", "retry", "failed", "deferred"]
Work = Callable[[JobStatus, int], None]

_WAIT_SECONDS = 0.1

logger = logging.getLogger(__name__)


def execute(job: StoredJob, step: int, unit: int, settings: Settings, work: Work) -> Outcome:
    """Raises nothing: an exception's message may quote a text, and Celery would log it."""
    try:
        try:
            if unit != CALLBACK and job.status().steps[-1].holding(unit)[0].holders:
                return _attempt_some_unit(job, step, settings, work)
            return _attempt(job, step, unit, settings, work)
        except redis.ResponseError as error:
            if not is_full(error):
                raise
            job.finish(State.FAILED, "Redis is full. Raise maxmemory, or submit fewer records.")
            return "failed"
    except UnknownJobError:
        return "skipped"
    except Exception as error:
        logger.warning("Left to the reconciler after %s", describe(error))
        return "deferred"


def describe(error: BaseException) -> str:
    """The type and place of an error, without its message."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"


def _attempt_some_unit(job: StoredJob, step: int, settings: Settings, work: Work) -> Outcome:
    done: list[int] = []
    for unit in units_for(job, step, done):
        outcome = _attempt(job, step, unit, settings, work, wait=False)
        if outcome == "done":
            done.append(unit)
        elif outcome != "skipped":
            return outcome
    return "done" if done else "skipped"


def _attempt(
    job: StoredJob, step: int, unit: int, settings: Settings, work: Work, *, wait: bool = True
) -> Outcome:
    token = uuid4().hex
    # Waiting for another holder, who may be dead, keeps a chord from counting an undone unit.
    while (attempt := job.claim(step, unit, token, settings.lease_seconds)) == 0 and wait:
        time.sleep(_WAIT_SECONDS)
    if attempt <= 0:
        return "skipped"

    with _lease_kept(job, step, unit, token, settings.lease_seconds):
        status = job.status()
        if status.step != step:
            return "skipped"
        stage = status.steps[step].holding(unit)[0].stage
        place = f"The callback of {stage}" if unit == CALLBACK else f"Unit {unit} of {stage}"
        if attempt > MOST_ATTEMPTS:
            reason = (
                f"{place} lost its worker {MOST_ATTEMPTS} times. It may need more memory than "
                "the worker has, or more time than unit_limit_seconds."
            )
        else:
            try:
                work(status, unit)
                return "done"
            except (redis.ConnectionError, redis.TimeoutError):
                raise
            except NotYetError:
                job.refund(step, unit)
                return "deferred"
            except FleetError as error:
                reason = str(error)
            except Exception as error:
                if is_full(error):
                    raise
                logger.warning("%s, attempt %d: %s", place, attempt, describe(error))
                if attempt < MOST_ATTEMPTS:
                    return "retry"
                reason = f"{place} failed {attempt} times, last with {describe(error)}."
        if not job.finish(State.FAILED, reason):
            return "skipped"
        logger.error("Job failed: %s", reason)
        return "failed"


@contextmanager
def _lease_kept(job: StoredJob, step: int, unit: int, token: str, seconds: float) -> Iterator[None]:
    try:
        with renewing(lambda: job.renew(step, unit, token, seconds), seconds):
            yield
    finally:
        job.renew(step, unit, token, 0)
