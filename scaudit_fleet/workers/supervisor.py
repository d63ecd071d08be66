"""Starts, watches and stops the processes of a fleet on one machine, private or standing."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

_PR_SET_PDEATHSIG = 1
_WATCH_SECONDS = 0.2
_SHORTEST_DELAY, _LONGEST_DELAY = 0.5, 30


def set_process_option(option: int, value: int) -> None:
    """Only Linux has them."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


@dataclass
class Service:
    name: str
    command: list[str]
    environment: dict[str, str] | None = field(default=None, repr=False)
    log: Path | None = None
    """Without these two, it has its supervisor's."""
    process: subprocess.Popen[bytes] | None = None
    started: float = 0
    delay: float = _SHORTEST_DELAY

    def start(self) -> None:
        with self.log.open("ab") if self.log else nullcontext() as log:
            self.process = subprocess.Popen(
                self.command,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=lambda: set_process_option(_PR_SET_PDEATHSIG, signal.SIGTERM),
            )
        self.started = time.monotonic()

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def revive(self) -> bool:
        """A service that keeps dying is restarted less and less often."""
        if (lived := time.monotonic() - self.started) < self.delay:
            return False
        is_steady = lived > 2 * _LONGEST_DELAY
        self.delay = _SHORTEST_DELAY if is_steady else min(2 * self.delay, _LONGEST_DELAY)
        self.start()
        return True


def supervise(services: Sequence[Service], over: threading.Event) -> Iterator[Service]:
    """Gives each service for as long as it is not running, until the event is set."""
    while not over.wait(_WATCH_SECONDS):
        yield from (each for each in services if not each.running)


def stop(services: Sequence[Service], grace_seconds: float) -> None:
    """Ask them to end, and after the grace kill what is left of each one's process group."""
    processes = [each.process for each in services if each.process]
    for process in processes if grace_seconds else ():
        process.terminate()
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(grace_seconds)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
