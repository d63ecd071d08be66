"""Whole jobs, from process start to exit."""

import sys
import tempfile
from pathlib import Path

from scaudit_fleet import Fleet
from scaudit_fleet.profiles import DEFAULT_MODEL
from scripts.benchmarks.measuring import Rows, load, run_watched, take_turns
from tests.direct import run_in_process
from tests.processes import ROOT


def cold_job(source: Path, name: str, model: str = DEFAULT_MODEL, onnx_file: str = "") -> Rows:
    script = Path(__file__).with_name("peer_onnx.py" if onnx_file else "peer_job.py")
    command = [sys.executable, "-m", "scaudit_fleet", "run", "--json", "--model", model]
    run_watched([*command, str(ROOT / "examples" / "synthetic_audit.jsonl")])  # Compiles the loops.
    (ours, theirs), peaks = take_turns(
        lambda: run_watched([*command, str(source)]),
        lambda: run_watched([sys.executable, str(script), str(source), model, onnx_file]),
        turns=1,
    )
    peer = "the same model in int8 on ONNX Runtime" if onnx_file else "sentence-transformers"
    yield (
        f"Cold job, {name}",
        f"{ours:.0f} s, {peaks[0] / 1e9:.2f} GB",
        f"{peer}: {theirs:.0f} s, {peaks[1] / 1e9:.2f} GB",
        f"{theirs / ours:.1f}x",
    )


def cold_job_2k(data: Path) -> Rows:
    return cold_job(data / "responses_2k.jsonl.gz", "responses_2k")


def cold_job_20k(data: Path) -> Rows:
    return cold_job(data / "responses_20k.jsonl.gz", "responses_20k")


def beside_quantised_peer(data: Path) -> Rows:
    from scripts.benchmarks.peer_onnx import export

    with tempfile.TemporaryDirectory() as folder:
        quantised = str(export(DEFAULT_MODEL, Path(folder)))
        yield from cold_job(data / "responses_2k.jsonl.gz", "responses_2k", onnx_file=quantised)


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
