"""The command lines of a worker and of Flower."""

import sys

from scaudit_fleet.cores import usable_cores
from scaudit_fleet.jobs import Queue

FLOWER_PORT = 5555


def celery_command(*arguments: str) -> list[str]:
    # -P keeps files in the current folder from shadowing the modules that a worker imports.
    return [sys.executable, "-P", "-m", "celery", "--app=scaudit_fleet.workers", *arguments]


def worker_command(queue: Queue, concurrency: int | None, log_level: str, name: str) -> list[str]:
    """One `gpu` process uses a whole card, or all cores, by itself."""
    concurrency = concurrency or (1 if queue == "gpu" else usable_cores())
    return celery_command(
        "--quiet",
        "worker",
        f"--queues={queue}",
        f"--concurrency={concurrency}",
        f"--hostname={name}@%h",
        f"--loglevel={log_level}",
        "--pool=prefork",
        "--without-mingle",
        "--without-gossip",
    )


def flower_command(address: str, port: int) -> list[str]:
    # Left to itself Flower listens on every interface, and lets a visitor stop workers.
    options = f"--address={address}", f"--port={port}", "--read-only"
    return celery_command(
        "flower", *options, "--tasks-columns=name,uuid,state,result,runtime,worker,received"
    )
