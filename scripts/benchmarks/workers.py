"""What more workers gain: two real ones, and many simulated ones."""

import statistics
import string
import sys
from pathlib import Path

from scaudit_fleet import Fleet
from scaudit_fleet.store.fleet import present_workers
from scaudit_fleet.workers.launch import worker_command
from scripts.benchmarks.measuring import Rows, load, take_turns
from tests.processes import ROOT, Processes, environment, until

_COPIES, _ANSWERS_PER_TOPIC, _NODES = 5, 25, 8
# The last needs 15 GB of memory.
_FLEETS = (1, {}), (8, {}), (32, {}), (64, {}), (8, {"cache_size": "12GB"})


def two_workers(data: Path) -> Rows:
    rows, seconds = load(data, "responses_2k"), {2: [], 1: []}
    for count in [2, 1] * 3:
        with Processes() as processes, Fleet(processes.url) as fleet:
            processes.start_redis()
            processes.start_worker("cpu")
            variables = environment(redis=processes.url) | {"OMP_NUM_THREADS": "1"}
            for number in range(count):
                processes.start(worker_command("gpu", 1, "warning", f"gpu{number}"), env=variables)
            until(lambda count=count: len(present_workers(processes.redis)) > count)
            for job in [fleet.submit(["Load the", f"model {n}."]) for n in range(2 * count)]:
                job.wait()
            seconds[count] += take_turns(lambda: fleet.submit(rows).result(), turns=1)[0]
    two, one = map(statistics.median, seconds.values())
    yield (
        "responses_2k on two single-threaded `gpu` workers",
        f"{two:.0f} s",
        f"on one: {one:.0f} s",
        f"{one / two:.2f}x",
    )


def enciphered(texts: list[str], shift: int) -> list[str]:
    """Texts that repeat themselves as the originals do, and share no word with them."""
    letters = string.ascii_lowercase
    cipher = str.maketrans(letters, letters[shift:] + letters[:shift])
    return [text.translate(cipher) for text in texts]


def simulated_cards(data: Path) -> Rows:
    originals = [row["text"] for row in load(data, "responses_20k")]
    texts = [text for shift in range(_COPIES) for text in enciphered(originals, shift)]
    for count, settings in _FLEETS:
        seconds, traffic = _simulate(texts, count, settings)
        print(f"Seconds by stage: {seconds}", file=sys.stderr)
        moved = traffic["total_net_input_bytes"] + traffic["total_net_output_bytes"]
        on_cards = seconds["embed"] + seconds["score"]
        yield (
            f"Simulation: {len(texts):,} responses, {count} sleeping `gpu` "
            f"worker{'s' * (count > 1)}{', vectors cached' * bool(settings)}",
            f"{sum(seconds.values()):.0f} s",
            "",
            f"`gpu` stages {on_cards:.1f} s, "
            f"upload and `merge` {seconds['upload'] + seconds['merge']:.1f} s; "
            f"{moved / len(texts) / 1e3:.0f} kB and "
            f"{traffic['total_commands_processed'] / len(texts):.2f} commands a response; "
            f"Redis busy {traffic['used_cpu_sys'] + traffic['used_cpu_user']:.1f} s, "
            f"{traffic['used_memory_peak'] / 1e9:.1f} GB",
        )


def _simulate(texts: list[str], count: int, settings: dict) -> tuple[dict[str, float], dict]:
    with Processes() as processes, Fleet(processes.url) as fleet:
        processes.start_redis()
        variables = environment(redis=processes.url, **settings) | {
            "STAND_IN_TOPICS": str(len(texts) // _ANSWERS_PER_TOPIC),
            "PYTHONPATH": str(ROOT),
        }
        processes.start(worker_command("cpu", None, "warning", "cpu"), env=variables)
        nodes = min(count, _NODES)
        for node in range(nodes):
            command = worker_command("gpu", count // nodes, "warning", f"gpu{node}")
            command[command.index("--app=scaudit_fleet.workers")] = f"--app={__package__}.stand_in"
            processes.start(command, env=variables)
        until(lambda: len(present_workers(processes.redis)) > nodes)
        return fleet.submit(texts).summary().stats.seconds, processes.redis.info()
