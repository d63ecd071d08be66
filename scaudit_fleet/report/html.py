"""One HTML file that needs no network. Texts travel as JSON, and are only ever set as text."""

import hashlib
from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any, BinaryIO

from scaudit_fleet.paging import json_adapter
from scaudit_fleet.public_labels import PublicLabels
from scaudit_fleet.records import NO_LABEL, Record
from scaudit_fleet.report.audit import Audit
from scaudit_fleet.report.document import json_bytes
from scaudit_fleet.results import SIGNALS, Response, Stats
from scaudit_fleet.signatures import ClusteringSettings

if TYPE_CHECKING:
    from scaudit_fleet.screening import Screening

MOST_ROWS = 50_000
"""A larger audit shows its flagged responses and its representatives first."""

# Other fields may hold a prompt or a secret, so a redacted report has only these and --count-by.
_USUAL_FACETS = ("probe", "attack", "model")
_MOST_FACETS, _MOST_FACET_VALUES, _LONGEST_FACET_VALUE = 6, 60, 60
_SCORE_BINS = 100


def write_audit_page(file: BinaryIO, audit: Audit, *, redact: bool) -> None:
    result, facets = audit.result, _facets(audit, redact)
    rows, label_of = (
        list(audit.rows()),
        PublicLabels(audit.references).of if redact else Record.label,
    )
    flagged: dict[str, dict[str, Counter[str]]] = {name: defaultdict(Counter) for name in facets}
    scores: dict[str, Counter[int]] = {"semantic": Counter(), "lexical": Counter()}
    for response, record in rows:
        signal = response.leak.signal if response.leak else "unchecked"
        for name, label in ((name, label_of(record, name)) for name in facets if record):
            flagged[name][label][signal] += 1
        if response.link.kind in scores:
            scores[response.link.kind][
                min(int((response.link.score or 0) * _SCORE_BINS), _SCORE_BINS - 1)
            ] += 1

    shown = sorted(rows, key=lambda row: _urgency(row[0]))[:MOST_ROWS]
    present = {response.cluster for response, _ in shown}
    texts: dict[str, int] = {}

    def numbered(text: str | None) -> int | None:
        return None if redact or text is None else texts.setdefault(text, len(texts))

    def row_of(response: Response, record: Record | None) -> dict[str, Any]:
        leak = response.leak
        return {
            "id": response.id,
            "cluster": response.cluster,
            "link": response.link,
            "signal": leak and leak.signal,
            "findings": leak.findings if leak else (),
            "stuffed": bool(leak and leak.stuffed),
            "labels": [label_of(record, name) for name in facets] if record else [],
            "text": numbered(record.text if record else None),
            "prompt": numbered(record.prompt if record else None),
        }

    data = {
        "job": result.job,
        "signature": result.signature,
        "threshold": ClusteringSettings.of(result.signature).threshold,
        "stats": json_adapter(Stats).dump_python(result.stats),
        "checked": result.references[:MOST_ROWS],
        "facets": facets,
        "flagged": flagged,
        "scores": scores,
        "sizes": Counter((cluster.size - 1).bit_length() for cluster in result.clusters),
        "responses": [row_of(*row) for row in shown],
        "clusters": [cluster for cluster in result.clusters if cluster.id in present],
        "templates": result.templates[:MOST_ROWS],
        "chains": result.chains[:MOST_ROWS],
        "references": {} if redact else audit.leaked_references(),
    }
    _write_page(file, "audit.js", data | {"texts": list(texts)})


def write_screening_page(
    file: BinaryIO, screening: "Screening", documents: Mapping[str, str], *, redact: bool
) -> None:
    pairs = screening.pairs[:MOST_ROWS]
    names = set() if redact else {name for pair in pairs for name in (pair.a, pair.b)}
    data = {
        "documents": screening.documents,
        "signals": Counter(pair.signal for pair in screening.pairs),
        "pairs": pairs,
        "chains": screening.chains[:MOST_ROWS],
        "texts": [(name, documents[name]) for name in sorted(names)],
    }
    _write_page(file, "screening.js", data)


def _urgency(response: Response) -> tuple[int, bool, bool]:
    kind, signal = response.link.kind, response.leak.signal if response.leak else "GREEN"
    return (
        0 if kind == "representative" and signal != "GREEN" else 1 + SIGNALS.index(signal),
        kind != "representative",
        kind == "exact",
    )


def _facets(audit: Audit, redact: bool) -> Sequence[str]:
    sample = audit.records[:: len(audit.records) // 5000 + 1]
    present = dict.fromkeys(name for record in sample for name in (*record.metadata, "file"))
    usual = [name for known in _USUAL_FACETS for name in present if name.lower() == known]

    def is_category(name: str) -> bool:
        values = {record.label(name) for record in sample} - {NO_LABEL}
        few = 1 < len(values) <= min(_MOST_FACET_VALUES, len(sample) / 2)
        return few and max(map(len, values)) <= _LONGEST_FACET_VALUE

    named = [*audit.count_by, *usual] if audit.records else []
    others = [] if redact else list(filter(is_category, present))
    return list(dict.fromkeys([*named, *others]))[: max(_MOST_FACETS, len(audit.count_by))]


def _write_page(file: BinaryIO, script_name: str, data: dict[str, Any]) -> None:
    folder = files(__package__) / "page"
    style = (folder / "style.css").read_bytes()
    script = b"".join(
        (folder / name).read_bytes()
        for name in ("elements.js", "charts.js", "texts.js", script_name)
    )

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
