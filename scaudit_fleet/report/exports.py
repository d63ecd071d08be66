"""The responses for a spreadsheet, and one record a cluster for the next tool."""

import codecs
import csv
import json
import re
from typing import BinaryIO

from scaudit_fleet.report.audit import Audit
from scaudit_fleet.text import well_formed

_COLUMNS = (
    "id",
    "cluster",
    "link",
    "linked_to",
    "score",
    "signal",
    "pattern",
    "reference",
    "reason",
)
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\n]")


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = _CONTROLS.sub("\ufffd", value.replace("\r\n", "\n"))
    return f"'{text}" if _FORMULA.match(text) else text


def write_spreadsheet(file: BinaryIO, audit: Audit, *, with_text: bool) -> None:
    # The byte-order mark tells Excel that this is UTF-8.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([*_COLUMNS, *["text"] * with_text])
    for response, record in audit.rows():
        link, leak = response.link, response.leak
        row = [response.id, response.cluster, link.kind, link.to, link.score]
        row += [leak.signal, leak.pattern, leak.reference, leak.reason] if leak else [None] * 4
        writer.writerow(map(_cell, [*row, record.text] if with_text and record else row))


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
        file.write(well_formed(json.dumps(row, ensure_ascii=False, default=str)).encode() + b"\n")
