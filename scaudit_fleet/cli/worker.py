"""`scaudit-fleet worker`: one member of a standing fleet."""

import os
from typing import Annotated, Literal

import typer

from scaudit_fleet.cli import options
from scaudit_fleet.config import load_settings
from scaudit_fleet.jobs import Queue
from scaudit_fleet.store.connection import RedisAddress
from scaudit_fleet.workers.launch import worker_command


def worker(
    queue: Annotated[Queue, typer.Option(help="BLEU and planning, or BERTScore.")],
    redis: options.RedisUrl = None,
    model: options.Model = None,
    device: options.Device = None,
    concurrency: Annotated[
        int | None, typer.Option(min=1, help="Processes: one per core for cpu, and one for gpu.")
    ] = None,
    log_level: Literal["debug", "info", "warning", "error"] = "info",
) -> None:
    """Serve one queue until stopped."""
    settings = load_settings(redis=redis, model=model, device=device)
    RedisAddress(settings.required_redis).check_server()
    command = worker_command(queue, concurrency, log_level)
    # Becoming Celery keeps its signal handling, and takes the password out of the process list.
    os.execve(command[0], command, os.environ | settings.as_environment())
