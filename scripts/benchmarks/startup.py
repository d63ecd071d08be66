"""What a person waits for: imports, a small command, and the report's first screen."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.benchmarks.measuring import Rows, take_turns
from tests.processes import COMMAND, SMALL_MODEL, environment


def small_waits(data: Path) -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        for name in "ab":
            Path(folder, name).write_text("The night ferry left the harbour an hour late.")
        commands = {
            "Starting Python and importing the client": [
                sys.executable,
                "-c",
                "from scaudit_fleet import Fleet",
            ],
            "`screen --lexical-only` of two documents": [
                *COMMAND,
                "screen",
                folder,
                "--lexical-only",
            ],
        }
        for name, command in commands.items():
            (seconds,), _ = take_turns(lambda command=command: subprocess.check_output(command))
            yield name, f"{seconds:.2f} s", "", ""


def opening_the_report(data: Path) -> Rows:
    from playwright.sync_api import sync_playwright

    # The page's size is what matters, so the model's layers are skipped and little is merged.
    quick = environment(model=SMALL_MODEL, layer=0, threshold=0.99)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        source = str(data / "responses_20k.jsonl.gz")
        subprocess.run(
            [*COMMAND, "run", source, "--out", folder], env=quick, capture_output=True, check=True
        )
        report = Path(folder, "report.html")
        quiet = ["--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=quiet
        ).new_page()
        (seconds,), _ = take_turns(lambda: (page.goto(report.as_uri()), page.inner_text("summary")))
        size = report.stat().st_size / 1e6
    yield (
        f"Opening a report of responses_20k ({size:.0f} MB) in Chromium",
        f"{seconds:.1f} s",
        "",
        "",
    )
