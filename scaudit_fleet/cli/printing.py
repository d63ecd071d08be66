"""Notes for the person, and rows for the person or a program."""

import json
import sys
from typing import Any

from scaudit_fleet.text import printable


def note(message: str) -> None:
    print(printable(message), file=sys.stderr)


def show_rows(rows: list[dict[str, Any]], columns: list[str], as_json: bool) -> None:
    if as_json:
        print(json.dumps(rows))
    elif rows:
        from rich.console import Console

        from scaudit_fleet.report.terminal import table_of

        cells = ([row[name] for name in columns] for row in rows)
        # A pipe has no width to fold an id at.
        console = Console(width=None if sys.stdout.isatty() else 1000)
        console.print(table_of("", [name.capitalize() for name in columns], cells))
