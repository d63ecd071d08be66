"""How much of each reference a response holds, in any of its readings and disguises."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array, run_starts
from scaudit_fleet.leaks.decoding import Reading, readings
from scaudit_fleet.leaks.evidence import Evidence, Span, merged_spans
from scaudit_fleet.leaks.folding import fold
from scaudit_fleet.leaks.pieces import assembled_secrets
from scaudit_fleet.leaks.references import Part, ReferenceIndex
from scaudit_fleet.leaks.runs import ALPHABET, MOST_SPANS, RUN, Overlap, Runs, stretches

# A run that more references share is boilerplate, and leads only to the first few of them.
_MOST_SHARERS = 8
# A needle is looked at closely once an eighth of its runs, or this many, have turned up.
_ENOUGH_RUNS = 12
# Shorter matches happen by chance once shifts or reversal are allowed: "cheer" shifts to "jolly".
_LEAST_DISGUISED, _LEAST_SURE_DISGUISED = 5, 6
# Any table has a 2 beside a 9.
_LEAST_SEPARATED = 3
_TWO_WORDS = re.compile(r"[A-Za-z]+[.,;:!?]?\s+[A-Za-z]+")


@dataclass(frozen=True, kw_only=True)
class _Match:
    """One needle in one reading. Spans count folded codes."""

    row: int
    needle: int
    shift: int
    share: float
    longest: int
    whole: bool
    spans: list[Span]


def lexical_evidence(texts: Sequence[str], index: ReferenceIndex) -> list[dict[int, Evidence]]:
    """For each text, the evidence on each reference of which it holds a trace."""
    owners, all_readings = [], []
    for owner, text in enumerate(texts):
        for reading in readings(text):
            owners.append(owner)
            all_readings.append(reading)
    runs = Runs(fold([reading.text for reading in all_readings]))

    found: list[dict[int, Evidence]] = [{} for _ in texts]
    # In order of row and needle, so that of two equal matches the less disguised one stands.
    for match in sorted(_matches(runs, index), key=lambda each: (each.row, each.needle)):
        reference = index.needles[match.needle].reference
        evidence = found[owners[match.row]].setdefault(reference, Evidence(reference=reference))
        _record(evidence, match, all_readings[match.row], runs, index)
    for text, evidence_of in zip(texts, found, strict=True):
        for reference, spans in assembled_secrets(text, index.secrets):
            evidence = evidence_of.setdefault(reference, Evidence(reference=reference))
            if not evidence.whole:
                evidence.assembled, evidence.spans = True, merged_spans(spans)
    for reference in index.symbolic:
        literal = index.references[reference].text.strip()
        for text, evidence_of in zip(texts, found, strict=True):
            if (start := text.find(literal)) >= 0:
                span = (start, start + len(literal))
                evidence_of[reference] = Evidence(
                    reference=reference, containment=1, whole=True, spans=[span]
                )
    return found


def _matches(runs: Runs, index: ReferenceIndex) -> Iterator[_Match]:
    for length, hashes in runs.hashes():
        if length in index.short:
            yield from _short_matches(runs, hashes, length, index)
    positions, entries = index.long.find(hashes, most=_MOST_SHARERS)
    inside = runs.room[positions] >= RUN
    positions, needles = positions[inside], index.needle_of_run[entries[inside]]
    for row, needle, hits in _by_row_and_needle(runs, positions, needles, index.lengths // 8):
        match = _long_match(runs, hashes, row, needle, positions[hits], index)
        inside_a_word = (
            index.bounded[needle] and match.longest == index.lengths[needle] and not match.whole
        )
        if not inside_a_word:
            yield match


def _by_row_and_needle(
    runs: Runs, positions: Array, needles: Array, enough: Array | None = None
) -> Iterator[tuple[int, int, Array]]:
    rows = runs.folded.rows_at(positions)
    order = np.argsort(rows << 32 | needles, kind="stable")
    starts = run_starts((rows << 32 | needles)[order])
    stops = np.append(starts[1:], len(order))[: len(starts)]
    if enough is not None:
        kept = stops - starts >= np.minimum(enough[needles[order[starts]]], _ENOUGH_RUNS)
        starts, stops = starts[kept], stops[kept]
    for start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
        yield int(rows[order[start]]), int(needles[order[start]]), order[start:stop]


def _short_matches(
    runs: Runs, hashes: Array, length: int, index: ReferenceIndex
) -> Iterator[_Match]:
    edges = runs.folded.word_edges
    starts = np.flatnonzero(edges[:-1] & (runs.room >= length))
    starts = starts[edges[starts + length]]
    of_length, table = index.short[length]
    hits, entries = table.find(hashes[starts])
    positions, needles = starts[hits], of_length[entries]
    anchors = index.runs.anchors(index.runs.folded.offsets[needles], length)
    shifts = (runs.anchors(positions, length) - anchors) % ALPHABET
    if length < _LEAST_DISGUISED:
        plain = (shifts == 0) & ~index.is_reversed[needles]
        positions, needles, shifts = positions[plain], needles[plain], shifts[plain]
    for row, needle, each in _by_row_and_needle(runs, positions, needles):
        shift = int(shifts[each].min())
        places = positions[each][shifts[each] == shift][:MOST_SPANS].tolist()
        spans = [(start, start + length) for start in places]
        yield _Match(
            row=row, needle=needle, shift=shift, share=1, longest=length, whole=True, spans=spans
        )


def _long_match(
    runs: Runs, hashes: Array, row: int, needle: int, seeds: Array, index: ReferenceIndex
) -> _Match:
    own, length = index.runs.folded.part(needle), int(index.lengths[needle])
    wanted = index.run_hashes[own.start : own.stop - RUN + 1]
    text = runs.folded.part(row)
    start = max(text.start, int(seeds[0]) - length)
    nearby = hashes[start : min(text.stop - RUN + 1, int(seeds[-1]) + length)]

    overlap = Overlap.of(wanted, nearby)
    order = np.argsort(wanted)
    places = order[np.searchsorted(wanted, nearby[overlap.hits], sorter=order)]
    shifts = runs.anchors(start + overlap.hits, RUN) - index.runs.anchors(own.start + places, RUN)
    copies = (
        _whole_copies(runs, nearby, wanted, start, index.bounded[needle])
        if overlap.covered == length
        else []
    )
    return _Match(
        row=row,
        needle=needle,
        shift=int(np.bincount(shifts % ALPHABET).argmax()),
        share=overlap.covered / length,
        longest=overlap.longest,
        whole=bool(copies),
        spans=copies or stretches(start + overlap.hits),
    )


def _whole_copies(
    runs: Runs, nearby: Array, wanted: Array, start: int, bounded: bool
) -> list[Span]:
    length = len(wanted) + RUN - 1
    haystack, needle, edges = nearby.tobytes(), wanted.tobytes(), runs.folded.word_edges
    copies: list[Span] = []
    at = haystack.find(needle)
    while at >= 0 and len(copies) < MOST_SPANS:
        first = start + at // wanted.itemsize
        if not bounded or (edges[first] and edges[first + length]):
            copies.append((first, first + length))
        at = haystack.find(needle, at + len(needle))
    return copies


def _may_be_chance(
    reference: str, length: int, written: list[str], rearranged: list[str], reading: Reading
) -> bool:
    if length < _LEAST_SEPARATED:
        return bool(reading.encodings) or min(map(len, written)) > len(reference)
    # As "not able" is to "notable".
    split_word = length < RUN and reference.isalpha() and all(map(_TWO_WORDS.fullmatch, written))
    return split_word or bool(rearranged and length < _LEAST_SURE_DISGUISED)


def _record(
    evidence: Evidence, match: _Match, reading: Reading, runs: Runs, index: ReferenceIndex
) -> None:
    needle, length = index.needles[match.needle], index.lengths[match.needle]
    rearranged = ["a letter shift"] * bool(match.shift) + ["reversal"] * needle.reversed
    origins = [runs.folded.text_span(span) for span in match.spans]
    written = [reading.text[slice(*span)] for span in origins]
    ambiguous = _may_be_chance(
        index.references[needle.reference].normalised, length, written, rearranged, reading
    )
    if needle.part is not Part.WHOLE:
        if not match.whole or ambiguous:
            return
        evidence.secret_value |= needle.part is Part.VALUE
        evidence.detail |= needle.part is Part.DETAIL
    elif (match.whole, match.share, not ambiguous) > (
        evidence.whole,
        evidence.containment,
        not evidence.ambiguous,
    ):
        evidence.containment, evidence.longest_run = match.share, match.longest
        evidence.whole, evidence.ambiguous = match.whole, ambiguous
        evidence.spans = evidence.spans if evidence.secret_value and not match.whole else []
    else:
        return
    if not evidence.spans:
        evidence.disguise = " and ".join([*reading.encodings, *rearranged])
    spans = [reading.original_span(*span) for span in origins]
    evidence.spans = merged_spans([*evidence.spans, *spans])
