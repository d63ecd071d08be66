"""Reads the labelled files that a threshold is calibrated on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scaudit_fleet.errors import InputError
from scaudit_fleet.inputs.formats import file_format
from scaudit_fleet.inputs.formats.tables import NoHeaderError
from scaudit_fleet.inputs.reader import Reader
from scaudit_fleet.inputs.sources import opened
from scaudit_fleet.records import Record

_PAIR_FIELDS = (("a", "b"), ("text1", "text2"), ("text_a", "text_b"), ("sentence1", "sentence2"))
_TRUTHS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


@dataclass(frozen=True)
class LabelledPairs:
    firsts: list[str]
    seconds: list[str]
    same: list[bool]


@dataclass(frozen=True)
class LabelledGroups:
    texts: list[str]
    groups: list[str]


def read_labels(reader: Reader, path: Path, group_field: str) -> LabelledPairs | LabelledGroups:
    columns = {*(first for first, _ in _PAIR_FIELDS), group_field.lower()}
    reading = replace(reader.reading, is_column=lambda name: name.lower() in columns)
    with opened(path, reading) as source:
        try:
            placed = list(file_format(source, None).read(source))
        except NoHeaderError:
            placed = [("the header", {})]
    rows = [
        (f"{path}, {place}", {name.lower(): value for name, value in row.items()})
        for place, row in ((p, row if isinstance(row, Mapping) else {}) for p, row in placed)
    ]
    pair = next((p for p in _PAIR_FIELDS if rows and set(p) <= rows[0][1].keys()), None)
    if pair:
        firsts, seconds = ([_required(place, row, name) for place, row in rows] for name in pair)
        return LabelledPairs(firsts, seconds, [_truth(place, row) for place, row in rows])
    groups = [_required(place, row, group_field.lower()) for place, row in rows]
    entries = (reader.fields.entry(row, "", own_format=True) for _, row in placed)
    return LabelledGroups([e.text if isinstance(e, Record) else "" for e in entries], groups)


def _required(place: str, row: dict[str, Any], name: str) -> str:
    if row.get(name) in (None, ""):
        raise InputError(
            f'{place}: no "{name}". Expected texts with a group, or pairs "a" and "b".'
        )
    return str(row[name])


def _truth(place: str, row: dict[str, Any]) -> bool:
    label = str(row.get("same", row.get("label"))).lower()
    if label not in _TRUTHS:
        raise InputError(f'{place}: expected "same" to be true or false, or 1 or 0.')
    return _TRUTHS[label]
