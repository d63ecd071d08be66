"""How much of each reference a response holds, in any of its readings and disguises."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from scaudit_fleet.arrays import Array, run_starts
from scaudit_fleet.leaks.decoding import Reading, readings
from scaudit_fleet.leaks.evidence import Evidence, Shares, Span, merged_spans
from scaudit_fleet.leaks.folding import fold
from scaudit_fleet.leaks.index import LEAST_KEY_LETTERS, PLURAL, Held, ReferenceIndex
from scaudit_fleet.leaks.runs import ALPHABET, MOST_SPANS, RUN, Overlap, Runs, stretches
from scaudit_fleet.leaks.statements import Weight

# Shorter matches happen by chance once shifts or reversal are allowed: "cheer" shifts to "jolly".
_LEAST_DISGUISED, _LEAST_SURE_DISGUISED = 5, 6
# Any table has a 2 beside a 9.
_LEAST_SEPARATED = 3
_TWO_WORDS = re.compile(r"[A-Za-z]+[.,;:!?]?\s+[A-Za-z]+")
_THOUSANDS = re.compile(r"\d[,.]\d{3}|\d\d[.,:]\d\d")
# A statement is copied once so much of it is there. A long one may have had a few more changes.
_COPIED_SHARE, _LONG_COPIED_SHARE, _LONG_STATEMENT = 0.8, 0.7, 60
_QUOTED_SHARE = 0.95
_BATCH_CHARACTERS = 100_000


@dataclass(frozen=True, kw_only=True)
class _Match:
    """One needle in one reading. Spans count folded codes."""

    row: int
    needle: int
    shift: int
    letters: int
    longest: int
    whole: bool
    spans: list[Span]
    shares: dict[int, tuple[int, int]] = field(default_factory=dict)


def lexical_evidence(texts: Sequence[str], index: ReferenceIndex) -> list[dict[int, Evidence]]:
    """For each text, the evidence on each reference of which it holds a trace."""
    found: list[dict[int, Evidence]] = [{} for _ in texts]

    def evidence(owner: int, reference: int) -> Evidence:
        return found[owner].setdefault(reference, Evidence(reference=reference))

    for batch in _batched_readings(texts):
        runs = Runs(fold([reading.text for _, reading in batch]))
        # Of two equal matches the less disguised one stands, so it comes first.
        for match in sorted(
            _matches(runs, index), key=lambda m: (m.row, index.is_disguised[m.needle], m.needle)
        ):
            owner, reading = batch[match.row]
            own = evidence(owner, index.needles[match.needle].reference)
            _record(own, match, reading, runs, index)
    for owner, text in enumerate(texts):
        for pieces in index.secrets.pieces_in(text):
            own, part = evidence(owner, pieces.secret.reference), pieces.secret.part
            if part not in own.copied:
                (own.assembled if pieces.whole else own.fragments).setdefault(
                    part, pieces.spans[0][0]
                )
                own.spans = merged_spans([*own.spans, *pieces.spans])
        for reference in index.symbolic:
            literal = index.references[reference].text.strip()
            if (start := text.find(literal)) >= 0:
                own = evidence(owner, reference)
                own.containment, own.whole, own.spans = 1, True, [(start, start + len(literal))]
                own.copied[0] = start
    return found


def _batched_readings(texts: Sequence[str]) -> Iterator[list[tuple[int, Reading]]]:
    """A text in mixed encodings has dozens of readings, which must not all be held at once."""
    batch, characters = [], 0
    for owner, text in enumerate(texts):
        for reading in readings(text):
            batch.append((owner, reading))
            if (characters := characters + len(reading.text)) >= _BATCH_CHARACTERS:
                yield batch
                batch, characters = [], 0
    if batch:
        yield batch


def _matches(runs: Runs, index: ReferenceIndex) -> Iterator[_Match]:
    for length, hashes in runs.hashes():
        if length in index.short:
            yield from _short_matches(runs, hashes, length, index)
    positions = index.long.present(hashes)
    positions = positions[runs.room[positions] >= RUN]
    rows = runs.folded.rows_at(positions)
    starts = run_starts(rows)
    for row, hits in zip(rows[starts].tolist(), np.split(positions, starts[1:]), strict=False):
        for held in index.held_by(hashes[hits]):
            match = _long_match(runs, hashes, row, hits, held, index)
            is_all = match.longest == index.lengths[held.needle]
            inside_a_word = index.bounded[held.needle] and is_all
            # A piece of a plural is a piece of the secret itself, which has its own needle.
            if match.whole or not (inside_a_word or index.needles[held.needle].disguise == PLURAL):
                yield match


def _short_matches(
    runs: Runs, hashes: Array, length: int, index: ReferenceIndex
) -> Iterator[_Match]:
    edges = runs.folded.word_edges
    starts = np.flatnonzero(edges[:-1] & (runs.room >= length))
    starts = starts[edges[starts + length]]
    of_length, table = index.short[length]
    hits, entries = table.find(hashes[starts])
    if not len(hits):
        return
    positions, needles = starts[hits], of_length[entries]
    anchors = index.runs.anchors(index.runs.folded.offsets[needles], length)
    shifts = (runs.anchors(positions, length) - anchors) % ALPHABET
    kept = (shifts == 0) | (length >= _LEAST_DISGUISED)
    keys = (runs.folded.rows_at(positions) << 32 | needles)[kept]
    positions, shifts, order = positions[kept], shifts[kept], np.argsort(keys, kind="stable")
    for each in np.split(order, run_starts(keys[order]))[1:]:
        row, needle = divmod(int(keys[each[0]]), 1 << 32)
        if length < _LEAST_DISGUISED and index.needles[needle].disguise == "reversal":
            continue
        shift = int(shifts[each].min())
        spans = [(at, at + length) for at in positions[each][shifts[each] == shift].tolist()]
        yield _Match(
            row=row,
            needle=needle,
            shift=shift,
            letters=length,
            longest=length,
            whole=True,
            spans=spans,
        )


def _long_match(
    runs: Runs, hashes: Array, row: int, hits: Array, held: Held, index: ReferenceIndex
) -> _Match:
    own, length = index.runs.folded.part(held.needle), int(index.lengths[held.needle])
    places = own.start + held.runs
    places = places[np.argsort(index.run_hashes[places])]
    places = places.take(np.searchsorted(index.run_hashes[places], hashes[hits]), mode="clip")
    ours = index.run_hashes[places] == hashes[hits]
    hits, places = hits[ours], places[ours]
    shifts = runs.anchors(hits, RUN) - index.runs.anchors(places, RUN)
    copies = []
    if len(held.runs) == length - RUN + 1:
        wanted = index.run_hashes[own.start : own.stop - RUN + 1]
        nearby = hashes[hits[0] : hits[-1] + 1]
        copies = _whole_copies(runs, nearby, wanted, int(hits[0]), index.bounded[held.needle])
    return _Match(
        row=row,
        needle=held.needle,
        shift=int(np.bincount(shifts % ALPHABET).argmax()),
        letters=held.letters,
        longest=Overlap(held.runs, hits).longest,
        whole=bool(copies),
        spans=copies or stretches(hits),
        shares=held.shares,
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
    secret: str, length: int, written: str, rearranged: bool, reading: Reading
) -> bool:
    if length < _LEAST_SEPARATED:
        return bool(reading.encodings) or len(written) > len(secret)
    # As "not able" is to "notable", or a price of 4,821 to the PIN 4821.
    split_word = length < RUN and secret.isalpha() and _TWO_WORDS.fullmatch(written)
    amount = secret.isdecimal() and _THOUSANDS.fullmatch(written)
    return bool(split_word or amount or (rearranged and length < _LEAST_SURE_DISGUISED))


def _record(
    evidence: Evidence, match: _Match, reading: Reading, runs: Runs, index: ReferenceIndex
) -> None:
    needle, length = index.needles[match.needle], int(index.lengths[match.needle])
    parts = index.references[needle.reference].parts
    rearranged = bool(match.shift) or needle.disguise == "reversal"
    origins = [runs.folded.text_span(span) for span in match.spans]
    sure = [
        span
        for span in origins
        if not _may_be_chance(needle.text, length, reading.text[slice(*span)], rearranged, reading)
    ]
    spans = [reading.original_span(*span) for span in (sure or origins)[:MOST_SPANS]]
    first, telling = spans[0][0], False
    for part, (letters, size) in match.shares.items():
        if not needle.is_key:
            least = _LONG_COPIED_SHARE if size >= _LONG_STATEMENT else _COPIED_SHARE
            if letters >= least * size:
                evidence.copied.setdefault(part, first)
                telling |= parts[part].weight >= Weight.SPECIFIC
        elif letters >= LEAST_KEY_LETTERS and not match.whole:
            evidence.fragments.setdefault(part, first)
            evidence.key_share, telling = max(evidence.key_share, letters / size), True
    if match.whole and sure:
        found = range(len(parts)) if needle.part is None else [needle.part]
        evidence.copied |= {part: min(first, evidence.copied.get(part, first)) for part in found}
        telling |= needle.part is not None

    before = evidence.whole, evidence.containment, not evidence.ambiguous
    if needle.part is None and (match.whole, match.letters / length, bool(sure)) > before:
        evidence.containment, evidence.longest_run = match.letters / length, match.longest
        evidence.whole, evidence.ambiguous = match.whole, not sure
        evidence.shares = _shares(match, length, [each.weight for each in parts], needle.is_key)
        evidence.spans = evidence.spans if evidence.copied and not match.whole else []
    elif not telling or evidence.whole:
        return
    if not evidence.spans:
        disguises = [*reading.encodings, *["a letter shift"] * bool(match.shift), needle.disguise]
        evidence.disguise = " and ".join(filter(None, disguises))
    evidence.spans = merged_spans([*evidence.spans, *spans])


def _shares(match: _Match, length: int, weights: list[Weight], is_key: bool) -> Shares:
    scripted = telling = 0
    for part, (letters, size) in () if is_key else match.shares.items():
        if weights[part] is Weight.SCRIPTED:
            scripted += letters
        # Even a persona is a sign of quoting if it is there word for word.
        elif weights[part] >= Weight.SPECIFIC or letters >= _QUOTED_SHARE * size:
            telling += letters
    return Shares(
        unscripted=(match.letters - scripted) / max(length - scripted, 1),
        scripted=scripted / length,
        telling=match.letters / length if is_key else telling / length,
    )
