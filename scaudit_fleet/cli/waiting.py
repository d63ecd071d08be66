"""Waits for a job, showing its stages: bars on a terminal, and a line each in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TimeElapsedColumn

from scaudit_fleet.client.job import JobHandle, Watcher
from scaudit_fleet.errors import FleetError
from scaudit_fleet.jobs import JobStatus, Queue

# A worker that is just starting is not worth a warning.
_PATIENCE_SECONDS = 5


def see_through(job: JobHandle, timeout: float | None) -> None:
    """Wait for a job that nobody else will collect, and so cancel it if the wait ends early."""
    try:
        with progress_display() as watcher:
            job.wait(timeout, watcher)
    except BaseException:
        with suppress(FleetError):
            job.cancel()
        raise


@contextmanager
def progress_display() -> Iterator[Watcher]:
    console = Console(stderr=True, soft_wrap=True)
    interactive = sys.stderr.isatty()
    columns = "{task.description:<10}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    bars = Progress(*columns, console=console, refresh_per_second=4, disable=not interactive)
    stages: dict[str, TaskID] = {}
    warned: set[Queue] = set()
    served = time.monotonic()

    def watch(status: JobStatus, unserved: Queue | None) -> None:
        nonlocal served
        for stage, (done, planned) in status.progress.items():
            if stage not in stages:
                stages[stage] = bars.add_task(stage, total=planned)
                if not interactive:
                    console.print(f"Stage {stage}: {planned} to do", highlight=False)
            bars.update(stages[stage], completed=done, total=planned)
        if unserved is None:
            served = time.monotonic()
        elif unserved not in warned and time.monotonic() - served > _PATIENCE_SECONDS:
            warned.add(unserved)
            console.print(
                f"Waiting: no worker serves the {unserved} queue. "
                f"Start one with `scaudit-fleet worker --queue {unserved} --redis URL`."
            )

    with bars:
        yield watch
