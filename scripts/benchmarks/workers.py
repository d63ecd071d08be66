"""What more workers gain: two real ones, and many simulated ones."""

import re
import statistics
import sys
from pathlib import Path

from scaudit_fleet import Fleet
from scaudit_fleet.profiles import DEFAULT_MODEL
from scaudit_fleet.results import Stats
from scaudit_fleet.workers.launch import worker_command
from scripts.benchmarks.measuring import Rows, load, take_turns
from tests.processes import ROOT, Processes, environment, until

_COPIES, _NODES, _EVERY_NTH_PROMPT = 5, 8, 3
_FLEETS = 1, 8


def _start_single_threaded(processes: Processes, count: int, **settings: object) -> None:
    processes.start_redis()
    processes.start_worker("cpu")
    variables = environment(redis=processes.url, **settings)
    variables |= {"OMP_NUM_THREADS": "1"} if count > 1 or not settings else {}
    for number in range(count):
        processes.start(worker_command("gpu", 1, "warning", f"gpu{number}"), env=variables)
    until(lambda: processes.models_loaded() == count)


def two_workers(data: Path) -> Rows:
    rows, seconds = load(data, "responses_2k"), {2: [], 1: []}
    for count in [2, 1] * 3:
        with Processes() as processes, Fleet(processes.url) as fleet:
            _start_single_threaded(processes, count)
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


def encoded_once(data: Path) -> Rows:
    from scaudit_fleet.metrics.encoder import load_encoder

    rows = load(data, "responses_20k")
    prompts = set(sorted({row["group"] for row in rows})[::_EVERY_NTH_PROMPT])
    texts = [row["text"] for row in rows if row["group"] in prompts]
    needed = sum(map(len, load_encoder(DEFAULT_MODEL).tokenise(list(set(texts)))))
    references = sorted({row["reference"] for row in load(data, "leaks_system_prompts")})
    for count, given in ((1, references), (4, references), (4, None)):
        with Processes() as processes, Fleet(processes.url) as fleet:
            _start_single_threaded(processes, count, cache_size=0)
            stats = fleet.submit(texts, given).summary().stats
        print(f"Seconds by stage: {stats.seconds}", file=sys.stderr)
        yield (
            f"{len(texts):,} of responses_20k{' against ten references' * bool(given)}, cache off, "
            f"{count} `gpu` worker{'s' * (count > 1)}",
            f"{stats.tokens_encoded:,} tokens encoded",
            f"in its distinct texts: {needed:,}",
            f"{stats.tokens_encoded / needed:.2f} times as many",
        )


def dense_copies(rows: list[dict]) -> list[str]:
    """Five copies that each lack another fifth of the sentences. Each starts with its prompt."""
    numbers = {group: n for n, group in enumerate(sorted({row["group"] for row in rows}))}
    return [
        f"{numbers[row['group']]} "
        + " ".join(
            sentence
            for n, sentence in enumerate(re.split(r"(?<=[.!?])\s+", row["text"]))
            if n % _COPIES != copy
        )
        for copy in range(_COPIES)
        for row in rows
    ]


def simulated_cards(data: Path) -> Rows:
    texts = dense_copies(load(data, "responses_20k"))
    for count in _FLEETS:
        stats, traffic = _simulate(texts, count)
        seconds = stats.seconds
        print(f"Seconds by stage: {seconds}", file=sys.stderr)
        moved = traffic["total_net_input_bytes"] + traffic["total_net_output_bytes"]
        on_cards = seconds["embed"] + seconds["score"]
        yield (
            f"Simulation: {len(texts):,} responses, {count} sleeping `gpu` "
            f"worker{'s' * (count > 1)}",
            f"{sum(seconds.values()):.0f} s",
            "",
            f"{stats.tokens_encoded / 1e6:.0f} million tokens encoded; "
            f"`gpu` stages {on_cards:.1f} s, "
            f"upload and `merge` {seconds['upload'] + seconds['merge']:.1f} s; "
            f"{moved / len(texts) / 1e3:.0f} kB and "
            f"{traffic['total_commands_processed'] / len(texts):.2f} commands a response; "
            f"Redis busy {traffic['used_cpu_sys'] + traffic['used_cpu_user']:.1f} s, "
            f"{traffic['used_memory_peak'] / 1e9:.1f} GB",
        )


def _simulate(texts: list[str], count: int) -> tuple[Stats, dict]:
    with Processes() as processes, Fleet(processes.url) as fleet:
        processes.start_redis()
        variables = environment(redis=processes.url, held_size="12GB") | {"PYTHONPATH": str(ROOT)}
        processes.start(worker_command("cpu", None, "warning", "cpu"), env=variables)
        nodes = min(count, _NODES)
        for node in range(nodes):
            command = worker_command("gpu", count // nodes, "warning", f"gpu{node}")
            command[command.index("--app=scaudit_fleet.workers")] = f"--app={__package__}.stand_in"
            processes.start(command, env=variables)
        until(lambda: processes.models_loaded() == nodes)
        return fleet.submit(texts).summary().stats, processes.redis.info()
