"""The files that `--baseline` reads: an earlier result, or a file of decisions."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, PositiveInt, ValidationError, model_validator

from scaudit_fleet.errors import InputError
from scaudit_fleet.paging import json_adapter
from scaudit_fleet.results import Decision, FindingKind, JobFinding, Signal, Sources

BASELINE_FORMAT = 1


class Entry(BaseModel, frozen=True, extra="forbid"):
    """What is known of one finding. Parts count from 1, as the report shows them."""

    id: str | None = None
    reference: str | None = None
    """A reference's name will do in place of the id."""
    type: str | None = None
    target: str | None = None
    kind: FindingKind | None = None
    decision: Decision | None = None
    public_parts: tuple[PositiveInt, ...] = ()
    note: str = ""
    signal: Signal | None = None
    """None unless it records how the finding stood."""
    parts: tuple[PositiveInt, ...] = ()
    outline: str = ""
    key: str = ""
    seal: str = ""
    drawn_by: tuple[str, ...] = ()
    """Each combination of a target, a model and a technique."""

    @model_validator(mode="after")
    def _names_a_finding(self) -> Self:
        if not (self.id or self.reference):
            raise ValueError('it needs an "id" or a "reference"')
        return self


@dataclass(frozen=True)
class Baseline:
    entries: list[Entry]
    earlier: dict[str, JobFinding]
    """By id, the findings that the files record."""


def entries_of(findings: Iterable[JobFinding]) -> Iterator[Entry]:
    for each in findings:
        yield Entry(
            id=each.id,
            reference=each.reference,
            type=each.type,
            target=each.target,
            kind=each.kind,
            # A decision on a finding that has since grown must not pass to the grown one.
            decision=None if each.change else each.decision,
            public_parts=tuple(n + 1 for n in each.public_parts),
            note=each.note,
            signal=each.signal,
            parts=tuple(n + 1 for n in each.parts),
            outline=each.outline,
            key=each.key,
            seal=each.seal,
            drawn_by=each.sources.combinations,
        )


def read_baselines(paths: Iterable[Path]) -> Baseline:
    entries: list[Entry] = []
    earlier: dict[str, JobFinding] = {}
    for path in paths:
        own, findings = _read(Path(path))
        entries += own
        earlier |= {each.id: each for each in findings}
    return Baseline(entries, earlier)


def _read(path: Path) -> tuple[list[Entry], list[JobFinding]]:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the baseline {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"The baseline {path} is not JSON: {error}.") from None
    if not isinstance(document, dict) or not {"decisions", "stats"} & document.keys():
        raise InputError(f"{path} is neither a result.json of `run` nor a file of decisions.")
    if document.get("format", BASELINE_FORMAT) != BASELINE_FORMAT:
        raise InputError(f"The baseline {path} is of a later format. Upgrade scaudit-fleet.")
    if "decisions" in document:
        entries = _validated(list[Entry], document["decisions"], path)
        return entries, [
            _as_finding(each) for each in entries if each.id and each.kind and each.signal
        ]
    if "findings" not in document or ("exposed", None) in dict(document["stats"]).items():
        raise InputError(f"{path} is from a release that had no findings. Run its input again.")
    findings = _validated(list[JobFinding], document["findings"], path)
    return list(entries_of(findings)), findings


def _validated(kind: Any, rows: object, path: Path) -> Any:
    try:
        return json_adapter(kind).validate_python(rows)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ", ".join(f"entry {p + 1}" if isinstance(p, int) else p for p in problem["loc"][:2])
        raise InputError(f"The baseline {path}, {place}: {problem['msg']}.") from None


def _as_finding(entry: Entry) -> JobFinding:
    """Such a file keeps no counts."""
    named = entry.model_dump(include={"id", "kind", "signal", "reference", "type", "target", "key"})
    return JobFinding(
        **named, responses=0, example="", sources=Sources(combinations=entry.drawn_by)
    )
