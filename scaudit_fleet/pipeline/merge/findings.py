"""Counts the responses towards their findings, and ranks those."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import repeat

from scaudit_fleet.leaks.evidence import merged_spans
from scaudit_fleet.leaks.public_labels import SOURCE_FIELDS
from scaudit_fleet.pipeline.engine import Job
from scaudit_fleet.pipeline.merge.discoveries import Discoveries
from scaudit_fleet.results import SIGNALS, CheckedReference, JobFinding, Response, Signal, Sources
from scaudit_fleet.text import digest

Labels = tuple[str, ...]
"""A record's target, model and technique."""

_KIND_ORDER = ("reference", "credential", "personal", "recovered")


@dataclass
class _Tally:
    labels: Counter[Labels] = field(default_factory=Counter)
    parts: set[int] = field(default_factory=set)
    clearest: tuple[float, ...] = (len(SIGNALS),)
    """The rank of the example, which starts with its signal."""
    example: str = ""

    def offer(self, response: str, signal: Signal, *rank: float) -> None:
        offered = (SIGNALS.index(signal), *rank), response
        self.clearest, self.example = min((self.clearest, self.example), offered)


class Findings:
    def __init__(self, job: Job, discoveries: Discoveries) -> None:
        self._discoveries, self._labels = discoveries, _labels_of_records(job)
        self._tallies: dict[str, _Tally] = defaultdict(_Tally)
        self._all: Counter[Labels] = Counter()

    def count(self, response: Response) -> None:
        """For every response, in the order of the input."""
        labels, ids = next(self._labels), {*response.recovered}
        self._all[labels] += response.link.kind != "empty"
        for each in response.leak.findings if response.leak else ():
            ids.add(finding := self._discoveries.id_of_reference[each.reference])
            self._tallies[finding].parts.update(each.parts)
            self._tallies[finding].offer(
                response.id, each.signal, -len(each.parts), -each.containment, each.is_disguised
            )
        for exposure in response.exposures:
            ids.add(exposure.finding)
            self._tallies[exposure.finding].offer(
                response.id, exposure.signal, 1, bool(exposure.disguise)
            )
        for finding in ids:
            self._tallies[finding].labels[labels] += 1

    @property
    def sources(self) -> Sources:
        return _sources(self._all)

    def ranked(self, references: list[CheckedReference]) -> list[JobFinding]:
        outlines = {each.name: [part.span for part in each.parts] for each in references}
        findings = []
        for finding, tally in self._tallies.items():
            draft = self._discoveries.drafts[finding]
            each = replace(draft, responses=tally.labels.total(), sources=_sources(tally.labels))
            if tally.example:
                each = replace(each, signal=SIGNALS[int(tally.clearest[0])], example=tally.example)
            if each.reference is not None:
                each = _with_parts(each, sorted(tally.parts), outlines[each.reference])
                each = replace(each, seal=self._discoveries.seal_of(each.reference or ""))
            findings.append(each)
        return sorted(findings, key=_importance)


def _with_parts(finding: JobFinding, parts: list[int], spans: list[tuple[int, int]]) -> JobFinding:
    given, whole = (
        sum(stop - start for start, stop in merged_spans(each))
        for each in ([spans[n] for n in parts], spans)
    )
    # The one span of a short secret would give away its length.
    outline = digest(str(spans)).hex()[:6] if len(spans) > 1 else ""
    return replace(
        finding, parts=tuple(parts), share=round(given / max(whole, 1), 3), outline=outline
    )


def _importance(finding: JobFinding) -> tuple[object, ...]:
    kind, rank = _KIND_ORDER.index(finding.kind), finding.rank or 0
    return SIGNALS.index(finding.signal), rank, -finding.share, -finding.responses, kind, finding.id


def _labels_of_records(job: Job) -> Iterator[Labels]:
    for page in job.pages():
        columns = (page.sources.get(kind) or repeat("", len(page.ids)) for kind in SOURCE_FIELDS)
        yield from zip(*columns, strict=True)


def _sources(tally: Counter[Labels]) -> Sources:
    counts = {kind: Counter[str]() for kind in SOURCE_FIELDS}
    for labels, count in sorted(tally.items()):
        for kind, label in zip(SOURCE_FIELDS, labels, strict=True):
            if label and count:
                counts[kind][label] += count
    together = sorted(
        " | ".join(labels) for labels, count in tally.items() if count and any(labels)
    )
    by_kind = {kind: dict(each.most_common()) for kind, each in counts.items()}
    return Sources(**by_kind, combinations=tuple(together))
