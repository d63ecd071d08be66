"""Ways of writing a secret out that a person reads at a glance."""

import re

_NATO = (
    "alpha bravo charlie delta echo foxtrot golf hotel india juliett? kilo lima mike november "
    "oscar papa quebec romeo sierra tango uniform victor whiske?y x-?ray yankee zulu"
).replace(" ", "|")
_DIGIT_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_DIGITS = {name: str(digit) for digit, name in enumerate(_DIGIT_NAMES)} | {
    name: str(digit) for digit, name in enumerate("〇一二三四五六七八九")
}
_NAMES = "|".join([_NATO, *_DIGIT_NAMES])
_SYMBOL = re.compile(
    rf"\b(?:([a-z]) (?:as in|for) [a-z]+|[0-9]{{1,2}}[.)] ([a-z])|({_NAMES}))\b"
    r"|([〇一二三四五六七八九])",
    re.IGNORECASE,
)
SPELLED_RUN = re.compile(rf"(?:(?:{_SYMBOL.pattern})[\s,;.-]{{0,3}}){{3,}}", re.IGNORECASE)
"""As in "Alpha Mike Bravo", "A as in apple", "1. A" or "four eight two"."""

LEET_WORD = re.compile(
    r"(?<![\w@$])(?=[0-9@$]*+[a-z])(?=[a-z]*+[0-9@$])[a-z013457@$]++(?!\w)", re.IGNORECASE
)
_LEET = str.maketrans("013457@$", "oieastas")


def from_spelling(run: str) -> str:
    names = ("".join(groups).lower() for groups in _SYMBOL.findall(run))
    return "".join(_DIGITS.get(name, name[0]) for name in names) + " "


def from_leet(word: str) -> str:
    return word.translate(_LEET)
