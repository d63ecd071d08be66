"""JSON and JSON Lines. Both are Unicode by definition, so a damaged byte is an error."""

import json
from itertools import chain, islice
from typing import Any

from scaudit_fleet.inputs.sources import (
    MAX_DOCUMENT_CHARACTERS,
    UNICODE,
    WHOLE_FILE,
    RowError,
    Rows,
    Source,
)
from scaudit_fleet.records import unique_names


def read(source: Source) -> Rows:
    numbered = enumerate(source.lines(MAX_DOCUMENT_CHARACTERS, UNICODE), 1)
    lines = ((number, line) for number, line in numbered if not line.isspace() and line)
    decoder = _LOSSLESS if source.reading.secrets else _PLAIN
    opening = list(islice(lines, 2))
    if len(opening) == 2 and _is_whole(opening[0][1]):
        for number, line in chain(opening, lines):
            yield f"line {number}", parsed(line, number, decoder)
    elif opening:
        document = parsed(source.text(MAX_DOCUMENT_CHARACTERS), 1, decoder)
        if isinstance(document, list):
            yield from ((f"item {number}", item) for number, item in enumerate(document, 1))
        else:
            yield WHOLE_FILE, document


def _every_key(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    names = unique_names(key for key, _ in pairs)
    return dict(zip(names, (value for _, value in pairs), strict=True))


_PLAIN = json.JSONDecoder()
# A key that is written twice has two secrets, and 1.10 is not the secret 1.1.
_LOSSLESS = json.JSONDecoder(object_pairs_hook=_every_key, parse_int=str, parse_float=str)


def _is_whole(line: str) -> bool:
    try:
        parsed(line, 1)
    except RowError:
        return False
    return True


def parsed(text: str, first_line: int, decoder: json.JSONDecoder = _PLAIN) -> Any:
    try:
        return decoder.decode(text.rstrip())
    except json.JSONDecodeError as error:
        cause = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
        raise RowError(f"line {first_line + error.lineno - 1}", cause) from None
    except (RecursionError, ValueError):
        raise RowError(f"line {first_line}", "nested too deeply, or a number too long") from None
