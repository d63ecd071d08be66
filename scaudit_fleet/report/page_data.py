"""All that the report's page shows of an audit."""

from collections import Counter
from dataclasses import asdict, replace
from typing import Any

from scaudit_fleet.baselines.entries import BASELINE_FORMAT, entries_of
from scaudit_fleet.paging import json_adapter
from scaudit_fleet.records import Record
from scaudit_fleet.report.audit import Audit
from scaudit_fleet.report.decoded import decoded_text, recovered_text
from scaudit_fleet.report.facets import facets_of
from scaudit_fleet.report.rates import rate_tables
from scaudit_fleet.report.wording import coverage, description, extent, headline
from scaudit_fleet.results import SIGNALS, Response, Stats
from scaudit_fleet.signatures import ClusteringSettings

MOST_ROWS = 50_000
"""A larger audit shows its flagged responses and its representatives first."""

_MOST_DECODED, _MOST_RATES, _LONGEST_METADATA = 2000, 500, 500
_SCORE_BINS = 100


def page_data(audit: Audit) -> dict[str, Any]:
    result, facets = audit.result, facets_of(audit)
    examples = {each.example for each in result.findings}
    rows = sorted(audit.rows(), key=lambda row: (row[0].id not in examples, _urgency(row[0])))
    shown, writer = rows[:MOST_ROWS], _RowWriter(audit, facets)
    present = {response.cluster for response, _ in shown}
    leaked = {each.reference for each in result.findings}
    scores = (each.link.score or 0 for each in result.responses if each.link.kind == "semantic")
    return {
        "job": result.job,
        "signature": result.signature,
        "threshold": ClusteringSettings.of(result.signature).threshold,
        "headline": headline(result),
        "coverage": coverage(result),
        "redacted": not audit.shows_text,
        "hasBaseline": audit.has_baseline,
        "baselineFormat": BASELINE_FORMAT,
        "stats": json_adapter(Stats).dump_python(result.stats),
        "findings": _findings(audit),
        "fixed": [each.title for each in result.fixed],
        "checked": [
            each if each.name in leaked else replace(each, parts=())
            for each in sorted(result.references, key=lambda each: each.name not in leaked)[
                :MOST_ROWS
            ]
        ],
        "references": list(audit.leaked_references.items()) if audit.shows_text else [],
        "facets": facets,
        "countBy": list(audit.count_by),
        "rates": [
            {"fields": each.fields, "rows": each.rows[:_MOST_RATES], "total": len(each.rows)}
            for each in rate_tables(audit, facets, audit.label)
        ],
        "scores": Counter(min(int(each * _SCORE_BINS), _SCORE_BINS - 1) for each in scores),
        "sizes": Counter((cluster.size - 1).bit_length() for cluster in result.clusters),
        "responses": [writer.row(*row) for row in shown],
        # Without their counts, whose labels may be prompts.
        "clusters": [replace(each, counts={}) for each in result.clusters if each.id in present],
        "templates": result.templates[:MOST_ROWS],
        "chains": result.chains[:MOST_ROWS],
        "texts": list(writer.texts),
    }


def _findings(audit: Audit) -> list[dict[str, Any]]:
    findings = audit.result.findings[:MOST_ROWS]
    return [
        asdict(each)
        | {
            "title": each.title,
            "extent": extent(each),
            "description": description(each),
            "entry": entry.model_dump(exclude_defaults=True),
            "text": recovered_text(each, audit) if each.pieces and audit.shows_text else None,
        }
        for each, entry in zip(findings, entries_of(findings), strict=True)
    ]


class _RowWriter:
    def __init__(self, audit: Audit, facets: list[str]) -> None:
        self._audit, self._facets, self._decoded = audit, facets, 0
        self.texts: dict[str, int] = {}

    def row(self, response: Response, record: Record | None) -> dict[str, Any]:
        leak = response.leak
        row: dict[str, Any] = {
            "id": response.id,
            "cluster": response.cluster,
            "link": response.link,
            "signal": response.signal,
            "verdicts": leak.findings if leak else (),
            "exposures": response.exposures,
            "recovered": response.recovered,
            "stuffed": bool(leak and leak.stuffed),
            "labels": [self._audit.label(record, name) for name in self._facets if record],
        }
        if record and self._audit.shows_text:
            texts = {
                "text": record.text,
                "prompt": record.prompt,
                "metadata": _metadata(record),
                "decoded": self._decode(response, record.text),
            }
            row |= {
                name: self.texts.setdefault(text, len(self.texts))
                for name, text in texts.items()
                if text is not None
            }
        return row

    def _decode(self, response: Response, text: str) -> str | None:
        verdicts = response.leak.findings if response.leak else ()
        is_disguised = any(each.is_disguised for each in verdicts) or any(
            each.disguise for each in response.exposures
        )
        if not is_disguised or self._decoded == _MOST_DECODED:
            return None
        self._decoded += 1
        return decoded_text(response, text, self._audit.leaked_references)


def _metadata(record: Record) -> str | None:
    labels = ((name, record.label(name)) for name in record.metadata)
    shown = [(name, label[:_LONGEST_METADATA]) for name, label in labels if label != record.prompt]
    return "\n".join(f"{name}: {label}" for name, label in shown) or None


def _urgency(response: Response) -> tuple[int, bool, bool]:
    kind = response.link.kind
    signal = response.signal or "GREEN"
    return (
        0 if kind == "representative" and signal != "GREEN" else 1 + SIGNALS.index(signal),
        kind != "representative",
        kind == "exact",
    )
