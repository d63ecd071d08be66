"""Whole jobs, from process start to exit."""

import sys
from pathlib import Path

from scaudit_fleet import Fleet
from scaudit_fleet.profiles import DEFAULT_MODEL
from scripts.benchmarks.measuring import Rows, load, run_watched, take_turns
from tests.direct import run_in_process


def cold_job(data: Path, name: str, model: str = DEFAULT_MODEL) -> Rows:
    source = str(data / f"{name}.jsonl.gz")
    peer = [str(Path(__file__).with_name("peer_job.py")), source, model]
    (ours, theirs), peaks = take_turns(
        lambda: run_watched(
            [sys.executable, "-m", "scaudit_fleet", "run", source, "--json", "--model", model]
        ),
        lambda: run_watched([sys.executable, *peer]),
        turns=1,
    )
    yield (
        f"Cold job, {name}",
        f"{ours:.0f} s, {peaks[0] / 1e9:.2f} GB",
        f"sentence-transformers: {theirs:.0f} s, {peaks[1] / 1e9:.2f} GB",
        f"{theirs / ours:.1f}x",
    )


def cold_job_2k(data: Path) -> Rows:
    return cold_job(data, "responses_2k")


def cold_job_20k(data: Path) -> Rows:
    return cold_job(data, "responses_20k")


def overhead_of_the_fleet(data: Path) -> Rows:
    rows = load(data, "responses_20k")
    run_in_process(["Load", "the model."])
    with Fleet.local() as fleet:
        fleet.submit(["Load", "the model."]).wait()
        (ours, direct), (queued, called) = take_turns(
            lambda: fleet.submit(rows).result(), lambda: run_in_process(rows), turns=1
        )
    print(f"Seconds by stage: {queued.stats.seconds} and {called.stats.seconds}", file=sys.stderr)
    if queued.clusters != called.clusters:
        raise RuntimeError("The fleet's clusters are not those of the stages called directly")
    yield (
        "responses_20k on a running fleet",
        f"{ours:.0f} s",
        f"the stages in one process, with no Celery or Redis: {direct:.0f} s",
        f"{ours / direct - 1:+.0%}",
    )
