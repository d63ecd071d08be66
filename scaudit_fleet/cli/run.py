"""`scaudit-fleet run`: from files to a result."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from scaudit_fleet.cli import options
from scaudit_fleet.cli.progress import progress_display
from scaudit_fleet.client import Fleet
from scaudit_fleet.config import Settings, load_settings
from scaudit_fleet.errors import FleetError
from scaudit_fleet.inputs import read_records
from scaudit_fleet.model_files import download_model
from scaudit_fleet.profiles import threshold_for
from scaudit_fleet.report import files
from scaudit_fleet.report.document import write_document
from scaudit_fleet.report.terminal import print_summary


def run(
    inputs: Annotated[list[Path], typer.Argument(help="JSON Lines files, plain or gzipped.")],
    redis: options.RedisUrl = None,
    model: options.Model = None,
    threshold: options.Threshold = None,
    device: options.Device = None,
    out: options.Out = None,
    as_json: options.Json = False,
    json_file: options.JsonFile = None,
    timeout: options.Timeout = None,
) -> None:
    """Cluster responses. Without --redis, a private Redis and workers run for this job alone."""
    started = time.monotonic()
    settings = load_settings(redis=redis, model=model, threshold=threshold, device=device)
    threshold_for(settings.worker_model, settings.layer, settings.threshold)
    records = list(read_records(inputs))
    for path in [*(files.output_files(out) if out else []), *([json_file] if json_file else [])]:
        files.check_writable(path, inputs)

    with _open_fleet(settings) as fleet:
        job = fleet.submit(records)
        try:
            with progress_display() as watcher:
                job.wait(timeout, watcher)
        except BaseException:
            with suppress(FleetError):
                job.cancel()
            raise
        result = job.result()

    if out:
        files.write_folder(out, result, records)
    if json_file:
        with files.private_file(json_file) as file:
            write_document(result, file)
    if as_json:
        write_document(result, sys.stdout.buffer)
    else:
        representatives = files.representative_records(result, records)
        print_summary(Console(highlight=False), result, representatives, time.monotonic() - started)
    if out:
        print("Wrote", ", ".join(map(str, files.output_files(out))), file=sys.stderr)


def _open_fleet(settings: Settings) -> Fleet:
    if settings.redis:
        return Fleet(**settings.model_dump())
    download_model(settings.worker_model)  # Here, where its progress can be seen.
    return Fleet.local(**settings.model_dump())
