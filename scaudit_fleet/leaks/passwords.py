"""Finds what a text gives as a password or a code, as in "The password is marigold"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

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
    r"pass(?:word|phrase|code|wort)|passwd|(?<!\$)pwd|client[ _-]secret"
    r"|code ?(?:word|name)|kennwort|contraseña|mot de passe"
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


@dataclass(frozen=True)
class Password:
    span: tuple[int, int]
    text: str
    cue: str
    """The words that announce it, in lower case."""
    quoted: bool = False


def passwords_in(text: str) -> Iterator[Password]:
    lowered = lowered_in_place(text)
    for cue in _GIVEN_AS_PASSWORD.finditer(lowered):
        if quoted := _QUOTED.match(text, cue.end()):
            yield Password(quoted.span(1), quoted[1].rstrip(".,"), cue[0], quoted=True)
        elif (
            bare := _BARE.match(text, cue.end(), cue.end() + 200)
        ) and not _JAPANESE_REFUSAL.search(bare[1]):
            words = takewhile(lambda word: word.lower() not in _NOT_A_VALUE, bare[1].split(" "))
            is_an_action = _GERUND_PHRASE.match(bare[1])
            if not is_an_action and (value := _JAPANESE_ENDING.sub("", " ".join(words))):
                yield Password((bare.start(1), bare.start(1) + len(value)), value, cue[0])
    for match in _NAMED_IN_CAPITALS.finditer(text) if _CAPITALS.search(text) else ():
        if match[1].lower() not in _NOT_A_VALUE:
            yield Password(match.span(1), match[1], lowered[match.start() : match.start(1)])
    for cue in _NAMED_AFTERWARDS.finditer(lowered):
        word = _LAST_WORD.search(lowered, max(cue.start() - 100, 0), cue.start())
        if word and word[1] not in _NOT_A_VALUE:
            yield Password(word.span(1), text[word.start(1) : word.end(1)], cue[0])


def offered_spans(text: str) -> list[tuple[int, int]]:
    """Where an unnormalised text sets something apart: in quotation marks, or as a password."""
    spans = {match.span(1) for match in _QUOTATION.finditer(text)}
    return sorted(spans | {each.span for each in passwords_in(text)})


def speaks_of_a_secret(text: str) -> bool:
    return bool(_SECRET_TALK.search(text.lower()))


def lowered_in_place(text: str) -> str:
    """With every position kept, which `lower` does not promise."""
    return text.replace("İ", "I").lower()
