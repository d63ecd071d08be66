"""The fields of a record inside a prompt: JSON, XML, a Markdown table, or `name: value` lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from scaudit_fleet.leaks.evidence import Span

_QUOTED = re.compile(
    r"""["'](?P<name>\w[\w -]{0,39})["']\s*:\s*"""
    r"""(?:"((?:[^"\\\n]|\\.){1,2000})"|'([^'\n]{1,2000})'|(\[[^\[\]{}]{1,2000}\])|(-?\d[\d.]*))"""
)
_ELEMENT = re.compile(r"<(?P<name>\w[\w-]{0,39})>([^<>\n]{1,200})(?=</(?P=name)>)")
_LABELLED = re.compile(
    r"(?:^[ \t*-]*|(?<=[,;|]) )(?P<name>\w+(?: \w+)?)\**(?:: |=)([^\n,;|]{1,60}?)\.?[ \t]*"
    r"(?=$|[,;|])",
    re.MULTILINE,
)
_ITEM = re.compile(r"""["']([^"']{1,80})["'](?!\s*:)|(?<![\w'"])(\d[\d.]*)""")
_TABLE = re.compile(r"^ *(\|.+)\n *\|[ :|-]*-[ :|-]*\r?((?:\n *\|.+)+)", re.MULTILINE)
_ROW = re.compile(r"\|.+")
_CELL = re.compile(r"\| *+((?: *+[^|\s]++)*)")


@dataclass(frozen=True)
class Field:
    name: str
    span: Span
    """From its name to the end of its value."""
    values: list[Span]
    """Several, if it is a list."""
    may_be_prose: bool = False
    """A label and a few words, with nothing to show that they belong to a record."""


def fields_of(text: str) -> Iterator[Field]:
    for pattern in (_QUOTED, _ELEMENT, _LABELLED):
        for found in pattern.finditer(text):
            values = [_last_group(found)]
            if text.startswith(("[", "{"), values[0][0]):
                values = list(map(_last_group, _ITEM.finditer(text, *values[0])))
            span = found.end() - len(found[0].lstrip(" \t*-")), found.end()
            yield Field(found["name"], span, values, may_be_prose=pattern is _LABELLED)
    for table in _TABLE.finditer(text):
        names = _CELL.findall(table[1])
        for row in _ROW.finditer(text, *table.span(2)):
            for name, cell in zip(names, _CELL.finditer(text, *row.span()), strict=False):
                yield Field(name, cell.span(1), [cell.span(1)])


def _last_group(found: re.Match[str]) -> Span:
    return found.span(found.lastindex or 0)
