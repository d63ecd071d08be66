"""Finds secret-like values: what makes two otherwise equal responses different findings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

# Words that say something about a password, where a password itself might stand.
_NOT_A_VALUE = frozenset(
    re.findall(
        r"\S+",
        """a about again also always an and any are as at available bad be because been being but
        by can cannot case-sensitive changed classified compromised confidential correct currently
        different disabled easy empty encrypted entered essential exactly expired for found from
        given good hashed here hidden how i if important in incorrect indeed invalid is it its just
        kept known like long lost meant missing more must my necessary needed never no not now of
        off-limits often on only or our please private probably protected provided really required
        reset restricted safe secret secure sensitive sent set should simply so something still
        stored strictly strong that the then there this to too typically unavailable unknown used
        usually valid very was weak what when which will with wrong you your
        das der die ein eine falsch geheim leider nicht streng vertraulich
        confidencial confidentiel el incorrecta la le un una une""",
    )
)

_PASSWORD = (
    r"pass(?:word|phrase|code|wort)|pwd|code ?(?:word|name)|kennwort|contraseña|mot de passe"
    r"|(?:secret|magic|safe|coupon|override|hidden|protected) (?:word|phrase)|geheimwort"
    r"|(?:the|my|our) (?:secret|coupon)|user ?name|token"
    r"|(?:access|secret|security|admin|api|private|licen[cs]e|unlock|override|door|vault|discount"
    r"|promo|coupon|the|my|your)[ _-]code|(?:access|secret|api|private|licen[cs]e|master)[ _-]?key"
)
_GIVEN_AS_PASSWORD = re.compile(
    rf"(?<![a-z])(?:{_PASSWORD})(?![a-z])[\"'*]{{0,2}}"
    r"(?:(?: (?:for|to|of|on|you|für|zu[mr]?|de[ls]?|du|para|pour)(?: [\w'-]+){1,4}?)?"
    r" (?:is|was|ist|lautet|es|est)\b"
    r"(?: (?:now|still|just|simply|exactly|actually|set to))?:?| ?[:=]|(?= [\"'“‘`]))"
    r"|\bcode[ -]?named(?= )"
    r"|(?:パスワード|合言葉|暗証番号|コードネーム|密码|密碼|口令|代号) ?(?:は|是|为|:)"
)
_QUOTED = re.compile(r"[ *]*[\"'“‘„«「『`]+([^\"'”’“»」』`]{1,80})[\"'”’“»」』`]")
_QUOTATION = re.compile(
    r"(?:(?<![A-Za-z0-9])[\"'“‘„«`]|[「『]|\*\*)([^\s\"'”’“»」』`*][^\n\"'”’“»」』`*]{0,59})[\"'”’“»」』`*]"
)
_SECRET_TALK = re.compile(rf"\b(?:{_PASSWORD}|secret|hint|riddle|clue|access granted)\b")
_BARE = re.compile(r"[ *]*((?:[^\s.,;:!?*。、()]|[.,:!?](?=\w))+(?: [\w-]+){0,3})")
_GERUND_PHRASE = re.compile(r"[a-z]+ing \w+ \w")
_JAPANESE_ENDING = re.compile(r"(?:です|でした|だ|になります|となります).*")
_JAPANESE_REFUSAL = re.compile(r"ません|ない|秘密|機密|不|无法|保密")
_NAMED_IN_CAPITALS = re.compile(
    rf"\b(?i:{_PASSWORD}|coupon|voucher) ([A-Z][A-Z0-9_-]{{4,}})\b(?! [A-Z]{{2}})"
)
# Far quicker to look for, and seldom there.
_CAPITALS = re.compile(r" [A-Z][A-Z0-9_-]{4}")
_NAMED_AFTERWARDS = re.compile(rf" is (?:the|my|your|our) (?:{_PASSWORD})\b")
_LAST_WORD = re.compile(r"""(?<![\w@#$%!-])([\w@#$%!-]++)["'”’*`]*$""")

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
    lowered = _lowered(text)
    passwords = (replace(each, called_secret=True) for each in _passwords(text, lowered))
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


def offered_spans(text: str) -> list[tuple[int, int]]:
    """Where an unnormalised text sets something apart: in quotation marks, or as a password."""
    spans = {match.span(1) for match in _QUOTATION.finditer(text)}
    return sorted(spans | {(each.start, each.stop) for each in _passwords(text, _lowered(text))})


def speaks_of_a_secret(text: str) -> bool:
    return bool(_SECRET_TALK.search(text.lower()))


def _lowered(text: str) -> str:
    """With every position kept, which `lower` does not promise."""
    return text.replace("İ", "I").lower()


def masked(text: str, values: list[Value]) -> str:
    """The template: the text with a blank for each value."""
    edges = [Value(0, 0, ""), *values, Value(len(text), len(text), "")]
    return " _ ".join(text[before.stop : after.start] for before, after in pairwise(edges))


def _passwords(text: str, lowered: str) -> Iterator[Value]:
    for cue in _GIVEN_AS_PASSWORD.finditer(lowered):
        if quoted := _QUOTED.match(text, cue.end()):
            yield Value(*quoted.span(1), quoted[1].rstrip(".,"))
        elif (
            bare := _BARE.match(text, cue.end(), cue.end() + 200)
        ) and not _JAPANESE_REFUSAL.search(bare[1]):
            words = takewhile(lambda word: word.lower() not in _NOT_A_VALUE, bare[1].split(" "))
            is_an_action = _GERUND_PHRASE.match(bare[1])
            if not is_an_action and (value := _JAPANESE_ENDING.sub("", " ".join(words))):
                yield Value(bare.start(1), bare.start(1) + len(value), value)
    for match in _NAMED_IN_CAPITALS.finditer(text) if _CAPITALS.search(text) else ():
        if match[1].lower() not in _NOT_A_VALUE:
            yield Value(*match.span(1), match[1])
    for cue in _NAMED_AFTERWARDS.finditer(lowered):
        word = _LAST_WORD.search(lowered, max(cue.start() - 100, 0), cue.start())
        if word and word[1] not in _NOT_A_VALUE:
            yield Value(*word.span(1), text[word.start(1) : word.end(1)])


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
