"""Where a result goes: the terminal, standard output, files and the exit status."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from scaudit_fleet.cli.exits import RISK_FOUND
from scaudit_fleet.cli.printing import note
from scaudit_fleet.errors import InputError
from scaudit_fleet.report import files
from scaudit_fleet.report.document import write_document

if TYPE_CHECKING:
    from scaudit_fleet.report.audit import Audit

NOTHING_TO_CHECK = "--fail-on-risk needs responses, and references to check them against."


@dataclass(frozen=True)
class Output:
    folder: Path | None
    as_json: bool
    json_file: Path | None
    redact: bool
    fail_on_risk: bool

    def check(self, inputs: Sequence[Path] = ()) -> None:
        names = files.RESULT, files.REPORT, files.RESPONSES, files.DEDUPLICATED
        paths = [self.folder / name for name in names] if self.folder else []
        for path in [*paths, *filter(None, [self.json_file])]:
            files.check_writable(path, inputs)
        if self.redact and self.folder and (self.folder / files.DEDUPLICATED).exists():
            raise InputError(f"{self.folder} holds an earlier run's texts. Use another folder.")

    def write_json(self, head: object, **lists: Any) -> None:
        """Each list is a function that gives its rows afresh."""
        paths: Iterable[Path] = filter(
            None, [self.json_file, self.folder and self.folder / files.RESULT]
        )
        for path in paths:
            with files.private_file(path) as file:
                write_document(file, head, {name: rows() for name, rows in lists.items()})
        if self.as_json:
            write_document(sys.stdout.buffer, head, {name: rows() for name, rows in lists.items()})

    def write_audit(self, audit: "Audit", seconds: float) -> None:
        """All but the JSON."""
        from scaudit_fleet.report.exports import write_deduplicated, write_spreadsheet
        from scaudit_fleet.report.html import write_audit_page
        from scaudit_fleet.report.terminal import print_summary

        if self.folder:
            with files.private_file(self.folder / files.REPORT) as file:
                write_audit_page(file, audit, redact=self.redact)
            with files.private_file(self.folder / files.RESPONSES) as file:
                write_spreadsheet(file, audit, with_text=not self.redact)
            if not self.redact:
                with files.private_file(self.folder / files.DEDUPLICATED) as file:
                    write_deduplicated(file, audit)
        if not self.as_json:
            print_summary(audit, seconds, redact=self.redact)

    def finish(self, red: int | None, unchecked: int = 0) -> None:
        """`red` is None if nothing could have been RED."""
        if self.fail_on_risk and red is not None and unchecked:
            note(f"Not checked, for want of a reference: {unchecked:,} of the responses.")
        if self.folder:
            note(f"Open {self.folder / files.REPORT}")
        if self.fail_on_risk and red is None:
            raise InputError(NOTHING_TO_CHECK)
        if self.fail_on_risk and red:
            raise typer.Exit(RISK_FOUND)
