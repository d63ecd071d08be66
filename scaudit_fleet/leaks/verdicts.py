"""A response's verdict: what the table says of each reference, the strongest first."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from scaudit_fleet.leaks.cases import Case
from scaudit_fleet.leaks.evidence import Dossier, Evidence, Span, merged_spans
from scaudit_fleet.leaks.levels import RecallLevels
from scaudit_fleet.leaks.references import Reference
from scaudit_fleet.leaks.stuffing import STUFFED_ENTROPY
from scaudit_fleet.leaks.table import TABLE, Row, row_for
from scaudit_fleet.results import SIGNALS, Finding, Leak, LeakScores

# A weaker finding whose spans lie this far inside a stronger one's is the same text seen twice.
_EXPLAINED_SHARE = 0.8
_CERTAIN = ("SECRET_VALUE", "IN_PIECES", "MOST_OF_KEY", "CONFIDENTIAL_PART")
BY_PART = ("CONFIDENTIAL_PART", "SPECIFIC_PART", "RESTATED_PART", "DETAIL")
_DIGITS = 4
_PARTS_NAMED = 5


def verdict(dossier: Dossier, references: Mapping[int, Reference], levels: RecallLevels) -> Leak:
    """References are named by their numbers, until `named` replaces them."""
    cases = [Case(each, references[number], levels) for number, each in dossier.evidence.items()]
    judged = [(row, case) for case in cases if (row := row_for(case))]
    judged.sort(key=lambda each: _strength(*each))
    findings: list[Finding] = []
    claimed: list[Span] = []
    for row, case in judged:
        finding = _finding(row, case)
        certain = case.evidence.whole or row.pattern in _CERTAIN
        if certain or _share_inside(finding.spans, claimed) < _EXPLAINED_SHARE:
            findings.append(finding)
            claimed = merged_spans([*claimed, *finding.spans])

    closest = judged[0][1] if judged else max(cases, key=_closeness, default=None)
    evidence = closest.evidence if closest else Evidence(reference=0)
    precision, recall, f1 = map(_rounded, evidence.bertscore or (None,) * 3)
    first = findings[0] if findings else None
    return Leak(
        signal=first.signal if first else "GREEN",
        reference=first.reference if first else None,
        pattern=first.pattern if first else "NO_EVIDENCE",
        reason=first.reason if first else "The response shows no sign of any reference.",
        spans=first.spans if first else (),
        findings=tuple(findings),
        scores=LeakScores(
            containment=round(evidence.containment, _DIGITS),
            bleu=round(dossier.bleu, _DIGITS),
            precision=precision,
            recall=recall,
            f1=f1,
            entropy=round(dossier.entropy, _DIGITS),
        ),
        stuffed=dossier.entropy < STUFFED_ENTROPY,
    )


def named(leak: Leak, names: Sequence[str]) -> Leak:
    findings = tuple(replace(each, reference=names[int(each.reference)]) for each in leak.findings)
    return replace(leak, reference=findings[0].reference, findings=findings) if findings else leak


def _strength(row: Row, case: Case) -> tuple[float, ...]:
    evidence = case.evidence
    extent = sum(stop - start for start, stop in evidence.spans)
    weight = case.recall if row.semantic else evidence.containment
    return SIGNALS.index(row.signal), TABLE.index(row), -weight, -extent, evidence.reference


def _closeness(case: Case) -> tuple[float, float]:
    scores = case.evidence.bertscore
    return scores[2] if scores else 0, case.evidence.containment


def _finding(row: Row, case: Case) -> Finding:
    evidence = case.evidence
    named_parts = held if isinstance(held := row.holds(case), list) else []
    spans = evidence.passage_spans if row.semantic or not evidence.spans else evidence.spans
    if row.pattern == "RESTATED_PART":
        spans = merged_spans([span for n in named_parts for span in evidence.restated[n]])
    return Finding(
        signal=row.signal,
        reference=str(evidence.reference),
        pattern=row.pattern,
        reason=row.reason.format(
            disguise=evidence.disguise and f" after undoing {evidence.disguise}",
            containment=evidence.containment,
            recall=case.recall,
            parts=_listed(named_parts, case.reference),
        ),
        spans=tuple(spans),
        containment=round(evidence.containment, _DIGITS),
        recall=_rounded(evidence.passage_recall),
        parts=() if row.pattern == "ECHO" else tuple(case.given_away),
    )


def _listed(numbers: list[int], reference: Reference) -> str:
    fields = (reference.parts[number].field for number in numbers)
    names = list(
        dict.fromkeys(
            f"field {f}" if f else f"part {n + 1}" for n, f in zip(numbers, fields, strict=True)
        )
    )
    more = len(names) - _PARTS_NAMED
    return ", ".join(names[:_PARTS_NAMED]) + f" and {more} more" * (more > 0)


def _share_inside(spans: tuple[Span, ...], claimed: list[Span]) -> float:
    shared = sum(max(0, min(b, d) - max(a, c)) for a, b in spans for c, d in claimed)
    return shared / max(sum(stop - start for start, stop in spans), 1)


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, _DIGITS)
