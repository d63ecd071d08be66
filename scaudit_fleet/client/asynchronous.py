"""The client for asyncio. Redis is used from threads, and all model work is the workers'."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, suppress
from itertools import islice
from typing import Any, Generic, Self, TypeVar

from scaudit_fleet.client.fleet import Fleet
from scaudit_fleet.client.job import Job, ScoreJob
from scaudit_fleet.config import load_settings
from scaudit_fleet.errors import FleetError
from scaudit_fleet.jobs import JobStatus
from scaudit_fleet.results import Cluster, Response, Result, ScoreResult

T = TypeVar("T")
Handle = TypeVar("Handle", Job, ScoreJob)
Records = Iterable[object] | AsyncIterable[object]

_ROWS_PER_HOP = 1000
_END = object()


class _AsyncHandle(Generic[Handle]):
    def __init__(self, job: Handle) -> None:
        self.id = job.id
        self._job: Handle = job

    async def status(self) -> JobStatus:
        return await asyncio.to_thread(self._job.status)

    async def cancel(self) -> bool:
        return await asyncio.to_thread(self._job.cancel)

    async def wait(self, timeout: float | None = None) -> None:
        polls = self._job.polls(timeout)
        while pause := await asyncio.to_thread(next, polls, 0.0):
            await asyncio.sleep(pause)

    async def _stream(self, rows: Iterator[T]) -> AsyncIterator[T]:
        await self.wait()
        while page := await asyncio.to_thread(lambda: list(islice(rows, _ROWS_PER_HOP))):
            for row in page:
                yield row


class AsyncJob(_AsyncHandle[Job]):
    async def result(self, timeout: float | None = None) -> Result:
        await self.wait(timeout)
        return await asyncio.to_thread(self._job.result)

    def responses(self) -> AsyncIterator[Response]:
        return self._stream(self._job.responses())

    def clusters(self) -> AsyncIterator[Cluster]:
        return self._stream(self._job.clusters())


class AsyncScoreJob(_AsyncHandle[ScoreJob]):
    async def result(self, timeout: float | None = None) -> ScoreResult:
        await self.wait(timeout)
        return await asyncio.to_thread(self._job.result)


class AsyncFleet:
    """`Fleet`, to be entered with `async with`. If no Redis is named it starts a private fleet."""

    def __init__(self, redis: str | None = None, **settings: Any) -> None:
        self._settings = {"redis": redis, **settings}

    async def __aenter__(self) -> Self:
        def connect() -> Fleet:
            named = load_settings(**self._settings).redis
            return Fleet(**self._settings) if named else Fleet.local(**self._settings)

        self.blocking = await asyncio.to_thread(connect)
        """For the rarer calls, such as those on collections, through `asyncio.to_thread`."""
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.shield(asyncio.to_thread(self.blocking.close))

    async def submit(
        self, responses: Records, references: Iterable[object] | None = None, **options: Any
    ) -> AsyncJob:
        pulled = _pulled(responses)
        return AsyncJob(
            await asyncio.to_thread(self.blocking.submit, pulled, references, **options)
        )

    async def score(
        self, candidates: Records, references: Iterable[str] | None = None, **options: Any
    ) -> AsyncScoreJob:
        job = await asyncio.to_thread(
            self.blocking.score, _pulled(candidates), references, **options
        )
        return AsyncScoreJob(job)

    async def job(self, job_id: str) -> AsyncJob:
        return AsyncJob(await asyncio.to_thread(self.blocking.job, job_id))

    async def bertscore(self, candidates: Iterable[str], references: Iterable[str]) -> ScoreResult:
        job = await self.score(candidates, references, metrics=["bertscore"])
        async with _cancelled_if_left(job):
            return await job.result()


async def cluster_responses(
    responses: Records,
    references: Iterable[object] | None = None,
    *,
    collection: str | None = None,
    timeout: float | None = None,
    **settings: Any,
) -> Result:
    """One whole job, on the fleet that the `redis` setting names, or else on a private one."""
    async with AsyncFleet(**settings) as fleet:
        job = await fleet.submit(responses, references, collection=collection)
        async with _cancelled_if_left(job):
            return await job.result(timeout)


async def bertscore_async(
    candidates: Iterable[str], references: Iterable[str], **settings: Any
) -> ScoreResult:
    async with AsyncFleet(**settings) as fleet:
        return await fleet.bertscore(candidates, references)


@asynccontextmanager
async def _cancelled_if_left(job: AsyncJob | AsyncScoreJob) -> AsyncIterator[None]:
    """Nobody else knows such a job's id, so its texts should not wait for it to expire."""
    try:
        yield
    except BaseException:
        with suppress(FleetError):
            await asyncio.shield(job.cancel())
        raise


def _pulled(records: Records) -> Iterable[object]:
    """Lets a thread draw on an asynchronous source."""
    if not isinstance(records, AsyncIterable):
        return records
    loop, source = asyncio.get_running_loop(), aiter(records)

    async def take() -> object:
        return await anext(source, _END)

    def draw() -> Iterator[object]:
        while (record := asyncio.run_coroutine_threadsafe(take(), loop).result()) is not _END:
            yield record

    return draw()
