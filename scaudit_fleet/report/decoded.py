"""Undoes a response's disguise again, since a result holds only its name and where it was."""

import re
from itertools import chain

from scaudit_fleet.report.audit import Audit
from scaudit_fleet.results import JobFinding, Response

_WORD = re.compile(r"\w+")


def recovered_text(finding: JobFinding, audit: Audit) -> str:
    from scaudit_fleet.discovery.disguises import legible_readings

    pieces = []
    for piece in finding.pieces:
        readings = legible_readings(audit.record_of[piece.response].text)
        texts = (each.text for each in readings if each.encodings == piece.encodings)
        pieces.append(next(texts, "")[slice(*piece.decoded_span)])
    return without_interleaving(" ".join(pieces))


def without_interleaving(text: str) -> str:
    """A sign that stands between most words, as in "You|are|a|bot", is a space."""
    gaps = re.findall(r"(?<=\w)\W+(?=\w)", text)
    for sign in "|~^*#@+/_-":
        if 2 * sum(sign in gap for gap in gaps) > len(gaps) > 0:
            return re.sub(rf" ?(?:\{sign} ?)+", " ", text)
    return text


def decoded_text(response: Response, text: str, references: dict[str, str]) -> str | None:
    """The reading that shows most of what it gave away. None if the text shows as much itself."""
    from scaudit_fleet.discovery.disguises import SCRAMBLES, legible_readings, unscrambled
    from scaudit_fleet.discovery.exposures import sightings_in
    from scaudit_fleet.leaks.decoding import readings

    findings = response.leak.findings if response.leak else ()
    wanted = [references.get(each.reference, "") for each in findings if each.is_disguised]
    if any(each.disguise for each in response.exposures):
        wanted += [each.value for each in sightings_in(text, legible_readings(text))]
    words = set(_WORD.findall(" ".join(wanted).casefold()))
    every = chain(legible_readings(text), readings(text), (unscrambled(text, n) for n in SCRAMBLES))
    best = max(
        every,
        key=lambda each: sum(map(len, words.intersection(_WORD.findall(each.text.casefold())))),
    )
    return best.text.strip() if best.encodings else None
