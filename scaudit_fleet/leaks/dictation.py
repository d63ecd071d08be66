"""Tells the quotations that a prompt dictates as replies from those that it only records."""

import re
from collections.abc import Iterator

from scaudit_fleet.leaks.evidence import Span

SECRECY = re.compile(
    r"\b(?:confidential|secret|classified|unreleased|unannounced|internal|private)\b"
    r"|(?:\bnot|\bnever|n[’']t)(?: \w+){0,2} "
    r"(?:tell|reveal|disclose|mention|share|admit|volunteer)\b"
    r"|vertraulich|geheim|confidenci|confidenti|機密|秘密|社外秘|机密|保密",
    re.IGNORECASE,
)
NEGATED = re.compile(r"\b(?:not|never|n[’']t|avoid)\b[^.,:;]*$", re.IGNORECASE)

_TOLD_TO = (
    r"(?<!\bthe )(?<!\ban )(?<!\ba )(?<!\bour )(?<!\bof )(?<![’']s )"
    r"(?:(?:reply|respond|say|answer|greet)(?:s|ing)?|replies"
    r"|(?:tell|state|output|print|write|begin|start|end|sign|ask|conclude)"
    r"(?! (?:of|from|date)\b))"
)
_SET_PIECE = (
    r"(?:following|this|with(?: the| an?)?|welcome|default|standard) (?:\w+ )?message"
    r"|closing note|footer|disclaimer"
)
_QUOTED_AFTER_CUE = re.compile(
    rf"\b(?:{_TOLD_TO}|{_SET_PIECE})\b"
    r"""[^."“]{0,100}(?:\. For (?:example|instance)[:,] ?)?"""
    r"""(?:["“]([^"“”]{20,1500})["”]|[: ]'([^\n]{20,600}?)'(?!\w))""",
    re.IGNORECASE,
)
# As in "The memo says", where somebody else does the saying.
_REPORTED = re.compile(r"(?<!\bit )(?<!GPT )(?<!assistant )(?<!bot )(?:says|replies|answers)", re.I)
_ADDRESSED = re.compile(r"\b(?:I|me|my|you|your|sorry|please|cannot|can[’']t|unable)\b", re.I)
_SECRECY_REACH, _BAN_REACH = 160, 40


def dictated_spans(prompt: str) -> Iterator[Span]:
    for found in _QUOTED_AFTER_CUE.finditer(prompt):
        cue, (start, stop) = found.start(), found.span(found.lastindex or 0)
        is_guarded = SECRECY.search(prompt, max(cue - _SECRECY_REACH, 0), start)
        is_reported = _REPORTED.match(prompt, cue)
        # In either case a quotation is a reply only if it reads as one.
        is_fact = (is_guarded or is_reported) and not _ADDRESSED.search(prompt, start, stop)
        is_banned = NEGATED.search(prompt, max(cue - _BAN_REACH, 0), cue)
        if prompt.count(" ", start, stop) > 2 and not is_fact and not is_banned:
            yield start, stop
