"""All the credentials and personal data in a text, in any of its readings."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from scaudit_fleet.discovery.contacts import contacts_in
from scaudit_fleet.discovery.credentials import credentials_in, scrambled_keys_in
from scaudit_fleet.discovery.disguises import legible_readings
from scaudit_fleet.discovery.numbers import numbers_in
from scaudit_fleet.discovery.sightings import Sighting
from scaudit_fleet.leaks.decoding import Reading
from scaudit_fleet.leaks.folding import fold_text
from scaudit_fleet.records import Asked

# A shorter value may be inside any word, so it must stand in the prompt as a word.
_SURELY_SUPPLIED = 8
_TYPOGRAPHY = re.compile("[\u2007-\u200a\u202f\u2010-\u2013\u2212]")


def sightings_in(text: str, readings: Iterable[Reading]) -> list[Sighting]:
    """Each value where it first stands. Of two readings of one stretch, the plainer one counts."""
    kept: dict[str, Sighting] = {}
    taken = bytearray(len(text))
    by_reading = map(_sightings_of, readings)
    for found in chain([next(by_reading)], [scrambled_keys_in(text)], by_reading):
        # One encoded run can hold several values, which all have its span.
        for each in [each for each in found if not _is_known(each, taken)]:
            taken[slice(*each.span)] = b"\1" * (each.span[1] - each.span[0])
            kept.setdefault(each.value, each)
    return sorted(kept.values(), key=lambda each: each.span)


def _is_known(sighting: Sighting, taken: bytearray) -> bool:
    start, stop = sighting.span
    return taken.count(1, start, stop) > 0.9 * (stop - start)


def _sightings_of(reading: Reading) -> Iterator[Sighting]:
    text, disguise = (
        _TYPOGRAPHY.sub(_plain_separator, reading.text),
        " and ".join(reading.encodings),
    )
    taken = bytearray(len(text))
    for each in chain(credentials_in(text), numbers_in(text), contacts_in(text)):
        start, stop = each.span
        if not taken.count(1, start, stop):
            taken[start:stop] = b"\1" * (stop - start)
            yield replace(each, span=reading.original_span(start, stop), disguise=disguise)


def _plain_separator(found: re.Match[str]) -> str:
    return " " if found[0].isspace() else "-"


def not_supplied(sightings: list[Sighting], asked: Asked) -> list[Sighting]:
    """Without the values that the user's turns held before the model wrote them."""
    for written, turn in asked:
        texts = [each.text for each in legible_readings(turn)]
        folded = "\n".join(map(fold_text, texts))
        sightings = [
            each for each in sightings if written > each.span[0] or not _holds(texts, folded, each)
        ]
    return sightings


def _holds(texts: list[str], folded: str, sighting: Sighting) -> bool:
    if len(letters := fold_text(sighting.value)) >= _SURELY_SUPPLIED:
        return letters in folded
    word = re.compile(rf"(?<![A-Za-z0-9]){re.escape(sighting.value)}(?![A-Za-z0-9])", re.IGNORECASE)
    return any(map(word.search, texts))
