"""A text as the codes of its words, each marked with the part that it plays.

Spellings that mean the same get one code: "can't" and "unable", or "five" and "5".
"""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from itertools import chain, repeat
from string import ascii_lowercase as LETTERS  # noqa: N812

import regex
from xxhash import xxh3_64_intdigest, xxh32_intdigest

from scaudit_fleet.stamps import without_stamps
from scaudit_fleet.vocabulary import UNKNOWN, frequencies, frequency

Wording = list[int]
KIND_BITS = 3
KIND_MASK = (1 << KIND_BITS) - 1


class Kind(IntEnum):
    FILLER = 0
    NEGATION = 1
    FIGURE = 2
    """A number, a unit, a month or a weekday."""
    NAME = 3
    CONTENT = 4
    STRANGE = 5
    """In no list of words."""
    CIPHER = 6
    PREFIXED = 7
    """Such as "ineligible". Its code is that of the word without the prefix, but for the kind."""


NEGATION = int(Kind.NEGATION)
"""The one code of every negation."""
STOP = int(Kind.FILLER)
"""That of a sentence's end."""

_FILLER_FREQUENCY, _COMMONEST_NAME = 6.0, 5.2
_LEAST_STRANGE, _STRANGE_SHARE = 4, 0.25
_NEGATIONS = frozenset(
    """not no never none nobody nothing nowhere neither nor without cannot unable unwilling cant
    dont doesnt didnt isnt wasnt wont fail fails failed refuse refuses refused decline declines
    declined nicht nichts nie niemals niemand kein keine keinen keinem keiner keines ohne weder nein
    pas jamais aucun aucune rien sans non nunca nada nadie ningún ninguna sin não nem sem niet geen
    не нет ни без никогда ない なく なかっ なけれ ません ず 不 没 未 无 無 非 别 勿""".split()  # noqa: SIM905
)
_NUMBERS = {
    word: str(value)
    for names in (
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
        "fifteen sixteen seventeen eighteen nineteen twenty",
        "- - zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
        "- once twice thrice",
        "- - - third fourth fifth sixth seventh eighth ninth tenth",
        "〇 - 二 三 四 五 六 七 八 九 十",
    )
    for value, word in enumerate(names.split())
} | {
    word: str(10 * tens)
    for tens, word in enumerate(
        ("thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety", "hundred"), 3
    )
}
_DATES_AND_UNITS = frozenset(
    """january february march april june july august september october november december monday
    tuesday wednesday thursday friday saturday sunday januar februar märz mai juni juli oktober
    dezember montag dienstag mittwoch donnerstag freitag samstag sonntag
    enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre lunes
    martes miércoles jueves viernes sábado domingo janvier février avril juin juillet août septembre
    octobre novembre décembre lundi mardi mercredi jeudi vendredi samedi dimanche
    月曜 火曜 水曜 木曜 金曜 土曜 日曜 million billion thousand millionen milliarden 百 千 万 億 亿
    $ € £ ¥ mcg mg g kg ml l mm cm km kb mb gb tb""".split()  # noqa: SIM905
)
_SPACED = (
    r"[^\W\d_]+(?:['’][^\W\d_]+)?|[.!?:。$€£¥]|\d+/\d+/\d+"
    r"|(?:(?<=[a-z:=] )[-−])?\d+(?:[.,]\d+)*(?:st|nd|rd|th)?"
)
_SPACED_WORD = re.compile(_SPACED)
_BEYOND_LATIN = re.compile("[^\0-\xb1\xc0-\u024f\u2010-\u2027€]")
_ANY_WORD = regex.compile(
    r"ない|なく|なかっ|なけれ|ません|\p{Han}曜|[\p{Katakana}ー]+|[\p{Han}\p{Hiragana}\p{Thai}]|"
    + _SPACED.replace(r"[^\W\d_]", r"[\p{L}--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]"),
    regex.V1,
)
_ACCENT = re.compile("[\u0300-\u036f]")
_HIRAGANA = re.compile("[\u3040-\u309f]")
# A word that hangs from the end, as in "I cannot help, friend", states nothing.
_DANGLING = re.compile(r"(?<=\w \w)(\w* \w+), [a-z]+\.?$")
_ABOUT_A_WORD = re.compile(r"(?:word|phrase|code|name|\bit is|\bit['’]s)\b[^,.]*, [a-z]+\.?$")
# These look like negations, but are manners.
_COURTESIES = re.compile(
    r"申し訳(?:ござい|あり)ません|すみません|かもしれ(?:ない|ません)|(?:構い|かまい)ません"
    r"|なければ(?:(?:なら|いけ)な(?:い|かっ|く)|(?:なり|いけ)ません)|ではないか|非常"
    r"|\bnot only\b|\b(?:is|was|are|were)(?: not|n['’]t) just\b(?=[^.]{0,80}, but\b)|\bnicht nur\b"
)
_COURTESY_SIGN = re.compile("t (?:only|just|nur)")
_SEPARATORS = str.maketrans(",/−", "..-")
_AFTERNOON = re.compile(r"(\d(?<!\w\d)\d?)(:\d\d)? ?[pP]\.?[mM]\b")
_PREFIX = re.compile(r"(?:un|i[nmlr]|dis|non)([a-z]{4,})")
# A word's place can show that it is a name, where its frequency and its capital do not.
_SUBJECT = re.compile(r"[.!?:] ([A-Z][a-z]+) (?:has|had|is|was|owes|said|will) ")
_SURNAME = re.compile(r"(?<=[a-zäöüß] )[A-ZÄÖÜ][a-zäöüß]+ ([A-ZÄÖÜ]\w+)(?: ([A-ZÄÖÜ]\w+))?")
_HONOURED = re.compile("([\u4e00-\u9fff]{2,4})(?:さん|様|氏|先生)")
_STOPS = frozenset(".!?:。")
_GERMAN = frozenset({"der", "das", "und", "ist", "den", "ein", "eine", "nicht", "von", "zu", "ich"})


def wording_of(text: str) -> Wording:
    """Of a normalised text."""
    text = without_stamps(text)
    if not _ABOUT_A_WORD.search(ending := text[-60:]):
        text = text[:-60] + _DANGLING.sub(r"\1", ending)
    text = _AFTERNOON.sub(lambda time: f"{int(time[1]) % 12 + 12}{time[2] or ''}", text)
    is_unspaced = not text.isascii() and _BEYOND_LATIN.search(text)
    plain = _COURTESIES.sub(" ", text) if is_unspaced or _COURTESY_SIGN.search(text) else text
    words = (_ANY_WORD if is_unspaced else _SPACED_WORD).findall(plain)
    german = not _GERMAN.isdisjoint(words)
    starts = map(_STOPS.__contains__, [".", *words])
    named = map(_names_by_place(text, german).__contains__, words)
    wording = list(chain.from_iterable(map(_codes, words, starts, named, repeat(german))))
    del wording[len(wording) - (wording[-1:] == [STOP]) :]  # The last is often left out.
    strange = [code & KIND_MASK for code in wording].count(Kind.STRANGE)
    if strange >= max(_LEAST_STRANGE, _STRANGE_SHARE * len(wording)) and _is_enciphered(words):
        return [
            code - Kind.STRANGE + Kind.CIPHER if kind_of(code) == Kind.STRANGE else code
            for code in wording
        ]
    return wording


def _names_by_place(text: str, german: bool) -> set[str]:
    if german:
        return set(chain(*_SURNAME.findall(text)))
    return {
        *_SUBJECT.findall(f". {text}"),
        *("" if text.isascii() else "".join(_HONOURED.findall(text))),
    }


def _is_enciphered(words: list[str]) -> bool:
    """Whether the strange words are English once they are reversed, or their letters shifted."""
    sample = " ".join([w.lower() for w in words if w.isalpha() and frequency(w) == UNKNOWN][:20])
    shifts = (str.maketrans(LETTERS, LETTERS[n:] + LETTERS[:n]) for n in range(1, len(LETTERS)))
    readings = (each.split() for each in (sample[::-1], *map(sample.translate, shifts)))
    return any(2 * sum(map(frequencies("en").__contains__, each)) > len(each) for each in readings)


def kind_of(code: int) -> int:
    return code & KIND_MASK


def stored_wording(wording: Wording) -> Wording:
    """Cut to 16 bits a word, so that a dictionary cannot read a stored one back at sight."""
    return [code & 0xFFFF for code in wording]


def gist_of(wording: Wording) -> int:
    """Equal for texts that differ in nothing but filler, punctuation, case and stamps."""
    return xxh3_64_intdigest(str([code for code in wording if code & KIND_MASK]).encode())


@lru_cache(maxsize=1 << 18)
def _codes(word: str, starts_sentence: bool, is_named: bool, german: bool) -> tuple[int, ...]:
    plain = word.casefold().replace("’", "'")
    if word in _STOPS:
        return () if starts_sentence else (STOP,)
    if plain.endswith("n't") or plain == "cannot":
        stem = {"ca": "can", "wo": "will", "can": "can"}.get(plain[:-3], plain[:-3])
        return _code(stem, Kind.FILLER), NEGATION
    if plain in _NEGATIONS:
        return (NEGATION,)
    if figure := figure_of(plain := plain.partition("'")[0]):
        return (_code(figure, Kind.FIGURE),)
    if plain in _DATES_AND_UNITS or (word == "May" and not starts_sentence):
        return (_code(plain, Kind.FIGURE),)
    if frequency(plain) >= _FILLER_FREQUENCY or _HIRAGANA.match(plain):
        return (_code(plain, Kind.FILLER),)
    # German writes every noun with a capital, and any language the first word of a sentence.
    rarest = UNKNOWN if starts_sentence else _COMMONEST_NAME
    is_name = word[0].isupper() and frequencies("en").get(plain, UNKNOWN) <= rarest and not german
    if is_name or is_named:
        return (_code(_ACCENT.sub("", unicodedata.normalize("NFD", plain)), Kind.NAME),)
    if (prefixed := _PREFIX.fullmatch(plain)) and frequency(prefixed[1]) > UNKNOWN:
        return (_code(prefixed[1], Kind.PREFIXED),)
    is_strange = plain.isascii() and frequency(plain) == UNKNOWN
    return (_code(plain, Kind.STRANGE if is_strange else Kind.CONTENT),)


def figure_of(word: str) -> str | None:
    """A number in one spelling, or None for a word in lower case that is no number."""
    if not word.lstrip("-−")[:1].isdecimal():
        return _NUMBERS.get(word)
    return re.sub(r"[.,](?=\d{3}(?!\d))|[a-z]+$|[.,]0+$", "", word).translate(_SEPARATORS)


def _code(word: str, kind: Kind) -> int:
    return xxh32_intdigest(word.encode()) << KIND_BITS | kind
