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
    from scaudit_fleet.baselines import Baseline
    from scaudit_fleet.report.audit import Audit
    from scaudit_fleet.results import JobFinding, Result, Stats

NOTHING_TO_CHECK = "--fail-on-risk needs responses to check, and there are none."


@dataclass(frozen=True)
class Output:
    folder: Path | None
    as_json: bool
    json_file: Path | None
    redact: bool
    fail_on_risk: bool

    def check(self, inputs: Sequence[Path] = (), baselines: Sequence[Path] = ()) -> None:
        # Last night's result may be replaced by tonight's, but a person's decisions may not.
        inputs = [*inputs, *(each for each in baselines if each.name != files.RESULT)]
        paths = [self.folder / name for name in files.ALL] if self.folder else []
        for path in [*paths, *filter(None, [self.json_file])]:
            files.check_writable(path, inputs)
        if self.redact and any(path.name in files.WITH_TEXT and path.exists() for path in paths):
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
        from scaudit_fleet.report import exports, html, pipelines
        from scaudit_fleet.report.terminal import print_summary

        # First, so that it is not lost if a file cannot be written.
        if not self.as_json:
            print_summary(audit, seconds)
        self.write_json(audit.result)
        writers = {
            files.BASELINE: exports.write_baseline,
            files.SARIF: pipelines.write_sarif,
            files.JUNIT: pipelines.write_junit,
            files.MARKDOWN: pipelines.write_markdown,
            files.RECOVERED: exports.write_recovered,
            files.REPORT: html.write_audit_page,
            files.RESPONSES: exports.write_spreadsheet,
            files.DEDUPLICATED: exports.write_deduplicated,
        }
        for name, write in writers.items():
            if self.folder and (audit.shows_text or name not in files.WITH_TEXT):
                with files.private_file(self.folder / name) as file:
                    write(file, audit)

    def finish_job(self, stats: "Stats", findings: "Iterable[JobFinding]") -> None:
        if self.fail_on_risk and stats.unchecked:
            note(f"Not checked against any reference: {stats.unchecked:,} of the responses.")
        # Releases before 0.4.0 stored verdicts and no findings.
        is_older = stats.exposed is None
        risks = stats.red if is_older else sum(each.is_a_new_risk for each in findings)
        self.finish(risks if stats.responses else None)

    def finish(self, risks: int | None) -> None:
        """`risks` is None if nothing could have been RED."""
        if self.folder:
            note(f"Open {self.folder / files.REPORT}")
        if self.fail_on_risk and risks is None:
            raise InputError(NOTHING_TO_CHECK)
        if self.fail_on_risk and risks:
            raise typer.Exit(RISK_FOUND)


def against(result: "Result", baseline: "Baseline | None") -> "Result":
    from scaudit_fleet.baselines import compare

    if baseline is None:
        return result
    if any(each.key not in ("", result.key) for each in baseline.entries):
        note(
            "The baseline was made with another finding key, so its passwords and unnamed secrets "
            "count as new. Set SCAUDIT_FLEET_FINDING_KEY to one value wherever you run."
        )
    return compare(result, baseline)
