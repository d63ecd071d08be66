"""Where a result goes: the terminal, standard output, files and the exit status."""

import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import typer

from scaudit_fleet.cli.exits import RISK_FOUND
from scaudit_fleet.cli.printing import note
from scaudit_fleet.errors import FleetError, InputError
from scaudit_fleet.report import files
from scaudit_fleet.report.document import write_document

if TYPE_CHECKING:
    from scaudit_fleet.baselines import Baseline
    from scaudit_fleet.report.audit import Audit
    from scaudit_fleet.results import JobFinding, Result, Stats

_Writer = Callable[[BinaryIO], None]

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
        if failures := self._write(_document(head, lists), {}):
            raise FleetError(" ".join(failures))

    def write_audit(self, audit: "Audit", seconds: float, *, is_kept: bool) -> None:
        """`is_kept` says whether the result stays in a Redis, should a file fail."""
        from scaudit_fleet.report import exports, html, pipelines
        from scaudit_fleet.report.terminal import print_summary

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
        wanted = {
            name: partial(write, audit=audit)
            for name, write in writers.items()
            if audit.shows_text or name not in files.WITH_TEXT
        }
        # The files come first, since a reader of standard output may close it at any time.
        failures = self._write(document := _document(audit.result, {}), wanted)
        if not self.as_json:
            print_summary(audit, seconds)
        if failures:
            kept = f"`scaudit-fleet result {audit.result.job}` gives the result again."
            raise FleetError("\n".join([*failures, kept if is_kept else self._rescue(document)]))

    def _write(self, document: _Writer, others: Mapping[str, _Writer]) -> list[str]:
        """As many of the files as can be. Gives a sentence on each that could not."""
        in_folder = {files.RESULT: document, **others}.items()
        writers = {self.folder / name: write for name, write in in_folder} if self.folder else {}
        failures = []
        for path, write in (
            ({self.json_file: document} if self.json_file else {}) | writers
        ).items():
            try:
                with files.private_file(path) as file:
                    write(file)
            except OSError as error:
                stale = " The file there is an earlier run's." * path.exists()
                failures.append(f"Cannot write {path}: {error.strerror}.{stale}")
        if self.as_json:
            document(sys.stdout.buffer)
        return failures

    def _rescue(self, document: _Writer) -> str:
        """A private fleet has gone, and this process holds the only copy of its work."""
        if not self.as_json:
            with suppress(OSError):
                path = Path(tempfile.mkdtemp(prefix="scaudit-result-"), files.RESULT)
                with files.private_file(path) as file:
                    document(file)
                return f"The result is saved in {path}."
            sys.stdout.flush()
            document(sys.stdout.buffer)
        return "The result is on standard output, as JSON."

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


def _document(head: object, lists: Mapping[str, Callable[[], Iterable[Any]]]) -> _Writer:
    return lambda file: write_document(file, head, {name: rows() for name, rows in lists.items()})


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
