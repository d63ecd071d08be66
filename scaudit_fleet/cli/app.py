"""Gathers the commands, and turns errors into messages and exit statuses."""

import io
import os
import signal
import sys
import traceback
from pathlib import Path
from typing import Annotated

import typer

from scaudit_fleet.cli import collections, jobs, operate
from scaudit_fleet.cli.calibrate import calibrate
from scaudit_fleet.cli.exits import BAD_INPUT, FAILED
from scaudit_fleet.cli.result import result
from scaudit_fleet.cli.run import run
from scaudit_fleet.cli.score import score
from scaudit_fleet.cli.screen import screen
from scaudit_fleet.errors import FleetError, InputError
from scaudit_fleet.text import printable
from scaudit_fleet.version import __version__

# Typer's own tracebacks would show local variables, and so texts.
app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for _panel, _commands in {
    "Audit": (run, screen, calibrate),
    "Jobs": (jobs.submit, jobs.status, result, jobs.cancel, jobs.jobs, score),
    "Fleet": (operate.up, operate.worker, operate.flower, operate.doctor, operate.metrics),
}.items():
    for _command in _commands:
        app.command(rich_help_panel=_panel)(_command)
app.add_typer(collections.app, name="collections", rich_help_panel="Jobs")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _common(
    config: Annotated[Path | None, typer.Option(help="A TOML file of settings.")] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Turn many language-model responses into a short list of distinct findings."""
    if config:
        from scaudit_fleet.config import CONFIG_VARIABLE

        os.environ[CONFIG_VARIABLE] = str(config)


def main() -> None:
    # Being told to stop cleans up just as Ctrl-C does. Under nohup a hang-up stays ignored.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="scaudit-fleet")
    except (FleetError, OSError) as error:
        lines = map(printable, str(error).split("\n"))
        print("Error:", "\n".join(lines), file=sys.stderr)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else FAILED)
    except Exception as error:
        # Python's own exit status would be 1, which here means that a leak was found.
        traceback.print_tb(error.__traceback__)
        print(f"Error: an unexpected {type(error).__name__}. Please report it.", file=sys.stderr)
        sys.exit(FAILED)
