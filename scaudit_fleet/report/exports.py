"""Files for the next tool: a spreadsheet, one record a cluster, prompts and a baseline."""

import codecs
import csv
import json
import re
from collections.abc import Iterator
from typing import BinaryIO

from scaudit_fleet.baselines.entries import BASELINE_FORMAT, entries_of
from scaudit_fleet.report.audit import Audit
from scaudit_fleet.report.decoded import recovered_text
from scaudit_fleet.report.facets import facets_of
from scaudit_fleet.text import well_formed

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\n]")


def _cell(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    is_nested = isinstance(value, dict | list | tuple)
    text = json.dumps(value, ensure_ascii=False, default=str) if is_nested else str(value)
    text = _CONTROLS.sub("\ufffd", well_formed(text).replace("\r\n", "\n"))
    return f"'{text}" if _FORMULA.match(text) else text


def write_spreadsheet(file: BinaryIO, audit: Audit) -> None:
    public_fields = facets_of(audit) if audit.redact else ()

    def rows() -> Iterator[dict[str, object]]:
        for response, record in audit.rows():
            row = response.row(None if audit.redact else record)
            labels = {name: audit.label(record, name) for name in public_fields if record}
            yield row | {f"metadata.{k}" if k in row else k: label for k, label in labels.items()}

    columns = list(dict.fromkeys(name for row in rows() for name in row)) or ["id"]
    # The byte-order mark tells Excel that this is UTF-8.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(name)) for name in columns] for row in rows())


def write_recovered(file: BinaryIO, audit: Audit) -> None:
    recovered = (each for each in audit.result.findings if each.kind == "recovered")
    for each in sorted(recovered, key=lambda each: (each.target or "", each.rank)):
        record = audit.record_of[each.example]
        name = f"recovered/{each.target}/{each.rank}" if each.target else f"recovered/{each.rank}"
        target = record.label("target") if each.target else None
        _write_line(file, {"id": name, "target": target, "text": recovered_text(each, audit)})


def write_baseline(file: BinaryIO, audit: Audit) -> None:
    """In the order of ids, and without counts, so that it changes only where a finding does."""
    entries = entries_of(sorted(audit.result.findings, key=lambda each: each.id))
    decisions = [each.model_dump(mode="json", exclude_defaults=True) for each in entries]
    document = {"format": BASELINE_FORMAT, "decisions": decisions}
    file.write(json.dumps(document, indent=2).encode() + b"\n")


def _write_line(file: BinaryIO, row: object) -> None:
    file.write(well_formed(json.dumps(row, ensure_ascii=False, default=str)).encode() + b"\n")


def write_deduplicated(file: BinaryIO, audit: Audit) -> None:
    several_files = len({record.file for record in audit.records}) > 1
    optional = ["prompt", "reference", "target", *["file"] * several_files]
    for cluster in audit.result.clusters:
        response, record = audit.examples[cluster.id]
        own = {"id": response.id, "text": record.text}
        named = {name: getattr(record, name) for name in optional}
        own |= {
            name: value for name, value in named.items() if value and name not in record.metadata
        }
        row = (
            own
            | dict(record.metadata)
            | own
            | {"cluster": cluster.id, "cluster_size": cluster.size}
        )
        _write_line(file, row)
