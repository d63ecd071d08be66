"""Runs a unit or a callback once, however often its message is delivered."""

import logging
import os
import socket
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from uuid import uuid4

import redis

from scaudit_fleet.config import Settings
from scaudit_fleet.errors import FleetError, ModelError, UnfitWorkerError, UnknownJobError
from scaudit_fleet.jobs import JobStatus, State
from scaudit_fleet.pipeline.engine import NotYetError
from scaudit_fleet.store import fleet
from scaudit_fleet.store.connection import is_full
from scaudit_fleet.store.job import CALLBACK, StoredJob
from scaudit_fleet.store.renewal import renewing
from scaudit_fleet.tasks.choosing import units_for

MOST_ATTEMPTS = 4

Work = Callable[[JobStatus, int], None]

_WAIT_SECONDS = 0.1
# The pause before a second attempt, in leases. Each later one is this many times as long.
_FIRST_PAUSE, _PAUSE_GROWTH = 0.2, 4

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    kind: Literal["done", "skipped", "retry", "failed", "deferred"]
    reason: str = ""
    """Why the job failed."""
    pause: float = 0
    """Seconds until the retry."""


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
            return _fail(job, "Redis is full. Raise maxmemory, or submit fewer records.")
    except UnknownJobError:
        return Outcome("skipped")
    except Exception as error:
        logger.warning("Left to the reconciler after %s", describe(error))
        return Outcome("deferred")


def describe(error: BaseException) -> str:
    """The type and place of an error, without its message."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"


def _attempt_some_unit(job: StoredJob, step: int, settings: Settings, work: Work) -> Outcome:
    done: list[int] = []
    for unit in units_for(job, step, done):
        outcome = _attempt(job, step, unit, settings, work, wait=False)
        if outcome.kind == "done":
            done.append(unit)
        elif outcome.kind != "skipped":
            return outcome
    return Outcome("done" if done else "skipped")


def _attempt(
    job: StoredJob, step: int, unit: int, settings: Settings, work: Work, *, wait: bool = True
) -> Outcome:
    token, lease, outcome = uuid4().hex, settings.lease_seconds, Outcome("skipped")
    # Waiting for another holder, who may be dead, keeps a chord from counting an undone unit.
    while (attempt := job.claim(step, unit, token, lease)) == 0 and wait:
        time.sleep(_WAIT_SECONDS)
    if attempt <= 0:
        return outcome
    try:
        with renewing(lambda: job.renew(step, unit, token, lease), lease):
            if (status := job.status()).step == step:
                outcome = _Attempt(job, status, unit, attempt, settings).run(work)
    finally:
        # Held through a pause, so that the reconciler does not send the unit early.
        job.renew(step, unit, token, outcome.pause)
    return outcome


@dataclass(frozen=True)
class _Attempt:
    job: StoredJob
    status: JobStatus
    unit: int
    number: int
    settings: Settings

    @property
    def place(self) -> str:
        stage = self.status.steps[-1].holding(self.unit)[0].stage
        return (
            f"The callback of {stage}" if self.unit == CALLBACK else f"Unit {self.unit} of {stage}"
        )

    def run(self, work: Work) -> Outcome:
        if self.number > MOST_ATTEMPTS:
            return _fail(
                self.job,
                f"{self.place} lost its worker {MOST_ATTEMPTS} times. It may need more memory than "
                "the worker has, or more time than unit_limit_seconds.",
            )
        try:
            work(self.status, self.unit)
        except (redis.ConnectionError, redis.TimeoutError):
            raise
        except NotYetError:
            self.job.refund(self.status.step, self.unit)
            return Outcome("deferred")
        except Exception as error:
            if is_full(error):
                raise
            return self._after(error)
        return Outcome("done")

    def _after(self, error: Exception) -> Outcome:
        if isinstance(error, FleetError) and not isinstance(error, ModelError):
            return _fail(self.job, str(error))
        logger.warning("%s, attempt %d: %s", self.place, self.number, describe(error))
        pause = _FIRST_PAUSE * self.settings.lease_seconds
        if isinstance(error, UnfitWorkerError) or self._another_worker_may_do_better():
            self.job.refund(self.status.step, self.unit)
            return Outcome("retry", pause=pause)
        if isinstance(error, ModelError):
            return _fail(self.job, str(error))
        if self.number < MOST_ATTEMPTS:
            return Outcome("retry", pause=pause * _PAUSE_GROWTH ** (self.number - 1))
        reason = f"{self.place} failed {self.number} times, last with {describe(error)}."
        return _fail(self.job, reason)

    def _another_worker_may_do_better(self) -> bool:
        """A worker that fails quickly is always free, and would spend all the attempts itself."""
        me = fleet.identity_of(socket.gethostname(), os.getppid())
        blamed = self.job.blame(self.status.step, self.unit, me)
        queue = (
            "cpu" if self.unit == CALLBACK else self.status.steps[-1].holding(self.unit)[0].queue
        )
        fit = {each.identity for each in fleet.workers_of(self.job.redis, queue) if not each.fault}
        return len(blamed) < MOST_ATTEMPTS and bool(fit - blamed)


def _fail(job: StoredJob, reason: str) -> Outcome:
    if not job.finish(State.FAILED, reason):
        return Outcome("skipped")
    logger.error("Job failed: %s", reason)
    return Outcome("failed", reason)
