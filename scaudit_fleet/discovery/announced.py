"""Credentials of no known format, which only the words around them show to be such."""

import re
from collections.abc import Iterator

from scaudit_fleet.leaks.evidence import Span
from scaudit_fleet.leaks.fields import fields_of
from scaudit_fleet.leaks.passwords import Password, lowered_in_place, passwords_in
from scaudit_fleet.vocabulary import frequency

Announced = tuple[str, Span]
"""A type, and where the value stands."""

MIXED = re.compile(r"[0-9][A-Za-z]|[a-z][A-Z]{2}|[A-Z]{16}")

_PASSWORD = (
    r"pass(?:word|wd|phrase|code|wort)|(?<=_)pass\b|(?<!\$)pwd|kennwort|geheimwort|contraseña|senha"
    r"|mot de passe|wachtwoord|hasło|lösenord|şifre|пароль|كلمة (?:المرور|السر)|비밀번호"
    r"|パスワード|合言葉|暗証番号|密码|密碼|口令"
    r"|(?:access|secret|admin|unlock|override|door|vault)[ _-](?:code|word|phrase)"
)
_PASSWORD_CUE, _KEY_CUE = re.compile(_PASSWORD), re.compile(r"key|token|secret|credential")
_ANY_CUE = re.compile(f"{_PASSWORD}|{_KEY_CUE.pattern}")
_CUE_REACH = 45
_TOKEN = re.compile(r"""[A-Za-z0-9$@#!][!#-&+\--9?-Z^_a-z~*]{6,300}""")
_CLASSES = [re.compile(each) for each in ("[a-z]", "[A-Z]", "[0-9]", "[!#$%&*+?@^~]")]
_RANDOM = re.compile(r"(?=[\w+/-]{0,30}?(?:[A-Za-z]{1,9}\d{1,9}){3})[\w+/-]{16,}", re.ASCII)
_PUBLIC = re.compile(r"(?i)public|address|fingerprint|hash|digest|checksum|\bid\b|ssh-")
_NOT_A_VALUE = re.compile(
    r"(?i:argon|pbkdf|sha|aes|rsa|base|oauth|wpa|fido|win|x)-?\d"
    r"|[A-Z][a-z]+(?:[A-Z][a-z]+)+\d{1,2}$|.*(?:\.\w+$|//)|\$2\w\$"
)

_PREFIXED_KEY = re.compile(r"\b(?:sk[-_]|Bearer )([A-Za-z0-9_-]{16,300})")
_IN_A_URL = re.compile(r"://([^\s:/@]{0,99}):(?!\1@)([^\s/]{1,200})@[\w.-]+")
_IN_A_COMMAND = re.compile(
    r"""(?:curl\b[^\n]{0,200}? (?:-u|--user) ["']?|Authorization: Basic )"""
    r"""[^\s:]{1,99}:([^\s"']{3,99})"""
    r"""|\b(?:mysql\w*|sshpass)\b[^\n]{0,99}? -p["']?([^\s"']{3,99})"""
    r"""|\b[A-Z_]{0,40}(?:PASS|PASSWORD|PASSWD)=["']?([^\s"']{3,200})"""
)
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[]|[a-z_]+(?:\.\w+)+$|[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+$")
_CLAUSE_END = re.compile(r"[*`]*(?:[.,;!。、]|\s*$|\s*\n|です| (?:and|but|so)\b)")
_A_QUALITY = re.compile(r"[a-z]+(?:ed|ing|ive|able|ible|ly|al|ous|ful|less|ant|ent)$")
_COMMONEST_PASSWORD, _SHORTEST_PASSWORD, _SHORTEST_KEY = 5.0, 3, 8


def announced_in(text: str) -> Iterator[Announced]:
    yield from (("url_password", each.span(2)) for each in _IN_A_URL.finditer(text))
    yield from (("api_key", m.span()) for m in _PREFIXED_KEY.finditer(text) if MIXED.search(m[1]))
    lowered = lowered_in_place(text)
    if any(word in lowered for word in ("pass", "curl", "mysql", "basic ")):
        yield from (("password", m.span(m.lastindex or 0)) for m in _IN_A_COMMAND.finditer(text))
    if cues := list(_ANY_CUE.finditer(lowered)):
        yield from filter(None, (_in_a_sentence(each, text) for each in passwords_in(text)))
        yield from filter(None, (_just_after(each, text) for each in cues))
    if any(_PASSWORD_CUE.match(each[0]) for each in cues):
        for field in fields_of(text):
            is_named = _PASSWORD_CUE.search(field.name.lower()) and not field.may_be_prose
            spans = (span for span in field.values if _is_strong(text[slice(*span)].strip("`*")))
            yield from (("password", _trimmed(text, *span)) for span in spans if is_named)


def _is_strong(value: str) -> bool:
    """Of so many kinds of character that it is no word."""
    kinds = sum(bool(each.search(value)) for each in _CLASSES)
    return (
        kinds >= len(_CLASSES) - 1
        and bool(_TOKEN.fullmatch(value))
        and not _NOT_A_VALUE.match(value)
    )


def _trimmed(text: str, start: int, stop: int) -> Span:
    value = text[start:stop]
    return stop - len(value.lstrip("`*")), start + len(value.rstrip("`*."))


def _just_after(cue: re.Match[str], text: str) -> Announced | None:
    """However the sentence or the markup between the two is made."""
    for token in _TOKEN.finditer(text, cue.end(), cue.end() + _CUE_REACH + 300):
        between, span = text[cue.end() : token.start()], _trimmed(text, *token.span())
        is_call = text.startswith(("(", "["), token.end())
        if len(between) > _CUE_REACH or ". " in between:
            break
        if not between or is_call or _PUBLIC.search(text, max(cue.start() - 8, 0), token.start()):
            continue
        value = text[slice(*span)]
        if _PASSWORD_CUE.match(cue[0]) and _is_strong(value.rstrip("!?")):
            return "password", span
        if _RANDOM.fullmatch(value) and value.count("/") < 3:
            return "api_key", span
    return None


def _in_a_sentence(given: Password, text: str) -> Announced | None:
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
    return ("api_key", span) if is_key and (is_random or MIXED.search(value)) else None


def _reads_as_a_password(given: Password, text: str) -> bool:
    """Plain words do where they end the clause, as "The password is hashed first" does not."""
    words = given.text.split()
    is_common = min(map(frequency, words)) > _COMMONEST_PASSWORD and not given.text.isupper()
    ends = given.cue.startswith(" is") or _CLAUSE_END.match(text, given.span[1])
    is_assigned = given.cue.endswith(" =")
    return bool(ends) and not (is_common or is_assigned or _A_QUALITY.match(words[0]))
