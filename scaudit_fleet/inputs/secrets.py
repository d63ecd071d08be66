"""A text file of references: a list of secrets, or one prompt."""

import re
from collections.abc import Iterable

from scaudit_fleet.inputs.rows import Rows

_MARKUP = re.compile(r"^[ \t]*+(?:#+ |[-*•] |\d+[.)] )|:[ \t]*$", re.MULTILINE)
_BULLET = re.compile(r"[ \t]*(?:[-*•]|\d+[.)]) +(?=\S)")
_ASSIGNMENT = re.compile(r"(?:export )?([A-Z][A-Z0-9_]+) ?= ?[\"']?(\S.*?)[\"']?")
_SENTENCE = re.compile(r"(?:\S+ ){6}|[。！？]")
# Shorter values in a .env file are switches, such as "true" or "1".
_SHORTEST_ASSIGNED = 5


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("# ")


def is_one_prompt(text: str) -> bool:
    lines = [line for line in text.splitlines() if not _is_comment(line)]
    return bool(_MARKUP.search(text)) and any(_SENTENCE.search(line[:1000]) for line in lines)


def listed_secrets(file_name: str, lines: Iterable[tuple[int, str]]) -> Rows:
    for number, line in lines:
        if _is_comment(line):
            continue
        name, text = (
            f"{file_name}:{number}",
            line[bullet.end() :] if (bullet := _BULLET.match(line)) else line,
        )
        assigned = _ASSIGNMENT.fullmatch(text.strip())
        if assigned and len(assigned[2]) >= _SHORTEST_ASSIGNED and assigned[2].lower() != "false":
            name, text = assigned[1], assigned[2]
        yield f"line {number}", {"id": name, "text": text}
