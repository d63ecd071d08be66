"""Waits for a job, showing its stages: bars on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TimeElapsedColumn

from scaudit_fleet.cli.printing import note
from scaudit_fleet.client.job import JobHandle, Watcher
from scaudit_fleet.errors import FleetError, InputError, JobFailedError, JobTimeoutError
from scaudit_fleet.jobs import JobStatus, Queue

# A worker that is just starting is not worth a warning.
_PATIENCE_SECONDS = 5
_SECONDS_BETWEEN_LINES = 10


@contextmanager
def seen_through(job: JobHandle, timeout: float | None, *, standing: bool) -> Iterator[None]:
    """Wait for a job, which the body then collects. Only the user's own choice cancels it."""
    started = time.monotonic()
    try:
        with progress_display() as watcher:
            job.wait(timeout, watcher)
        yield
    except (KeyboardInterrupt, SystemExit):
        _cancel(job)
        raise
    except (FleetError, OSError) as error:
        if (
            isinstance(error, JobTimeoutError)
            and timeout is not None
            and time.monotonic() - started >= timeout
        ):
            _cancel(job)
        elif standing and not isinstance(error, JobFailedError | InputError):
            note(f"The job is kept. To get its result, run `scaudit-fleet result {job.id}`.")
        raise


def _cancel(job: JobHandle) -> None:
    with suppress(FleetError):
        job.cancel()


@contextmanager
def progress_display() -> Iterator[Watcher]:
    console = Console(stderr=True, soft_wrap=True)
    interactive = sys.stderr.isatty()
    columns = "{task.description:<10}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    bars = Progress(*columns, console=console, refresh_per_second=4, disable=not interactive)
    stages: dict[str, TaskID] = {}
    warned: set[Queue] = set()
    served = printed = time.monotonic()

    def watch(status: JobStatus, unserved: Queue | None) -> None:
        nonlocal served, printed
        for stage, (done, planned) in status.progress.items():
            if stage not in stages:
                stages[stage] = bars.add_task(stage, total=planned)
                if not interactive:
                    console.print(f"Stage {stage}: {planned} to do", highlight=False)
                    printed = time.monotonic()
            bars.update(stages[stage], completed=done, total=planned)
        if not interactive and time.monotonic() - printed >= _SECONDS_BETWEEN_LINES:
            step, printed = status.steps[-1], time.monotonic()
            done, planned = status.progress.get(step.stage, (0, 1))
            console.print(f"Stage {step.stage}: {done} of {planned} done", highlight=False)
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
