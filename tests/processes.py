"""Real servers, workers and commands for tests, each ended by whoever started it."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import redis

from scaudit_fleet.store import fleet
from scaudit_fleet.workers.server import find_server

COMMAND = [sys.executable, "-m", "scaudit_fleet"]
SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ROOT = Path(__file__).parent.parent


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def environment(**settings):
    return os.environ | {f"SCAUDIT_FLEET_{name.upper()}": str(v) for name, v in settings.items()}


def run_command(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=180, **options)


class Processes:
    def __init__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)
        self.log = self.folder / "all.log"
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.redis = redis.Redis.from_url(self.url)
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self._started):
            self.kill(process)
        self.redis.close()
        self._folder.cleanup()

    def start(self, command, **options):
        with self.log.open("ab") as log:
            options = {"stdout": log, "stderr": log, "stdin": subprocess.DEVNULL} | options
            process = subprocess.Popen(command, start_new_session=True, **options)
        self._started.append(process)
        return process

    def kill(self, process):
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def start_redis(self, *options, configuration=None):
        place = ["--port", str(self.port), "--bind", "127.0.0.1", "--dir", str(self.folder)]
        server = self.start(
            [find_server(), *filter(None, [configuration]), *place, "--save", "", *options]
        )
        until(self._answers)
        return server

    def _answers(self):
        try:
            return self.redis.ping()
        except redis.AuthenticationError:
            return True
        except redis.ConnectionError:
            return False

    def start_worker(self, queue, **settings):
        arguments = ["worker", "--queue", queue, "--redis", self.url, "--concurrency", "1"]
        return self.start([*COMMAND, *arguments], env=environment(**settings))

    def models_loaded(self):
        workers = fleet.present_workers(self.redis)
        return sum(fleet.with_model(self.redis, each).model is not None for each in workers)

    def stored_bytes(self):
        """Every key and value on the server."""
        readers = {
            b"string": lambda key: [self.redis.get(key) or b""],
            b"hash": lambda key: [b"".join(pair) for pair in self.redis.hgetall(key).items()],
            b"list": lambda key: self.redis.lrange(key, 0, -1),
            b"set": self.redis.smembers,
            b"zset": lambda key: self.redis.zrange(key, 0, -1),
            b"none": lambda key: [],
        }
        keys = self.redis.scan_iter(count=1000)
        return b"\n".join(key + b"".join(readers[self.redis.type(key)](key)) for key in keys)
