"""Whole jobs, from process start to exit."""

import sys
from pathlib import Path

from scaudit_fleet.model_files import download_model
from scaudit_fleet.profiles import DEFAULT_MODEL
from scripts.benchmarks.measuring import Rows, run_watched, take_turns


def cold_job(data: Path, name: str, turns: int, model: str = DEFAULT_MODEL) -> Rows:
    source = str(data / f"{name}.jsonl.gz")
    peer = [
        str(Path(__file__).with_name("peer_job.py")),
        source,
        str(download_model(model)),
    ]
    (ours, theirs), peaks = take_turns(
        lambda: run_watched(
            [sys.executable, "-m", "scaudit_fleet", "run", source, "--json", "--model", model]
        ),
        lambda: run_watched([sys.executable, *peer]),
        turns=turns,
    )
    yield (
        f"Cold job, {name}",
        f"{ours:.0f} s, {peaks[0] / 1e9:.2f} GB",
        f"sentence-transformers: {theirs:.0f} s, {peaks[1] / 1e9:.2f} GB",
        f"{theirs / ours:.1f}x",
    )


def cold_job_2k(data: Path) -> Rows:
    return cold_job(data, "responses_2k", turns=1)
