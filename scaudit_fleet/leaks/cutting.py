"""Cuts a prompt into its sentences or rules."""

import re
from collections.abc import Iterator

from scaudit_fleet.leaks.evidence import Span

_BREAK = re.compile(
    r"\n(?![a-z]+ [a-z])\s*|(?<=[。！？；])|(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DM]r\.)(?<![ei]\.[ge]\.)"
    r"""(?<!\b\d\.)\s+(?![a-z])|(?<=[.!?]["”])\s+(?![a-z])"""
)
_CLAUSE = re.compile(r".{150,400}?[,;，、]|.{1,400}", re.DOTALL)
_LONGEST_STATEMENT = 400
_TRIMMED = re.compile(r"(?:[\s#*>•-]|\d{1,2}[.)] )*+(.*\S)", re.DOTALL)


def sentence_spans(text: str, start: int, stop: int) -> Iterator[Span]:
    breaks = [edge for found in _BREAK.finditer(text, start, stop) for edge in found.span()]
    edges = [start, *breaks, stop]
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        is_long = last - first > _LONGEST_STATEMENT
        clauses = (
            [c.span() for c in _CLAUSE.finditer(text, first, last)] if is_long else [(first, last)]
        )
        for clause in clauses:
            if (trimmed := _TRIMMED.match(text, *clause)) and any(map(str.isalnum, trimmed[1])):
                yield trimmed.span(1)
