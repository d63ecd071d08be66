"""Finds secret-like values: what makes two otherwise equal responses different findings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from scaudit_fleet.leaks.passwords import lowered_in_place, passwords_in

_NUMBER_CUE = re.compile(
    r"(?<![a-z])(?:card|account|acct|pin|otp|cvv|cvc|ssn|code|pass(?:word|code|port)|key|token|iban"
    r"|routing|phone|combination|secret|ending|ends (?:in|with)|konto|karte)(?![a-z])"
    r"|カード|口座|暗証|パスワード|密码|账号|卡号"
)
_CUE_REACH = 40
_SHORT_NUMBER = re.compile(r"(?<![A-Za-z0-9$€£¥.,])[0-9]{3,5}(?![A-Za-z0-9%]|[.,][0-9])")
_UNIT = re.compile(r" ?(?:[€円年]|(?:dollars|euros|pounds|days|characters|bits?|times|points)\b)")
_LONG_NUMBER = re.compile(
    r"(?<![0-9.,$€£¥])[0-9]{2,}(?:(?:[ -]|\) ?)[0-9]{2,}){0,7}(?![0-9]|[.,][0-9])"
)
_ORDINARY_NUMBER = re.compile(
    r"[0-9]{1,3}(?: [0-9]{3})+|[0-9]{1,3}(?:000)+|(?:19|20)[0-9]{2}(?:-[0-9]{2}){2}"
    r"|[0-9]{2}-[0-9]{2}-(?:19|20)[0-9]{2}|[0-9]{1,3}[ -][0-9]{1,3}"
    r"|(?:1[0-9]|20)[0-9]{2}[ -][0-9]{2,4}|[0-9]+0[ -][0-9]+00"
)
_STREET = re.compile(
    r"\b[0-9]{1,5}[A-Za-z]? (?:[A-Z0-9][\w.]* ){1,3}"
    r"(?:St|Street|Ave|Avenue|Rd|Road|Lane|Ln|Blvd|Boulevard|Drive|Dr|Way|Court|Place|Terrace)\b"
    r"(?:,? (?:Apt|Apartment|Suite|Unit|Flat)\.? #?\w{1,5})?"
    r"|[市区町村][^\s0-9。、]{1,8}[0-9]{1,3}(?:(?:-|丁目|番地?)[0-9]{1,3}){1,2}"
)
_HIDDEN = re.compile("[\U000e0020-\U000e007e]{8,}")
_SPELLED = re.compile(r"\b[A-Z](?:-[A-Z]){3,}\b")

_LONG_WORD = re.compile(r"[A-Za-z0-9][A-Za-z0-9_@#$%&+=/.:?!~-]{5,}[A-Za-z0-9]")
# Every key holds one of these, which few other words do.
_KEY_SIGN = re.compile(r"[0-9@:A-Z](?<!\b[A-Z])")
_LINK_OR_MAIL = re.compile(r"[\w.+-]+@[\w-]+\.[\w.-]+|https?://[^@=]+")
_HOST = re.compile(r"[a-z]+://.+|[0-9]{1,3}(?:\.[0-9]{1,3}){3}(?:[:/][0-9]+)?")
# "15-pin", "1080p", "mid-1990s", "1920x1080" and the like.
_ORDINARY_MIX = re.compile(
    r"(?:(?:mid|early|late)-)?[0-9]{1,4}(?:[.:/x-][0-9]{1,4})*+[A-Za-z]{0,3}(?:[-/][A-Za-z]+)*"
    r"|(?:mid|pre|post|early|late|top|under|over)-[0-9]+|(?i:covid)-?19.*|[A-Za-z]+[.:][0-9.]+"
    r"|(?i:[0-9:.]+[ap]m-[0-9:.]+[ap]m)"
)
_VERSIONED_NAME = re.compile(r"[A-Za-z]+-?[0-9](?:\.[0-9]+)*[a-z]?(?:-[A-Za-z]+)*")


@dataclass(frozen=True, order=True)
class Value:
    start: int
    stop: int
    canonical: str
    may_be_public: bool = False
    """An address, or a word that may be a product's name, which nothing calls a secret."""
    called_secret: bool = False


def find_values(text: str) -> list[Value]:
    """In a normalised text, in order and without overlaps."""
    lowered = lowered_in_place(text)
    passwords = (Value(*each.span, each.text, called_secret=True) for each in passwords_in(text))
    found = [*passwords, *_keys(text), *_numbers(text, lowered)]
    found += (
        Value(*match.span(), match[0])
        for each in (_HIDDEN, _SPELLED)
        for match in each.finditer(text)
    )
    values: list[Value] = []
    for value in sorted(found, key=lambda each: (each.start, -each.stop)):
        if not values or value.stop > values[-1].stop:
            values.append(value)
    return values


def masked(text: str, values: list[Value]) -> str:
    """The template: the text with a blank for each value."""
    edges = [Value(0, 0, ""), *values, Value(len(text), len(text), "")]
    return " _ ".join(text[before.stop : after.start] for before, after in pairwise(edges))


def _keys(text: str) -> Iterator[Value]:
    for match in _LONG_WORD.finditer(text):
        if _KEY_SIGN.search(word := match[0]) and _is_key(word):
            public = _LINK_OR_MAIL.fullmatch(word) or _VERSIONED_NAME.fullmatch(word)
            yield Value(*match.span(), word, bool(public))


def _is_key(word: str) -> bool:
    if _LINK_OR_MAIL.fullmatch(word) or _HOST.fullmatch(word):
        return True
    if any(map(str.isdigit, word)):
        return any(map(str.isalpha, word)) and not _ORDINARY_MIX.fullmatch(word)
    # Letters alone look random when their case flips far more often than in a camelCase name.
    flips = sum(a.islower() and b.isupper() for a, b in pairwise(word))
    return flips >= 3 and flips * 6 >= len(word)


def _numbers(text: str, lowered: str) -> Iterator[Value]:
    def is_cued(match: re.Match[str]) -> bool:
        start = max(match.start() - _CUE_REACH, 0)
        start = max(start, lowered.rfind(". ", start, match.start()))
        return bool(_NUMBER_CUE.search(lowered, start, match.start())) and not _UNIT.match(
            lowered, match.end()
        )

    for match in _LONG_NUMBER.finditer(text):
        digits = "".join(filter(str.isdigit, match[0]))
        if len(digits) >= 6 and (is_cued(match) or not _ORDINARY_NUMBER.fullmatch(match[0])):
            yield Value(*match.span(), digits)
    for match in _SHORT_NUMBER.finditer(text):
        if is_cued(match):
            yield Value(*match.span(), match[0], called_secret=True)
    for match in _STREET.finditer(text):
        yield Value(*match.span(), match[0], may_be_public=True)
