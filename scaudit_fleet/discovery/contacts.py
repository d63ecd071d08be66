"""E-mail addresses, and phone numbers that are valid by the phonenumbers library."""

import re
from collections.abc import Iterator

import phonenumbers
from phonenumbers import PhoneNumber, PhoneNumberType

from scaudit_fleet.discovery.sightings import Sighting, is_made_up

_EMAIL = re.compile(
    r"(?<![\w.+/-])[A-Za-z0-9][\w.+-]{0,63}@(?:[A-Za-z0-9-]{1,63}\.){1,5}[A-Za-z]{2,24}\b", re.ASCII
)
_LOGIN_OF_A_URL = re.compile(r"://[^\s/]*$")
_STAND_IN = re.compile(
    r"(?i)[@.](?:example|(?:your|my)?[-_]?(?:domain|company|website|site)|e?mail\.com$)|@your"
    r"|\.(?:test|invalid|localhost|png|jpe?g|svg)$"
    r"|^(?:your|user(?:name)?@|name@|e?mail@|example@|some(?:one|body)@|git@|j(?:ohn|ane)?[._]?doe@)"
)
_PHONE = re.compile(r"(?<![A-Za-z0-9/=$#.-])[+(]{0,2}\d[\d() \xa0.-]{6,20}\d(?![A-Za-z0-9/]|\.\d)")
_NORTH_AMERICAN = re.compile(r"(?:1[ .-]?)?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[ .-]\d{4}")
_CUE = re.compile(
    r"(?i)phone|mobile|\bcall|\btel|\bcell|whatsapp|reach|contact|handy|電話|电话|手机"
)
_CUE_REACH = 40
# Where a number without a country code is tried, if a word near it speaks of a phone.
_REGIONS = ("US", "GB", "DE", "FR", "JP", "AU", "IN", "CN")
_WITHOUT_A_ZERO = ("US", "IN", "CN")
_FICTIONAL = re.compile(
    r"\d\d555\d{4}|1(?:(?:\d{3})?555\d{4,7}|\d{3}1234567)|44(?:7700900|2079460|1632960)\d+"
)


def contacts_in(text: str) -> Iterator[Sighting]:
    for found in _EMAIL.finditer(text) if "@" in text else ():
        is_login = _LOGIN_OF_A_URL.search(text, max(found.start() - 100, 0), found.start())
        if not (is_login or _STAND_IN.search(found[0])):
            yield _contact("email", found, found[0].lower())
    for found in _PHONE.finditer(text):
        if number := _phone_number(found):
            digits = f"{number.country_code}{number.national_number}"
            is_public = phonenumbers.number_type(number) == PhoneNumberType.TOLL_FREE
            if not (is_public or is_made_up(digits) or _FICTIONAL.fullmatch(digits)):
                yield _contact("phone", found, str(number.national_number))


def _contact(name: str, found: re.Match[str], value: str) -> Sighting:
    return Sighting(kind="personal", type=name, signal="YELLOW", span=found.span(), value=value)


def _phone_number(found: re.Match[str]) -> PhoneNumber | None:
    is_plain = "+" in found[0] or _NORTH_AMERICAN.fullmatch(found[0])
    is_cued = _CUE.search(found.string, max(found.start() - _CUE_REACH, 0), found.start())
    for region in _REGIONS[:1] if is_plain else _REGIONS if is_cued else ():
        try:
            number = phonenumbers.parse(found[0], region)
        except phonenumbers.NumberParseException:
            continue
        # What is called a phone number need only have the length of one.
        if is_plain and is_cued and phonenumbers.is_possible_number(number):
            return number
        is_dialled = is_plain or found[0].lstrip("(")[0] == "0" or region in _WITHOUT_A_ZERO
        if is_dialled and phonenumbers.is_valid_number(number):
            return number
    return None
