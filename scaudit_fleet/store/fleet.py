"""The state of the fleet as a whole: its workers, its counters and the reconciler's notes."""

import json
from dataclasses import asdict, dataclass, replace

from scaudit_fleet.store import keys
from scaudit_fleet.store.connection import Redis, server_time

_PRESENT_SECONDS = 15
_NOTES_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class LoadedModel:
    name: str
    revision: str | None = None
    device: str | None = None
    error: str | None = None
    holds_vectors: bool = False


@dataclass(frozen=True, kw_only=True)
class Worker:
    name: str
    host: str
    pid: int
    queues: list[str]
    version: str
    seen: float = 0
    model: LoadedModel | None = None
    """Reported by the worker's child, the only process that loads it."""

    @property
    def fault(self) -> str | None:
        """Why it takes no work."""
        return self.model.error if self.model else None

    @property
    def identity(self) -> str:
        return identity_of(self.host, self.pid)


def identity_of(host: str, worker_pid: int) -> str:
    return f"{host}:{worker_pid}"


def announce_worker(redis: Redis, worker: Worker) -> None:
    redis.hset(
        keys.WORKERS, worker.name, json.dumps(asdict(replace(worker, seen=server_time(redis))))
    )


def announce_model(redis: Redis, host: str, worker_pid: int, model: LoadedModel) -> None:
    redis.set(keys.worker_model(host, worker_pid), json.dumps(asdict(model)), ex=_NOTES_SECONDS)


def withdraw_worker(redis: Redis, name: str) -> None:
    redis.hdel(keys.WORKERS, name)


def present_workers(redis: Redis) -> list[Worker]:
    now, present = server_time(redis), []
    for stored in redis.hvals(keys.WORKERS):
        worker = Worker(**json.loads(stored))
        if now - worker.seen < _PRESENT_SECONDS:
            present.append(worker)
        else:
            withdraw_worker(redis, worker.name)
    return sorted(present, key=lambda each: each.name)


def with_model(redis: Redis, worker: Worker) -> Worker:
    stored = redis.get(keys.worker_model(worker.host, worker.pid))
    return replace(worker, model=stored and LoadedModel(**json.loads(stored)))


def workers_of(redis: Redis, queue: str) -> list[Worker]:
    """Those that are present, with their models."""
    serving = [each for each in present_workers(redis) if queue in each.queues]
    return [with_model(redis, each) for each in serving] if queue == "gpu" else serving


def count(redis: Redis, name: str, amount: int = 1) -> None:
    if amount:
        redis.hincrby(keys.COUNTERS, name, amount)


def counters(redis: Redis) -> dict[str, int]:
    return {name.decode(): int(value) for name, value in redis.hgetall(keys.COUNTERS).items()}


def take_turn_to_sweep(redis: Redis, seconds: float) -> bool:
    return bool(redis.set(keys.SWEEP, 1, nx=True, px=round(seconds * 1000)))


def remember_sweep(redis: Redis, noted: set[str]) -> None:
    redis.set(keys.SWEEP_NOTES, json.dumps(list(noted)), ex=_NOTES_SECONDS)


def recall_sweep(redis: Redis) -> set[str]:
    return set(json.loads(redis.get(keys.SWEEP_NOTES) or "[]"))
