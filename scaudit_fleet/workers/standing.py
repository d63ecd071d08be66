"""A standing fleet on one machine: Redis with AOF, workers and Flower, restarted when they die."""

import ctypes
import fcntl
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from scaudit_fleet.config import Settings
from scaudit_fleet.errors import InputError, RedisUnavailableError
from scaudit_fleet.store.connection import RedisAddress, rewrite_append_only_file
from scaudit_fleet.workers.launch import flower_command, worker_command
from scaudit_fleet.workers.server import LONGEST_SOCKET_PATH, server_command

_PR_SET_PDEATHSIG = 1
_START_SECONDS, _STOP_SECONDS = 300, 60
_SHORTEST_DELAY, _LONGEST_DELAY = 0.5, 30


@dataclass
class Service:
    name: str
    command: list[str]
    environment: dict[str, str] = field(repr=False)
    log: Path
    process: subprocess.Popen[bytes] | None = None
    started: float = 0
    delay: float = _SHORTEST_DELAY

    def start(self) -> None:
        def end_with_parent() -> None:
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM, 0, 0, 0)

        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=end_with_parent if sys.platform == "linux" else None,
            )
        self.started = time.monotonic()

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def revive(self) -> bool:
        """A service that keeps dying is restarted less and less often."""
        lived = time.monotonic() - self.started
        if self.running or lived < self.delay:
            return False
        self.delay = (
            _SHORTEST_DELAY if lived > 2 * _LONGEST_DELAY else min(2 * self.delay, _LONGEST_DELAY)
        )
        self.start()
        return True


def _stop(services: list[Service]) -> None:
    running = [each.process for each in services if each.process and each.running]
    for process in running:
        process.terminate()
    for process in running:
        try:
            process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def visible_gpus() -> list[str]:
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [each for each in chosen.split(",") if each not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    listing = subprocess.run(query, capture_output=True, text=True, check=False)
    return [] if listing.returncode else listing.stdout.split()


@contextmanager
def _data_folder(folder: Path) -> Iterator[Path]:
    """Private, and used by one fleet at a time. Gives the path for the socket."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock_path = folder / "fleet.lock"
    if not lock_path.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} holds other files. Give --data a folder for the fleet alone.")
    folder.chmod(0o700)
    with lock_path.open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"A fleet is already running in {folder}.") from None
        if len(bytes(folder / "redis.sock")) <= LONGEST_SOCKET_PATH:
            yield folder / "redis.sock"
            return
        with tempfile.TemporaryDirectory(prefix="scaudit-fleet-", dir="/tmp") as shorter:
            yield Path(shorter, "redis.sock")


def run_standing_fleet(
    folder: Path, settings: Settings, flower_port: int, say: Callable[[str], None]
) -> None:
    """Until it is interrupted."""
    with ExitStack() as undo:
        socket = undo.enter_context(_data_folder(folder := folder.resolve()))
        address = RedisAddress(f"unix://{socket}")
        environment = settings.model_copy(update={"redis": address.url}).process_environment()

        def service(name: str, command: list[str], **variables: str) -> Service:
            return Service(name, command, environment | variables, folder / f"{name}.log")

        redis = service("redis", server_command(socket, persist_in=folder))
        cards = [{"CUDA_VISIBLE_DEVICES": card} for card in visible_gpus()] or [{}]
        others = [
            service("cpu", worker_command("cpu", None, "info", "cpu")),
            *(
                service(f"gpu{n}", worker_command("gpu", 1, "info", f"gpu{n}"), **card)
                for n, card in enumerate(cards)
            ),
            service("flower", flower_command("127.0.0.1", flower_port)),
        ]
        undo.callback(_stop, [redis])
        redis.start()
        _wait_until_ready(redis, address)
        undo.callback(rewrite_append_only_file, address)
        undo.callback(_stop, others)
        undo.callback(say, "Stopping: the workers are finishing their units.")
        for each in others:
            each.start()
        say(
            f"The fleet is up, with its data and logs in {folder}. Ctrl-C stops it.\n"
            f"  export SCAUDIT_FLEET_REDIS={address.url}\n"
            f"  Flower: http://127.0.0.1:{flower_port}"
        )
        while True:
            time.sleep(0.2)
            for each in (redis, *others):
                if each.revive():
                    say(f"Restarted {each.name}, which had stopped. See {each.log}")


def _wait_until_ready(redis: Service, address: RedisAddress) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while redis.running and time.monotonic() < deadline:
        with (
            suppress(RedisUnavailableError),
            address.explained(),
            address.connect(patient=False) as client,
        ):
            client.dbsize()  # Refused until the AOF is loaded.
            return
        time.sleep(0.05)
    raise RedisUnavailableError(f"Redis did not start. See {redis.log}")
