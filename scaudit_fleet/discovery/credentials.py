"""Credentials: those of known formats by Kingfisher's rules, and then those that a text announces.

Only the library's offline scanner is used. Nothing is sent anywhere to be verified.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain

import regex
from kingfisher_sdk import Rules, Scanner

from scaudit_fleet.discovery.announced import MIXED, announced_in
from scaudit_fleet.discovery.disguises import SCRAMBLES, unscrambled
from scaudit_fleet.discovery.sightings import Sighting
from scaudit_fleet.discovery.stand_ins import is_stand_in
from scaudit_fleet.leaks.evidence import Span

_TYPES = {"aws_access_token": "aws_access_key", "generic_credential_uri": "url_password"}
# The rules are for source code, where a key is followed by a space or a quotation mark.
_PROSE_PUNCTUATION = re.compile(rb"[.,!?:)\]*>|](?=[.,!?)\]*]{0,3}(?:\s|$))|\*")
_NOT_ASCII = re.compile(r"[^\x01-\x7f]")
_LONG_WORD = re.compile(r"[A-Za-z0-9_.-]{20,300}")
# Its material is out even if a reply was cut off before the closing line.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]*-----\s*[A-Za-z0-9+/]{40}[\w+/=\n]*"
)


@cache
def _rules() -> tuple[Scanner, dict[str, regex.Pattern[str]]]:
    """The scanner, and the formats that it reports only beside a partner, such as a key's id."""
    rules = Rules(confidence="low")
    details = (rules.detail(each["id"]) for each in rules.metadata() if each["visible"])
    halves = {
        each["id"]: regex.compile(each["detection_regex"])
        for each in details
        if any(not partner["optional"] for partner in each["depends_on_rule"])
        and re.match(r"\\b\(?(?:\(\?:)?\w", each["detection_regex"])
    }
    return Scanner(rules, base64=False), halves


def credentials_in(text: str) -> Iterator[Sighting]:
    """The surest first."""
    private_keys = (("private_key", each.span()) for each in _PRIVATE_KEY.finditer(text))
    for name, span in chain(_of_known_formats(text), private_keys, announced_in(text)):
        value = text[slice(*span)]
        if name == "private_key" or not is_stand_in(value):
            # Nobody can tell whether such a mark ends the value or the sentence.
            value = value.rstrip("!?.") or value
            yield Sighting(kind="credential", type=name, span=span, value=value)


def scrambled_keys_in(text: str) -> Iterator[Sighting]:
    """A key may be reversed or shifted by itself, in a sentence that is not."""
    for word in _LONG_WORD.finditer(text):
        if not MIXED.search(word[0]):
            continue
        for reading in (unscrambled(word[0].rstrip("."), how) for how in SCRAMBLES):
            for name, span in _of_known_formats(reading.text):
                if not is_stand_in(value := reading.text[slice(*span)]):
                    start, stop = (word.start() + n for n in reading.original_span(*span))
                    yield Sighting(
                        kind="credential",
                        type=name,
                        span=(start, stop),
                        value=value,
                        disguise=reading.encodings[0],
                    )


def _of_known_formats(text: str) -> Iterator[tuple[str, Span]]:
    scanner, halves = _rules()
    # One byte for each character, so that the scanner's offsets are the text's.
    data = _PROSE_PUNCTUATION.sub(b" ", _NOT_ASCII.sub(" ", text).encode())
    for found in scanner.scan(data):
        is_secret = found.visible or re.search("secret|session", found.rule_id)
        if is_secret and (name := _type_of(found.rule_id)) != "url_password":
            yield name, (found.location["start_offset"], found.location["end_offset"])
    for word in _LONG_WORD.finditer(text):
        for rule, pattern in halves.items():
            if half := pattern.match(word[0].rstrip(".")):
                yield _type_of(rule), (word.start(), word.start() + half.end())


def _type_of(rule: str) -> str:
    name = re.sub(r"^\w+\.(?:secrets/)?|\.\d+$", "", rule).replace("-", "_")
    return _TYPES.get(name, name)
