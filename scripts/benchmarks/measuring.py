"""Clocks, memory and data for the benchmarks."""

import gzip
import json
import platform
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from scaudit_fleet.cores import usable_cores

Row = tuple[str, str, str, str]
Rows = Iterator[Row]


def hardware() -> str:
    with suppress(OSError, TypeError):
        info = Path("/proc/cpuinfo").read_text()
        fields = ("model name", "cpu family", "model")
        name, family, model = (re.search(rf"^{each}\s*: (.*)", info, re.M)[1] for each in fields)
        bf16 = "with" if "avx512_bf16" in info else "without"
        return f"{usable_cores()} cores of {name} (family {family}, model {model}), {bf16} bf16"
    return f"{usable_cores()} cores of {platform.machine()}"


def load(data: Path, name: str) -> list[dict[str, Any]]:
    with gzip.open(data / f"{name}.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def take_turns(*contenders: Callable[[], Any], turns: int = 3) -> tuple[list[float], list[Any]]:
    """Median seconds and last answer of each. Alternating spreads the machine's noise evenly."""
    seconds: list[list[float]] = [[] for _ in contenders]
    answers = [None] * len(contenders)
    for _ in range(turns):
        for index, contender in enumerate(contenders):
            started = time.perf_counter()
            answers[index] = contender()
            seconds[index].append(time.perf_counter() - started)
    return [statistics.median(each) for each in seconds], answers


def run_watched(command: list[str], **options: Any) -> int:
    """Run a command, and return the peak resident bytes of the largest process under it."""
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, *(member.memory_info().rss for member in family))
        with suppress(psutil.TimeoutExpired):
            if process.wait(0.25):
                raise RuntimeError(f"{command} failed")
    return peak
