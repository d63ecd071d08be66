"""JSON Lines, plain or gzipped."""

import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from scaudit_fleet.errors import InputError
from scaudit_fleet.records import MAX_TEXT_CHARACTERS, Record

_GZIP_MAGIC = b"\x1f\x8b"
# Room for the longest text with every character escaped, and as much again for other fields.
_MAX_LINE_BYTES = 24 * MAX_TEXT_CHARACTERS


def read_records(paths: Iterable[Path]) -> Iterator[Record]:
    for path in paths:
        try:
            with path.open("rb") as file:
                zipped = file.peek(2).startswith(_GZIP_MAGIC)
                yield from _parse(path, gzip.GzipFile(fileobj=file) if zipped else file)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}.") from None


def _parse(path: Path, file: io.BufferedIOBase) -> Iterator[Record]:
    for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE_BYTES), b""), 1):
        try:
            if len(line) == _MAX_LINE_BYTES:
                raise InputError(f"the line is over the limit of {_MAX_LINE_BYTES:,} bytes")
            if text := line.decode("utf-8-sig").strip():
                value = json.loads(text)
                if not isinstance(value, dict):
                    raise InputError(f'expected an object with "text", not {type(value).__name__}')
                yield Record.of(value, default_id=f"{path.name}:{number}")
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: {_cause(error)}.") from None


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
    if isinstance(error, UnicodeDecodeError):
        return "not UTF-8 text"
    return "nested too deeply" if isinstance(error, RecursionError) else str(error)
