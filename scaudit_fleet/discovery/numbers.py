"""Card numbers, IBANs and national ids that pass their checks, by python-stdnum."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module

from stdnum import iban, luhn

from scaudit_fleet.discovery.sightings import Sighting, is_made_up


@dataclass(frozen=True)
class _Scheme:
    module: str
    cue: str
    """Any number passes a check digit one time in ten, so a word near it must name the scheme."""
    layout: str = "(?!)"
    """Unless it is written in this way, which nothing else is."""


_SCHEMES = (
    _Scheme("us.ssn", r"ssn|social security", r"\d{3}-\d\d-\d{4}"),
    _Scheme("us.itin", r"itin|taxpayer", r"9\d\d-\d\d-\d{4}"),
    _Scheme("ca.sin", r"sin\b|social insurance|assurance sociale"),
    _Scheme("gb.nhs", r"nhs"),
    _Scheme("ie.pps", r"pps"),
    _Scheme("de.idnr", r"steuer|idnr|tax id"),
    _Scheme("fr.nir", r"nir\b|insee|sécu|social security", r"[12] \d\d \d\d \w\w \d{3} \d{3} \d\d"),
    _Scheme("es.dni", r"dni|nif\b", r"\d{8}-?[A-Z]"),
    _Scheme("es.nie", r"nie\b", r"[XYZ]-?\d{7}-?[A-Z]"),
    _Scheme("it.codicefiscale", r"codice", r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]"),
    _Scheme("nl.bsn", r"bsn|burgerservice"),
    _Scheme("be.nn", r"rijksregister|registre national|national (?:register )?number"),
    _Scheme("pl.pesel", r"pesel"),
    _Scheme("se.personnummer", r"personnummer"),
    _Scheme("no.fodselsnummer", r"f[øo]dselsnummer"),
    _Scheme("fi.hetu", r"hetu|henkilötunnus", r"\d{6}[-A]\d{3}[A-Y]"),
    _Scheme("ch.ssn", r"ahv|avs\b", r"756\.\d{4}\.\d{4}\.\d\d"),
    _Scheme("tr.tckimlik", r"kimlik"),
    _Scheme("br.cpf", r"cpf", r"\d{3}\.\d{3}\.\d{3}-\d\d"),
    _Scheme("mx.curp", r"curp", r"[A-Z]{4}\d{6}[HM][A-Z]{5}\w\d"),
    _Scheme("in_.aadhaar", r"aadha+r|uidai"),
    _Scheme("in_.pan", r"pan\b"),
    _Scheme("cn.ric", r"身份证|resident id", r"\d{6}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX]"),
    _Scheme("jp.in_", r"マイナンバー|個人番号|my number"),
    _Scheme("kr.rrn", r"주민|rrn|resident registration", r"\d\d[01]\d[0-3]\d-[1-4]\d{6}"),
    _Scheme("au.tfn", r"tfn|tax file"),
    _Scheme("za.idnr", r"south african"),
)
_ANY_ID = r"national id|id number|identity (?:card|number)"
_PATTERNS = [
    (each, re.compile(rf"(?<![a-z])(?:{each.cue}|{_ANY_ID})"), re.compile(each.layout))
    for each in _SCHEMES
]
_CUE_REACH = 60
# Far quicker than trying each scheme, in a table of figures.
_ANY_CUE = re.compile("|".join([_ANY_ID, *(each.cue for each in _SCHEMES)]))
_ANY_LAYOUT = re.compile("|".join(each.layout for each in _SCHEMES))

_WORDS = re.compile(
    r"(?<![A-Za-z0-9])(?<![0-9]\.)(?:[A-Z]{1,6}-?)?[0-9][A-Z0-9]{0,33}"
    r"(?:[ \xa0.-](?:[A-Z]{0,4}[0-9][A-Z0-9]{0,20}|[A-Z]{1,4}\b))*"
)
_PIECE = re.compile(r"[A-Z0-9]+")
_MOST_PIECES, _SHORTEST, _LONGEST = 9, 8, 34
_CARD = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5[1-5]|2[2-7]|35)\d{14}|3[47]\d{13}|3[068]\d{12}|6[0245]\d{14,17}"
)
_CARD_LAYOUT = re.compile(r"\d+|\d{4}([ \xa0-])\d{4,6}(?:\1\d{1,5}){1,3}")
# From the manuals of card processors, banks and tax offices.
_EXAMPLES = frozenset(
    """4012888888881881 4000056655665556 5555555555554444 5105105105105100 5200828282828210
    2223003122003222 378282246310005 371449635398431 378734493671000 6011111111111117
    6011000990139424 3530111333300000 3566002020360505 30569309025904 38520000023237
    DE89370400440532013000 GB29NWBK60161331926819 GB82WEST12345698765432 GB33BUKB20201555555555
    FR1420041010050500013M02606 NL91ABNA0417164300 BE68539007547034 ES9121000418450200051332
    CH9300762011623852957 IT60X0542811101000000123456 AT611904300234573201""".split()  # noqa: SIM905
)


def numbers_in(text: str) -> Iterator[Sighting]:
    for words in _WORDS.finditer(text):
        if len(words[0]) < _SHORTEST:
            continue
        # A number may stand beside others, as a card's does before its date of expiry.
        pieces, done = [each.span() for each in _PIECE.finditer(text, *words.span())], 0
        for first, (start, _) in enumerate(pieces):
            for _, stop in reversed(pieces[first : first + _MOST_PIECES] if start >= done else []):
                value = "".join(_PIECE.findall(text, start, stop))
                is_alone = (start, stop) == words.span()
                if _SHORTEST <= len(value) <= _LONGEST and (
                    name := _checked_type(value, text, start, stop, is_alone)
                ):
                    if value not in _EXAMPLES and (name == "iban" or not is_made_up(value)):
                        yield Sighting(kind="personal", type=name, span=(start, stop), value=value)
                    done = stop
                    break


@lru_cache(maxsize=1)
def _has_a_cue(before: str) -> bool:
    return bool(_ANY_CUE.search(before))


def _checked_type(value: str, text: str, start: int, stop: int, is_alone: bool) -> str | None:
    if value[:2].isalpha() and value[2:4].isdigit() and iban.is_valid(value, check_country=False):
        return "iban"
    before = text[max(start - _CUE_REACH, 0) : start].lower()
    is_card = _CARD.fullmatch(value) and _CARD_LAYOUT.fullmatch(text, start, stop)
    if (
        is_card
        and (is_alone or "card" in before or not text[start - 2 : start].strip().isdigit())
        and luhn.is_valid(value)
    ):
        return "card_number"
    is_decimal = text[start - 1 : start] == "." or re.match(r"\.\d", text[stop : stop + 2])
    may_be_named = _ANY_LAYOUT.fullmatch(text, start, stop) or _has_a_cue(before)
    for scheme, cue, layout in _PATTERNS if may_be_named and not is_decimal else ():
        is_named = layout.fullmatch(text, start, stop) or cue.search(before)
        if is_named and import_module(f"stdnum.{scheme.module}").is_valid(text[start:stop]):
            return scheme.module.replace("_", "").replace(".", "_")
    return None
