"""What is waiting in Celery's queues, read from the lists in which Kombu keeps them."""

import re

from scaudit_fleet.jobs import QUEUES, Queue
from scaudit_fleet.store.connection import Redis

PRIORITY_STEPS = (0, 3, 6, 9)
PRIORITY_SEPARATOR = ":"

_MESSAGES_PER_READ = 1000
_TASK_ID = re.compile(rb'"correlation_id": ?"([^"]+)"')


def queue_depth(redis: Redis, queue: Queue) -> int:
    return sum(map(redis.llen, queue_lists(queue)))


def queued_task_ids(redis: Redis) -> set[str]:
    """Workers pop from the tail while this reads from the head, so nothing waiting is skipped."""
    found: set[bytes] = set()
    for name in (name for queue in QUEUES for name in queue_lists(queue)):
        start = 0
        while messages := redis.lrange(name, start, start + _MESSAGES_PER_READ - 1):
            found.update(_TASK_ID.findall(b"".join(messages)))
            start += _MESSAGES_PER_READ
    return {task_id.decode() for task_id in found}


def queue_lists(queue: str) -> list[str]:
    """Kombu keeps each priority of a queue in a list of its own."""
    return [f"{queue}{PRIORITY_SEPARATOR}{step}" if step else queue for step in PRIORITY_STEPS]
