"""The state of the fleet as a whole: who is working, and what is waiting in the queues."""

import json
import re
from dataclasses import asdict, dataclass

from scaudit_fleet.jobs import QUEUES
from scaudit_fleet.store import keys
from scaudit_fleet.store.connection import Redis, server_time

PRIORITY_STEPS = (0, 3, 6, 9)
PRIORITY_SEPARATOR = ":"

_PRESENT_SECONDS = 15
_NOTES_SECONDS = 60
_MESSAGES_PER_READ = 1000
_TASK_ID = re.compile(rb'"correlation_id": ?"([^"]+)"')


@dataclass(frozen=True, kw_only=True)
class Worker:
    name: str
    queues: list[str]
    seen: float


def announce_worker(redis: Redis, name: str, queues: list[str]) -> None:
    worker = Worker(name=name, queues=queues, seen=server_time(redis))
    redis.hset(keys.WORKERS, name, json.dumps(asdict(worker)))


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
    return present


def take_turn_to_sweep(redis: Redis, seconds: float) -> bool:
    return bool(redis.set(keys.SWEEP, 1, nx=True, px=round(seconds * 1000)))


def remember_sweep(redis: Redis, noted: set[str]) -> None:
    redis.set(keys.SWEEP_NOTES, json.dumps(list(noted)), ex=_NOTES_SECONDS)


def recall_sweep(redis: Redis) -> set[str]:
    return set(json.loads(redis.get(keys.SWEEP_NOTES) or "[]"))


def queued_task_ids(redis: Redis) -> set[str]:
    """Workers pop from the tail while this reads from the head, so nothing waiting is skipped."""
    found: set[bytes] = set()
    for name in (name for queue in QUEUES for name in _lists_of(queue)):
        start = 0
        while messages := redis.lrange(name, start, start + _MESSAGES_PER_READ - 1):
            found.update(_TASK_ID.findall(b"".join(messages)))
            start += _MESSAGES_PER_READ
    return {task_id.decode() for task_id in found}


def _lists_of(queue: str) -> list[str]:
    """Kombu keeps each priority of a queue in a list of its own."""
    return [f"{queue}{PRIORITY_SEPARATOR}{step}" if step else queue for step in PRIORITY_STEPS]
