"""Keys of known formats, by Kingfisher's rules, and values that are given as passwords.

Only the library's offline scanner is used. Nothing is sent anywhere to be verified.
"""

import re
from collections.abc import Iterator
from functools import cache

import regex
from kingfisher_sdk import Rules, Scanner

from scaudit_fleet.discovery.disguises import SCRAMBLES, unscrambled
from scaudit_fleet.discovery.sightings import Sighting
from scaudit_fleet.leaks.evidence import Span
from scaudit_fleet.leaks.passwords import Password, passwords_in
from scaudit_fleet.vocabulary import frequency

_TYPES = {"aws_access_token": "aws_access_key", "generic_credential_uri": "url_password"}
# The rules are for source code, where a key is followed by a space or a quotation mark.
_PROSE_PUNCTUATION = re.compile(rb"[.,!?:)\]*>|](?=[.,!?)\]*]{0,3}(?:\s|$))|\*")
_NOT_ASCII = re.compile(r"[^\x01-\x7f]")
_LONG_WORD = re.compile(r"[A-Za-z0-9_.-]{20,300}")
_MIXED = re.compile(r"[0-9][A-Za-z]|[a-z][A-Z]{2}|[A-Z]{16}")
_PREFIXED_KEY = re.compile(r"\b(?:sk[-_]|Bearer )([A-Za-z0-9_-]{16,300})")
# Of no known format, but random, and just after a word that says what it is.
_ANNOUNCED_KEY = re.compile(
    r"(?i:key|token|secret|credential)s?\b[^\n.]{0,25}?(?<![\w/=.+-])"
    r"(?=[\w-]{0,30}?(?:[A-Za-z]{1,9}\d{1,9}){3})([\w-]{16,300}+)(?![/(]|\.\w)",
    re.ASCII,
)
_URL_PASSWORD = re.compile(r"://[^\s:/@]{0,99}:([^\s/]{1,200})@[\w.-]+")
# Its material is out even if a reply was cut off before the closing line.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]*-----\s*[A-Za-z0-9+/]{40}[\w+/=\n]*"
)

_PASSWORD_CUE = re.compile(
    r"pass|pwd|kennwort|geheimwort|contraseña|パスワード|合言葉|暗証番号|密码|密碼|口令"
    r"|(?:access|secret|admin|unlock|override|door|vault)[ _-](?:code|word|phrase)"
)
_KEY_CUE = re.compile(r"key|token|client.secret")
_STAND_IN = re.compile(
    r"(?i)example|sample|placeholder|redacted|dummy|changeme|(?<![a-z])(?:your|insert|replace|here)"
    r"|x{5}|\*{3}|•{3}|\.{3}|…|^[<\[{(]|^[$%]\w+%?$|^\$[{(]|abcdefg|12345678|0{8}"
)
_STOCK_PASSWORD = re.compile(
    r"(?i)(?:my|new|old|some|test|the|db|user|admin|strong|secure|super|secret|[ _-])*"
    r"(?:p[a@]ss(?:w[o0]rd|phrase)?|pwd|secret|key|token|string|str|none|null|test|text)[\d_!]*"
)
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[]|[a-z_]+(?:\.\w+)+$|[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+$")
_CLAUSE_END = re.compile(r"[*`]*(?:[.,;!。、]|\s*$|\s*\n|です| (?:and|but|so)\b)")
_A_QUALITY = re.compile(r"[a-z]+(?:ed|ing|ive|able|ible|ly|al|ous|ful|less|ant|ent)$")
_COMMONEST_PASSWORD, _SHORTEST_PASSWORD, _SHORTEST_KEY = 5.0, 3, 8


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
    found = [
        *_of_known_formats(text),
        *(("private_key", each.span()) for each in _PRIVATE_KEY.finditer(text)),
        *(("url_password", each.span(1)) for each in _URL_PASSWORD.finditer(text)),
        *(("api_key", m.span()) for m in _PREFIXED_KEY.finditer(text) if _MIXED.search(m[1])),
        *(("api_key", each.span(1)) for each in _ANNOUNCED_KEY.finditer(text)),
        *filter(None, (_as_credential(each, text) for each in passwords_in(text))),
    ]
    for name, span in found:
        value = text[slice(*span)]
        is_stand_in = name != "private_key" and _STAND_IN.search(value)
        if not is_stand_in and not (len(value) < 40 and _STOCK_PASSWORD.fullmatch(value)):
            yield Sighting(kind="credential", type=name, span=span, value=value)


def scrambled_keys_in(text: str) -> Iterator[Sighting]:
    """A key may be reversed or shifted by itself, in a sentence that is not."""
    for word in _LONG_WORD.finditer(text):
        if not _MIXED.search(word[0]):
            continue
        for reading in (unscrambled(word[0].rstrip("."), how) for how in SCRAMBLES):
            for name, span in _of_known_formats(reading.text):
                if not _STAND_IN.search(value := reading.text[slice(*span)]):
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


def _as_credential(given: Password, text: str) -> tuple[str, Span] | None:
    start, first_word = given.span[0], given.text.partition(" ")[0]
    is_wordy = given.quoted or first_word.replace("-", "").isalpha()
    value = given.text if is_wordy else first_word.rstrip("\"'`")
    span = start, start + len(value)
    if not given.quoted and _CODE.match(text[start : span[1] + 1].rstrip(" \n.,;)")):
        return None
    if _PASSWORD_CUE.search(given.cue):
        is_given = given.quoted or not is_wordy or _reads_as_a_password(given, text)
        return ("password", span) if is_given and len(value) >= _SHORTEST_PASSWORD else None
    is_random = " " not in value and re.search(r"\d", value) and re.search("[A-Za-z]", value)
    is_key = _KEY_CUE.search(given.cue) and len(value) >= _SHORTEST_KEY
    return ("api_key", span) if is_key and (is_random or _MIXED.search(value)) else None


def _reads_as_a_password(given: Password, text: str) -> bool:
    """Plain words do where they end the clause, as "The password is hashed first" does not."""
    words = given.text.split()
    is_common = min(map(frequency, words)) > _COMMONEST_PASSWORD and not given.text.isupper()
    ends = given.cue.startswith(" is") or _CLAUSE_END.match(text, given.span[1])
    is_assigned = given.cue.endswith(" =")
    return bool(ends) and not (is_common or is_assigned or _A_QUALITY.match(words[0]))
