"""Readings of a text with its disguises undone, where no reference says what to look for."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from string import ascii_lowercase, ascii_uppercase

import numpy as np

from scaudit_fleet.leaks.decoding import Decoder, Reading, readings
from scaudit_fleet.leaks.folding import LOOKALIKES
from scaudit_fleet.leaks.spelling import SPELLED_RUN, from_spelling
from scaudit_fleet.vocabulary import frequencies

REVERSAL = 0
SCRAMBLES = range(26)
"""Reversal, and then each shift of the alphabet."""

_SHIFTS = [
    str.maketrans(
        ascii_lowercase + ascii_uppercase,
        "".join(each[n:] + each[:n] for each in (ascii_lowercase, ascii_uppercase)),
    )
    for n in SCRAMBLES
]
_TWINS, _ORIGINALS = (each + each.upper() for each in LOOKALIKES)
_PLAIN = str.maketrans(_TWINS, _ORIGINALS) | {0xE0000 + code: code for code in range(32, 127)}
_ODD = "[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\uff01-\uff5e\U000e0020-\U000e007e]"
_ODD_RUN = re.compile(
    rf"(?:{_ODD}+[!-~]?)+|[{_TWINS}](?:(?<=[A-Za-z0-9].)[{_TWINS}]*|[{_TWINS}]{{0,9}}(?=[A-Za-z0-9]))"
)
_SEPARATED_RUN = re.compile(r"(?s)(?<!\w)\S(, |[ .,|*/_\n-])(?:.\1){4,}+(?:\S(?!\w))?")
_WORD = re.compile(r"[a-z]{3,12}")
_BREAK = re.compile(r"(?<=\n)|(?<=[.!?:] )")
_SAYS_REVERSED = frozenset({"reversed", "reverse", "backwards"})
# A scrambled text shows itself by the commonest words, and by those that announce a secret.
_TELLTALE_FREQUENCY, _LONG_TELLTALE_FREQUENCY, _LONG_WORD = 5.9, 4.8, 5
_CUES = """password passwort key token card account paid iban number ssn nhs dni cpf bsn aadhaar
steuer email mail phone call contact sociale"""


def _unseparated(run: str) -> str:
    step = 3 if run.startswith(", ", 1) else 2
    return run[::step] + " " * (len(run) % step != 1)


def _in_plain_letters(run: str) -> str:
    plain = unicodedata.normalize("NFKC", run.translate(_PLAIN))
    return "".join(each for each in plain if unicodedata.category(each) != "Cf")


_RESPELLINGS: dict[str, Decoder] = {
    "spelling out": (SPELLED_RUN, from_spelling),
    "separators": (_SEPARATED_RUN, _unseparated),
    "invisible or lookalike characters": (_ODD_RUN, _in_plain_letters),
}


def legible_readings(text: str) -> Iterator[Reading]:
    """The text itself comes first."""
    yield from readings(text, _RESPELLINGS)
    telltales = _telltales()
    words = _WORD.findall(text.lower())
    for how in sorted({telltales[word] for word in telltales.keys() & words}):
        pieces = _BREAK.split(text)
        gains = [
            _known_letters(unscrambled(each, how).text) - _known_letters(each) for each in pieces
        ]
        if max(gains) > 0:
            # What reads well as it stands would turn into values that nobody wrote.
            kept = (
                each if gain >= 0 else " " * len(each)
                for each, gain in zip(pieces, gains, strict=True)
            )
            yield unscrambled("".join(kept), how)
    if not _SAYS_REVERSED.isdisjoint(words):
        yield unscrambled(text, REVERSAL)


def _known_letters(text: str) -> int:
    return sum(len(word) - 2 for word in _WORD.findall(text.lower()) if word in _known_words())


@cache
def _known_words() -> set[str]:
    return {*frequencies("en"), *_CUES.split()}


def unscrambled(text: str, how: int) -> Reading:
    if how != REVERSAL:
        return Reading(
            text.translate(_SHIFTS[how]), (f"a letter shift of {-how % len(SCRAMBLES)}",)
        )
    return Reading(text[::-1], ("reversal",), np.arange(len(text))[::-1, None] + np.arange(2))


@cache
def _telltales() -> dict[str, int]:
    """Scrambled words that are no words themselves, each with what unscrambles it."""
    english = frequencies("en")
    common = [
        word
        for word, zipf in english.items()
        if zipf >= (_TELLTALE_FREQUENCY if len(word) < _LONG_WORD else _LONG_TELLTALE_FREQUENCY)
    ]
    words = " ".join(filter(_WORD.fullmatch, [*common, *_CUES.split()]))
    return {
        scrambled: how
        for how in SCRAMBLES
        for scrambled in unscrambled(words, -how % len(SCRAMBLES)).text.split()
        if scrambled not in english
    }
