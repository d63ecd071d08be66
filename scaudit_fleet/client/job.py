"""Handles on jobs."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import ClassVar, TypeVar

from scaudit_fleet.client.session import Session
from scaudit_fleet.errors import (
    InputError,
    JobCancelledError,
    JobFailedError,
    JobTimeoutError,
    ModelError,
    RedisUnreachableError,
)
from scaudit_fleet.jobs import JobKind, JobStatus, Queue, State
from scaudit_fleet.pipeline import result_pages
from scaudit_fleet.records import Record
from scaudit_fleet.results import (
    Chain,
    Cluster,
    JobFinding,
    Neighbour,
    PairScore,
    Response,
    Result,
    ScoreResult,
    ScoreSummary,
    Summary,
    Template,
)
from scaudit_fleet.store.collections import tidy_collections
from scaudit_fleet.store.fleet import workers_of
from scaudit_fleet.store.job import StoredJob

T = TypeVar("T")

Watcher = Callable[[JobStatus, Queue | None], None]
"""Told of each poll: the status, and the queue that the job needs if no worker serves it."""

_SHORTEST_POLL, _LONGEST_POLL = 0.01, 0.2


class JobHandle:
    _kind: ClassVar[JobKind]

    def __init__(self, session: Session, job_id: str) -> None:
        self.id = job_id
        self._session = session
        self._stored = StoredJob(session.redis, job_id)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id!r})"

    def status(self) -> JobStatus:
        with self._session.explained():
            return self._stored.status()

    def cancel(self) -> bool:
        """Stop the job and delete its texts. False if it had already ended."""
        with self._session.explained():
            if cancelled := self._stored.finish(State.CANCELLED, "It was cancelled."):
                tidy_collections(self._session.redis)
            return cancelled

    def wait(self, timeout: float | None = None, watcher: Watcher | None = None) -> JobStatus:
        """Return when the result is ready, and raise if there will be none."""
        for pause in self.polls(timeout, watcher):
            time.sleep(pause)
        return self.status()

    def polls(self, timeout: float | None, watcher: Watcher | None = None) -> Iterator[float]:
        """`wait`, with the sleeping left to the caller."""
        started = served = time.monotonic()
        patience = self._session.settings.no_worker_seconds
        while True:
            try:
                if (status := self.status()).state.ended:
                    break
                unserved, fault = self._obstacle(status)
                if watcher:
                    watcher(status, unserved)
                cause = f" No worker serves the {unserved} queue. {fault}".rstrip() * bool(unserved)
                state = f"is still at the {status.steps[-1].stage} stage."
            except RedisUnreachableError as error:
                state, cause, fault = "may still be running.", f" {error}", ""
            now = time.monotonic()
            served = served if cause else now
            # Workers that are present and cannot load their model are not about to get better.
            if fault and now - served >= self._session.seconds_to_replace_a_worker:
                raise ModelError(f"Job {self.id} {state}{cause}")
            if (timeout is not None and now - started >= timeout) or now - served > patience:
                raise JobTimeoutError(f"Job {self.id} {state}{cause}")
            yield min(max((now - started) / 20, _SHORTEST_POLL), _LONGEST_POLL)
        if status.state is State.CANCELLED:
            raise JobCancelledError(f"Job {self.id} has no result. {status.error}")
        if status.state is State.FAILED:
            raise JobFailedError(f"Job {self.id} failed. {status.error}")
        if watcher:
            watcher(status, None)

    def unserved_queue(self, status: JobStatus) -> Queue | None:
        """The queue that the job is waiting on, if no worker serves it."""
        return self._obstacle(status)[0]

    def _obstacle(self, status: JobStatus) -> tuple[Queue | None, str]:
        """The same, with the fault of any worker that should serve it."""
        for queue in status.needed_queues if status.state is State.RUNNING else ():
            with self._session.explained():
                faults = [each.fault for each in workers_of(self._session.redis, queue)]
            if all(faults):
                return queue, next(filter(None, faults), "")
        return None, ""

    def _wait_for_result(self, timeout: float | None = None) -> None:
        if (kind := self.wait(timeout).spec.kind) != self._kind:
            raise InputError(f"Job {self.id} is a {kind} job, not a {self._kind} job.")

    def _summary(self, kind: type[T], timeout: float | None) -> T:
        self._wait_for_result(timeout)
        with self._session.explained():
            return result_pages.read_summary(self._stored, kind)

    def _stream(self, pages: result_pages.Pages[T]) -> Iterator[T]:
        """A page in memory at a time."""
        self._wait_for_result()
        with self._session.explained():
            yield from pages.read(self._stored)


class Job(JobHandle):
    """A clustering job. `result` holds everything, and the iterators stream its lists."""

    _kind = "cluster"

    def __init__(
        self,
        session: Session,
        job_id: str,
        prompt_labels: Mapping[str, str] = {},
        records: Iterable[Record] = (),
    ) -> None:
        super().__init__(session, job_id)
        self._prompt_labels, self._records = prompt_labels, records

    def result(self, timeout: float | None = None) -> Result:
        self._wait_for_result(timeout)
        with self._session.explained():
            result = result_pages.read_result(self._stored)
        result = replace(result, clusters=list(map(self._with_prompts, result.clusters)))
        return result.with_records(self._records)

    def summary(self, timeout: float | None = None) -> Summary:
        return self._summary(Summary, timeout)

    def responses(self) -> Iterator[Response]:
        return self._stream(result_pages.RESPONSES)

    def clusters(self) -> Iterator[Cluster]:
        return map(self._with_prompts, self._stream(result_pages.CLUSTERS))

    def _with_prompts(self, cluster: Cluster) -> Cluster:
        """Redis counts prompts by their codes, which only the submitter can read."""
        if not self._prompt_labels:
            return cluster
        counts = {
            name: {self._prompt_labels.get(label, label): count for label, count in tally.items()}
            for name, tally in cluster.counts.items()
        }
        return replace(cluster, counts=counts)

    def findings(self) -> Iterator[JobFinding]:
        has_any = self.summary().stats.exposed is not None
        return self._stream(result_pages.FINDINGS) if has_any else iter(())

    def templates(self) -> Iterator[Template]:
        return self._stream(result_pages.TEMPLATES)

    def chains(self) -> Iterator[Chain]:
        return self._stream(result_pages.CHAINS)


class ScoreJob(JobHandle):
    _kind = "score"

    def result(self, timeout: float | None = None) -> ScoreResult:
        return ScoreResult(**vars(self.summary(timeout)), pairs=list(self.pairs()))

    def summary(self, timeout: float | None = None) -> ScoreSummary:
        return self._summary(ScoreSummary, timeout)

    def pairs(self) -> Iterator[PairScore]:
        return self._stream(result_pages.PAIR_SCORES)


class LookupJob(JobHandle):
    _kind = "lookup"

    def rankings(self) -> Iterator[list[Neighbour]]:
        return self._stream(result_pages.NEIGHBOURS)
