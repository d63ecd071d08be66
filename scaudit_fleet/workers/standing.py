"""A standing fleet on one machine: Redis with AOF, workers and Flower, restarted when they die."""

import fcntl
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from scaudit_fleet.config import Settings
from scaudit_fleet.errors import InputError, RedisUnavailableError
from scaudit_fleet.store.connection import RedisAddress
from scaudit_fleet.store.server import rewrite_append_only_file
from scaudit_fleet.workers.launch import flower_command, worker_command
from scaudit_fleet.workers.server import LONGEST_SOCKET_PATH, server_command
from scaudit_fleet.workers.supervisor import Service, stop, supervise

_START_SECONDS, _STOP_SECONDS = 300, 60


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
        undo.callback(stop, [redis], _STOP_SECONDS)
        redis.start()
        _wait_until_ready(redis, address)
        undo.callback(rewrite_append_only_file, address)
        undo.callback(stop, others, _STOP_SECONDS)
        undo.callback(say, "Stopping: the workers are finishing their units.")
        for each in others:
            each.start()
        say(
            f"The fleet is up, with its data and logs in {folder}. Ctrl-C stops it.\n"
            f"  export SCAUDIT_FLEET_REDIS={address.url}\n"
            f"  Flower: http://127.0.0.1:{flower_port}"
        )
        for each in supervise([redis, *others], threading.Event()):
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
