"""One job's record: the truth about it, whatever becomes of Celery's messages."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.resources import files
from itertools import compress
from typing import Any

from pydantic import TypeAdapter

from scaudit_fleet.errors import JobCancelledError, UnknownJobError
from scaudit_fleet.jobs import UPLOAD, JobSpec, JobStatus, State, Step
from scaudit_fleet.paging import json_adapter, pages_of
from scaudit_fleet.pipeline.extending.contents import Batch
from scaudit_fleet.pipeline.storage import Area, Cache
from scaudit_fleet.store import fleet, keys
from scaudit_fleet.store.collections import StoredCollection
from scaudit_fleet.store.connection import Redis, server_time

CALLBACK = -1
"""The unit number under which a step's callback is leased and counted."""

_SCRIPT = (files(__package__) / "job.lua").read_bytes()
_TEXTS_PER_READ = 2000
_FORGOTTEN_PER_CALL = 10

_SPEC = TypeAdapter(JobSpec)
_STEPS = TypeAdapter(list[Step])


class StoredJob:
    def __init__(self, redis: Redis, job_id: str) -> None:
        self.redis = redis
        self.id = job_id
        self.keys = keys.JobKeys(job_id)
        self._script = redis.register_script(_SCRIPT)

    def _call(self, action: str, *arguments: object, other: str = "", client: Redis = None) -> Any:
        own = self.keys
        names = [own.record, own.area("texts"), own.area("work"), own.units, own.area("result")]
        return self._script(
            [*names, keys.ACTIVE, keys.JOBS, keys.COUNTERS, keys.UNTIDY, other],
            [action, self.id, *arguments],
            client,
        )

    def create(self, spec: JobSpec, upload_seconds: int) -> None:
        """Does nothing if the job exists. It fails if its upload is silent for so long."""
        first = Step(stage=UPLOAD, queue="cpu", units=0, started=server_time(self.redis))
        lifetimes = upload_seconds, spec.stall_seconds, spec.result_seconds
        self._call("create", _SPEC.dump_json(spec), _STEPS.dump_json([first]), *lifetimes)

    def keep_alive(self) -> None:
        self._call("wrote")

    def start(
        self, upload: str, fingerprint: str, spec: JobSpec, records: int, failed: int
    ) -> None:
        """Of several submitters with one idempotency key, the first to get here wins."""
        self._call("start", upload, fingerprint, _SPEC.dump_json(spec), records, failed)

    def abandon(self) -> None:
        """Cancels the job, unless another submitter with the same key is still uploading."""
        self._call("abandon", "The upload did not finish.")

    def status(self) -> JobStatus:
        state, spec, upload, fingerprint, records, failed_requests, steps, done, error = self._call(
            "read"
        )
        if state is None:
            raise UnknownJobError(f"There is no job {self.id!r}, or its result has expired.")
        return JobStatus(
            id=self.id,
            state=State(state.decode()),
            spec=_SPEC.validate_json(spec),
            upload=(upload or b"").decode(),
            fingerprint=(fingerprint or b"").decode(),
            records=int(records),
            failed_requests=int(failed_requests),
            steps=_STEPS.validate_json(steps),
            units_done=int(done),
            error=error and error.decode(),
        )

    def advance(self, status: JobStatus, step: Step) -> bool:
        """False if the job has moved on from `status`."""
        return bool(self._call("advance", status.step, _STEPS.dump_json([*status.steps, step])))

    def finish(self, state: State, reason: str = "") -> bool:
        """End the job and delete its texts. False if it had ended already."""
        return bool(self._call("finish", state.value, reason))

    def commit(self, collection: str, batch: Batch) -> None:
        entry, batches = (
            json_adapter(Batch).dump_json(batch),
            keys.CollectionKeys(collection).part("batches"),
        )
        self._call("commit", collection, batch.tag, entry, other=batches)

    def refund(self, step: int, unit: int) -> None:
        """Leave the current attempt uncounted."""
        self._call("refund", step, unit)

    def blame(self, step: int, unit: int, worker: str) -> set[str]:
        """Note that a worker failed at a unit, and give all that have."""
        return set(self._call("blame", step, unit, worker).decode().split())

    def claim(self, step: int, unit: int, token: str, seconds: float) -> int:
        """The number of this attempt, 0 if the unit is held, or -1 if it is not needed."""
        lease = self.keys.lease(step, unit)
        return int(self._call("claim", step, unit, token, round(seconds * 1000), other=lease))

    def renew(self, step: int, unit: int, token: str, seconds: float) -> None:
        """Extend a lease, or with 0 seconds give it up."""
        self._call("renew", token, round(seconds * 1000), other=self.keys.lease(step, unit))

    def complete(self, step: int, unit: int) -> None:
        self._call("complete", step, unit)

    def open_units(self, status: JobStatus) -> tuple[list[int], list[int]]:
        """What the current step still needs: what no process is running, and what one is."""
        planned = status.steps[-1].units
        done = set(self.redis.hkeys(self.keys.units))
        needed = [unit for unit in range(planned) if b"done:%d" % unit not in done] or [CALLBACK]
        leases = self.redis.mget([self.keys.lease(status.step, unit) for unit in needed])
        running = list(compress(needed, leases))
        return sorted({*needed} - {*running}), running

    def write(self, area: Area, fields: Mapping[Any, bytes | str]) -> None:
        if not fields:
            return
        with self.redis.pipeline() as transaction:
            transaction.hset(self.keys.area(area), mapping=fields)
            self._call("wrote", client=transaction)
            if not transaction.execute()[-1]:
                raise JobCancelledError(f"Job {self.id} has ended.")

    def read(self, area: Area, fields: Sequence[bytes | str]) -> Iterator[bytes]:
        for some in pages_of(fields, _TEXTS_PER_READ):
            for value in self.redis.hmget(self.keys.area(area), some):
                if value is None:
                    raise UnknownJobError(f"Data of job {self.id} is missing from Redis.")
                yield value

    def cache(self, signature: str, *, size: int, seconds: int) -> Cache:
        from scaudit_fleet.store.vectors import VectorCache  # A client need not load NumPy.

        return VectorCache(self.redis, signature, size=size, seconds=seconds)

    def collection(self, name: str) -> StoredCollection:
        return StoredCollection(self.redis, name)

    def count(self, name: str, amount: int) -> None:
        fleet.count(self.redis, name, amount)

    def vector_holders(self) -> int:
        models = (each.model for each in fleet.workers_of(self.redis, "gpu"))
        return sum(model.holds_vectors for model in models if model)

    def now(self) -> float:
        return server_time(self.redis)

    def succeed(self) -> None:
        self.finish(State.DONE)


def active_jobs(redis: Redis) -> list[StoredJob]:
    return [StoredJob(redis, job_id.decode()) for job_id in redis.smembers(keys.ACTIVE)]


def recent_jobs(redis: Redis, count: int) -> Iterator[JobStatus]:
    """Newest first."""
    for job_id in redis.zrevrange(keys.JOBS, 0, count - 1):
        with suppress(UnknownJobError):
            yield StoredJob(redis, job_id.decode()).status()


def forget_expired_jobs(redis: Redis) -> None:
    for job_id in redis.zrange(keys.JOBS, 0, _FORGOTTEN_PER_CALL):
        if not redis.exists(keys.JobKeys(job_id.decode()).record):
            redis.zrem(keys.JOBS, job_id)
