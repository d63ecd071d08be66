"""A private Redis with its workers: the same fleet as any other, for the length of one run."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from scaudit_fleet.config import Settings
from scaudit_fleet.cores import usable_cores
from scaudit_fleet.errors import RedisUnavailableError
from scaudit_fleet.workers.launch import worker_command
from scaudit_fleet.workers.server import LONGEST_SOCKET_PATH, find_server, server_command

_START_SECONDS = 30
_MOST_CPU_PROCESSES = 8
_SOCKET_NAME_BYTES = len("/scaudit-fleet-12345678/redis.sock")
_LOG_TAIL_BYTES = 2000


class LocalFleet:
    def __init__(self, settings: Settings) -> None:
        find_server()
        fits = len(os.fsencode(tempfile.gettempdir())) + _SOCKET_NAME_BYTES <= LONGEST_SOCKET_PATH
        folder = tempfile.mkdtemp(prefix="scaudit-fleet-", dir=None if fits else "/tmp")
        socket = Path(folder, "redis.sock")
        self.url = f"unix://{socket}"
        environment = settings.model_copy(update={"redis": self.url}).process_environment()
        environment["TMPDIR"] = folder  # So that what a killed worker leaves goes with it.
        commands = {
            "redis": server_command(socket),
            "gpu": worker_command("gpu", 1, "warning", "gpu"),
            "cpu": worker_command(
                "cpu", min(usable_cores(), _MOST_CPU_PROCESSES), "warning", "cpu"
            ),
        }
        with ExitStack() as undo:
            self._log = undo.enter_context(tempfile.TemporaryFile(dir=folder))
            # In a session of its own, so that Ctrl-C reaches the caller alone.
            self._keeper = subprocess.Popen(
                [sys.executable, "-P", "-m", "scaudit_fleet.workers.keeper"],
                stdin=subprocess.PIPE,
                stdout=self._log,
                stderr=self._log,
                env=environment,
                start_new_session=True,
                bufsize=0,
            )
            undo.enter_context(self._keeper)
            assert self._keeper.stdin is not None
            self._keeper.stdin.write(
                f"{json.dumps({'folder': folder, 'commands': commands})}\n".encode()
            )
            self._wait_for(socket)
            # A process forked from the caller could hold the pipe open, so closing is not enough.
            undo.callback(self._keeper.terminate)
            self.close = undo.pop_all().close

    def check(self) -> None:
        """Raise if the server has ended or a worker keeps ending, which stops them all."""
        if self._keeper.poll() is not None:
            self._log.seek(0)
            tail = self._log.read()[-_LOG_TAIL_BYTES:].decode(errors="replace")
            raise RedisUnavailableError(f"The private fleet stopped. Its log ends:\n{tail}")

    def _wait_for(self, socket: Path) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not socket.exists():
            self.check()
            if time.monotonic() > deadline:
                raise RedisUnavailableError("The private Redis did not start in time.")
            time.sleep(0.005)
