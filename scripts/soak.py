"""Runs jobs under seeded random faults, and checks that none is lost, hangs or differs.

python -m scripts.soak [--jobs 200] [--seed 0]
"""

import argparse
import random
import signal
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
from redis import RedisError

from scaudit_fleet import Fleet, FleetError
from tests.link import Link
from tests.processes import SMALL_MODEL, Processes
from tests.samples import PROMPT, records, sentences

_DISTINCT_INPUTS = 20
_JOB_SECONDS = 300


class Chaos:
    """A fleet at default settings, apart from its small model and having no cache."""

    def __init__(self, processes: Processes, link: Link, seed: int) -> None:
        self.link, self.broken, self.latest_key = link, None, "none"
        self.processes, self.draw = processes, random.Random(seed)
        self.server = processes.start_redis("--appendonly", "yes")
        self.workers = {queue: self._worker(queue) for queue in ("cpu", "gpu")}
        self.caused: Counter[str] = Counter()

    def _worker(self, queue: str):
        return self.processes.start_worker(queue, model=SMALL_MODEL, cache_size=0)

    def kill_child(self, queue: str) -> None:
        for child in psutil.Process(self.workers[queue].pid).children():
            child.kill()

    def kill_worker(self, queue: str) -> None:
        self.processes.kill(self.workers[queue])
        self.workers[queue] = self._worker(queue)

    def freeze_then_kill(self, queue: str) -> None:
        self.workers[queue].send_signal(signal.SIGSTOP)
        time.sleep(1)
        self.kill_worker(queue)

    def restart_redis(self, _: str) -> None:
        self.processes.kill(self.server)
        self.server = self.processes.start_redis("--appendonly", "yes")

    def delete_chords(self, _: str) -> None:
        # DEL refuses an empty list, so it gets a key that never exists.
        self.processes.redis.delete("none", *self.processes.redis.keys("celery-taskset-meta-*"))

    def lose_messages(self, queue: str) -> None:
        self.processes.redis.delete(queue)

    def double_messages(self, queue: str) -> None:
        for message in self.processes.redis.lrange(queue, 0, -1):
            self.processes.redis.lpush(queue, message)

    def add_a_broken_worker(self, _: str) -> None:
        if self.broken:
            self.processes.kill(self.broken)
        (folder := self.processes.folder / "broken").mkdir(exist_ok=True)
        (folder / "config.json").write_text("{}")
        self.broken = self.processes.start_worker("gpu", model=folder)

    def cut_the_clients_link(self, _: str) -> None:
        with self.link.cut():
            time.sleep(self.draw.choice([2, 40]))

    def fill_redis(self, _: str) -> None:
        self.processes.redis.config_set("maxmemory", 1)
        time.sleep(3)
        self.processes.redis.config_set("maxmemory", 0)

    def fail_a_shared_upload(self, _: str) -> None:
        with Fleet(self.processes.url) as fleet, suppress(FleetError):
            fleet.submit([None], idempotency_key=self.latest_key)

    def run(self, over: threading.Event) -> None:
        faults = [self.kill_child, self.kill_worker, self.freeze_then_kill, self.restart_redis]
        faults += [self.delete_chords, self.lose_messages, self.double_messages]
        faults += [self.add_a_broken_worker, self.cut_the_clients_link, self.fill_redis]
        faults += [self.fail_a_shared_upload]
        while not over.is_set():
            for fault in self.draw.sample(faults, len(faults)):
                if over.wait(self.draw.uniform(2, 6)):
                    return
                with suppress(psutil.Error, RedisError):
                    fault(self.draw.choice(["cpu", "gpu"]))
                    self.caused[fault.__name__] += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with (
        Processes() as processes,
        Link(processes.port) as link,
        Fleet(link.url) as fleet,
        ThreadPoolExecutor(9) as pool,
    ):
        chaos, over = Chaos(processes, link, arguments.seed), threading.Event()

        def outcome(number: int, key: str):
            rows = records([*sentences(40, seed=number % _DISTINCT_INPUTS), PROMPT])
            chaos.latest_key = key = f"{key} {number}"
            while True:
                with suppress(FleetError):  # As a pipeline would, while Redis is down.
                    job = fleet.submit(rows, [PROMPT], idempotency_key=key)
                    break
                time.sleep(0.5)
            try:
                return job.result(_JOB_SECONDS).responses
            except FleetError as error:
                if "Redis is full" in str(error):  # It fails a job by design, and says so.
                    chaos.caused["jobs that a full Redis failed"] += 1
                    return outcome(number, f"{key} again")
                print(error, file=sys.stderr)
                return type(error).__name__

        expected = [outcome(number, "calm") for number in range(_DISTINCT_INPUTS)]
        faults = pool.submit(chaos.run, over)
        try:
            got = list(pool.map(outcome, range(arguments.jobs), ["stormy"] * arguments.jobs))
        finally:
            over.set()
        faults.result()
        exited = [queue for queue, worker in chaos.workers.items() if worker.poll() is not None]
    tally = Counter(
        each
        if isinstance(each, str)
        else "same"
        if each == expected[n % _DISTINCT_INPUTS]
        else "different"
        for n, each in enumerate(got)
    )
    print(f"Jobs: {dict(tally)}\nFaults: {dict(chaos.caused)}\nWorkers that exited: {exited}")
    sys.exit(tally["same"] != arguments.jobs or bool(exited))


if __name__ == "__main__":
    main()
