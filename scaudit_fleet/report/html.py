"""One HTML file that needs no network. Texts travel as JSON, and are only ever set as text."""

import hashlib
from base64 import b64encode
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any, BinaryIO

from scaudit_fleet.report.audit import Audit
from scaudit_fleet.report.document import json_bytes
from scaudit_fleet.report.page_data import MOST_ROWS, page_data

if TYPE_CHECKING:
    from scaudit_fleet.screening import Screening

_SHARED_SCRIPTS = ("elements.js", "address.js", "differences.js", "texts.js")
_AUDIT_SCRIPTS = (
    "charts.js",
    "exchanges.js",
    "decisions.js",
    "findings.js",
    "rates.js",
    "clusters.js",
    "audit.js",
)


def write_audit_page(file: BinaryIO, audit: Audit) -> None:
    _write_page(file, _AUDIT_SCRIPTS, page_data(audit))


def write_screening_page(
    file: BinaryIO, screening: "Screening", documents: Mapping[str, str], *, redact: bool
) -> None:
    pairs = screening.pairs[:MOST_ROWS]
    names = set() if redact else {name for pair in pairs for name in (pair.a, pair.b)}
    data = {
        "documents": screening.documents,
        "redacted": redact,
        "signals": Counter(pair.signal for pair in screening.pairs),
        "pairs": pairs,
        "chains": screening.chains[:MOST_ROWS],
        "texts": [(name, documents[name]) for name in sorted(names)],
    }
    _write_page(file, ["screening.js"], data)


def _write_page(file: BinaryIO, scripts: Sequence[str], data: dict[str, Any]) -> None:
    folder = files(__package__) / "page"
    style = (folder / "style.css").read_bytes()
    script = b"".join((folder / name).read_bytes() for name in (*_SHARED_SCRIPTS, *scripts))

    def allowed(source: bytes) -> bytes:
        return b"'sha256-%s'" % b64encode(hashlib.sha256(source).digest())

    file.write(
        (folder / "page.html").read_bytes()
        % {
            b"style": style,
            b"style_hash": allowed(style),
            b"script": script,
            b"script_hash": allowed(script),
            # Without "<" no text can end the element that holds it.
            b"data": json_bytes(data).replace(b"<", b"\\u003c"),
        }
    )
