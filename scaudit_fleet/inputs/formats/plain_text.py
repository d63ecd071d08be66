"""Plain text: a response a line, a list of secrets, or one prompt."""

import io
import re
from collections.abc import Iterator

from scaudit_fleet.inputs.formats.settings_files import is_padded_key
from scaudit_fleet.inputs.references import sounds_secret
from scaudit_fleet.inputs.sources import WHOLE_FILE, RowError, Rows, Source
from scaudit_fleet.records import MAX_REFERENCE_CHARACTERS

_MARKUP = re.compile(r"^[ \t]*+(?:#+ |[-*•] |\d+[.)] )|:[ \t]*$")
_BULLET = re.compile(r"^[ \t]*(?:[-*•]|\d+[.)]) +(?=\S)")
_SENTENCE = re.compile(r"^\s*+(?:\S++ +){6}|[。！？]")
_LONE_WORD = re.compile(r"\w\S{2,}(?<![:.,>*])")
_NAMED = re.compile(r"(?:export )?([A-Za-z_][\w.-]*(?: \w+)?) *(=|: ) *(\S.*)")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]+")
_COMMENTED = re.compile(r"(\S+)\s+# .*")
# A prompt has a few lines of one word, such as headings. A list has many.
_LIST_SHARE = 1 / 3


def read(source: Source) -> Rows:
    if not source.reading.secrets:
        return ((f"line {number}", line) for number, line in _lines(source))
    lines = [line for _, line in _lines(source)]
    content = [_BULLET.sub("", line).strip() for line in lines if not _is_comment(line)]
    # In a folder a file is one prompt unless it is plainly a list, and alone it is the reverse.
    marked = source.reading.in_folder or any(map(_MARKUP.search, lines))
    if not marked or not any(map(_SENTENCE.search, content)):
        is_single = source.reading.in_folder and len(lines) == 1 and not _NAMED.match(lines[0])
        return read_prompt(source) if is_single else read_list(source)
    if sum(bool(_LONE_WORD.fullmatch(line) or _assigned(line)) for line in content) >= (
        _LIST_SHARE * len(content)
    ):
        cause = "could be one prompt, or a secret on each line. End its name in .prompt or .list"
        raise RowError(WHOLE_FILE, cause)
    if not source.reading.in_folder:
        source.reading.note(f"Reading {source.name} as one prompt. For a list, call it *.list.")
    return read_prompt(source)


def read_prompt(source: Source) -> Rows:
    yield WHOLE_FILE, {"id": source.file_name, "text": source.text(MAX_REFERENCE_CHARACTERS)}


def read_list(source: Source) -> Rows:
    for number, line in _lines(source):
        if _is_comment(line):
            continue
        name, text = f"{source.file_name}:{number}", _BULLET.sub("", line)
        if assigned := _assigned(text.strip()):
            # What stands before `=` may be half of a password, and names are shown everywhere.
            yield (
                WHOLE_FILE,
                {assigned[0] if _VARIABLE.fullmatch(assigned[0]) else name: assigned[1]},
            )
        else:
            commented = _COMMENTED.fullmatch(text.strip())
            yield (
                f"line {number}",
                {"id": name, "text": commented[1] if commented else text.strip()},
            )


def _assigned(line: str) -> tuple[str, str] | None:
    """The name and the value of a line such as `API_KEY=…` or `password: …`."""
    from dotenv import dotenv_values

    if is_padded_key(line) or not (named := _NAMED.fullmatch(line)):
        return None
    name, sign, typed = named.groups()
    if not (sounds_secret(name) or (sign == "=" and _VARIABLE.fullmatch(name))):
        return None
    value = dotenv_values(stream=io.StringIO(f"value={typed}"), interpolate=False).get("value")
    return name, value or typed


def _lines(source: Source) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(source.lines(), 1):
        if line.strip():
            yield number, line.removesuffix("\n")


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("# ")
