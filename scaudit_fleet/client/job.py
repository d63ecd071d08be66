"""A handle on one job."""

import math
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from scaudit_fleet.client.session import Session
from scaudit_fleet.errors import JobCancelledError, JobFailedError, JobTimeoutError
from scaudit_fleet.jobs import JobStatus, Queue, State
from scaudit_fleet.results import Cluster, Response, Result, Summary
from scaudit_fleet.store.fleet import present_workers
from scaudit_fleet.store.job import StoredJob
from scaudit_fleet.store.results import CHAINS, CLUSTERS, RESPONSES, TEMPLATES, Pages, read_summary

T = TypeVar("T")

Watcher = Callable[[JobStatus, Queue | None], None]
"""Told of each poll: the status, and the queue that the job needs if no worker serves it."""

_SHORTEST_POLL, _LONGEST_POLL = 0.01, 0.2


class Job:
    def __init__(self, session: Session, job_id: str) -> None:
        self.id = job_id
        self._session = session
        self._stored = StoredJob(session.redis, job_id)

    def __repr__(self) -> str:
        return f"Job({self.id!r})"

    def status(self) -> JobStatus:
        with self._session.explained():
            return self._stored.status()

    def cancel(self) -> bool:
        """Stop the job and delete its texts. False if it had already ended."""
        with self._session.explained():
            return self._stored.finish(State.CANCELLED, "The job was cancelled.")

    def wait(self, timeout: float | None = None, watcher: Watcher | None = None) -> None:
        """Return when the result is ready, and raise if there will be none."""
        started = served = time.monotonic()
        while not (status := self.status()).state.ended:
            now, unserved = time.monotonic(), self._unserved_queue(status)
            served = served if unserved else now
            if watcher:
                watcher(status, unserved)
            out_of_time = now - started >= (math.inf if timeout is None else timeout)
            if out_of_time or now - served > self._session.settings.no_worker_seconds:
                cause = f" No worker serves the {unserved} queue." if unserved else ""
                stage = status.steps[-1].stage
                raise JobTimeoutError(f"Job {self.id} is still at the {stage} stage.{cause}")
            time.sleep(min(max((now - started) / 20, _SHORTEST_POLL), _LONGEST_POLL))
        if status.state is State.CANCELLED:
            raise JobCancelledError(f"Job {self.id}: {status.error}")
        if status.state is State.FAILED:
            raise JobFailedError(f"Job {self.id} failed. {status.error}")
        if watcher:
            watcher(status, None)

    def result(self, timeout: float | None = None) -> Result:
        summary = self.summary(timeout)
        return Result(
            **vars(summary),
            responses=list(self.responses()),
            clusters=list(self.clusters()),
            templates=list(self._stream(TEMPLATES)),
            chains=list(self._stream(CHAINS)),
        )

    def summary(self, timeout: float | None = None) -> Summary:
        self.wait(timeout)
        with self._session.explained():
            return read_summary(self._stored)

    def responses(self) -> Iterator[Response]:
        """The result's responses in input order, a page in memory at a time."""
        return self._stream(RESPONSES)

    def clusters(self) -> Iterator[Cluster]:
        return self._stream(CLUSTERS)

    def _stream(self, pages: Pages[T]) -> Iterator[T]:
        self.wait()
        with self._session.explained():
            yield from pages.read(self._stored)

    def _unserved_queue(self, status: JobStatus) -> Queue | None:
        with self._session.explained():
            workers = present_workers(self._session.redis)
        needed = status.needed_queue
        return None if any(needed in worker.queues for worker in workers) else needed
