"""Examines a fleet, and gives the remedy for each problem."""

from dataclasses import dataclass
from typing import Any

from scaudit_fleet.jobs import QUEUES
from scaudit_fleet.store.connection import Redis
from scaudit_fleet.store.fleet import Worker, present_workers, with_model
from scaudit_fleet.store.queues import queue_depth
from scaudit_fleet.store.server import channel_problems, server_problems
from scaudit_fleet.version import __version__

_NEARLY_FULL = 0.9


@dataclass(frozen=True, kw_only=True)
class Examination:
    redis: dict[str, Any]
    workers: list[Worker]
    queue_depths: dict[str, int]
    problems: list[str]
    """Jobs cannot run, or could be lost, until these are mended."""
    warnings: list[str]


def examine(redis: Redis) -> Examination:
    info = redis.info()
    workers = [with_model(redis, each) for each in present_workers(redis)]
    problems, warnings = (
        [f"Redis: {each}" for each in server_problems(info) + channel_problems(redis)],
        [],
    )
    if info.get("maxmemory") and info.get("used_memory", 0) > _NEARLY_FULL * info["maxmemory"]:
        problems.append("Redis is nearly full: raise maxmemory, or lower the workers' cache_size.")
    if info.get("aof_enabled") == 0:
        warnings.append("A crash of Redis would lose jobs and collections: set appendonly to yes.")
    problems += (
        f"No worker serves the {queue} queue: start `scaudit-fleet worker --queue {queue}`."
        for queue in QUEUES
        if not any(queue in worker.queues for worker in workers)
    )
    if len(versions := {__version__, *(worker.version for worker in workers)}) > 1:
        problems.append(f"Versions {', '.join(sorted(versions))} are mixed: upgrade all to one.")
    models = [(worker.name, worker.model) for worker in workers if worker.model]
    problems += (f"{name}: {model.error}" for name, model in models if model.error)
    loaded = {(model.name, model.revision) for _, model in models if not model.error}
    if len(loaded) > len(dict(loaded)):
        problems.append("Workers hold different revisions of a model: give them all the same copy.")
    if len({model.device for _, model in models if not model.error}) > 1:
        warnings.append("Workers run on unlike devices, so scores may differ in the third decimal.")
    shown = ("redis_version", "aof_enabled", "maxmemory_policy", "used_memory", "maxmemory")
    return Examination(
        redis={name: info[name] for name in shown if name in info},
        workers=workers,
        queue_depths={queue: queue_depth(redis, queue) for queue in QUEUES},
        problems=problems,
        warnings=warnings,
    )
