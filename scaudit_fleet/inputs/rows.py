"""Rows from JSON, JSON Lines, Parquet and plain text, each with its place in the file."""

import json
from collections.abc import Iterator
from typing import Any, TextIO

from scaudit_fleet.errors import InputError
from scaudit_fleet.inputs.sources import Source

Rows = Iterator[tuple[str, Any]]

MAX_LINE_CHARACTERS = 1 << 28
"""A whole JSON document may stand on one line."""


class RowError(InputError):
    def __init__(self, place: str, cause: str) -> None:
        super().__init__(f"{place}: {cause}")


def text_lines(stream: TextIO) -> Iterator[tuple[int, str]]:
    """Those that are not blank, with their numbers."""
    for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_CHARACTERS), ""), 1):
        if len(line) == MAX_LINE_CHARACTERS:
            raise RowError(
                f"line {number}", f"over the limit of {MAX_LINE_CHARACTERS:,} characters"
            )
        # Files joined end to end keep their byte-order marks.
        if (line := line.removeprefix("\ufeff")).strip():
            yield number, line.removesuffix("\n")


def json_rows(stream: TextIO, suffix: str) -> Rows:
    first = next(text_lines(stream), (0, ""))[1].strip()
    stream.seek(0)
    if first.startswith("[") or first == "{" or (suffix == ".json" and not _is_json(first)):
        text = stream.read(MAX_LINE_CHARACTERS)
        if len(text) == MAX_LINE_CHARACTERS:
            raise RowError("line 1", "too large for one JSON document. Use JSON Lines")
        document = _parse(text.removeprefix("\ufeff"), 1)
        items = document if isinstance(document, list) else [document]
        yield from ((f"item {number}", item) for number, item in enumerate(items, 1))
        return
    for number, line in text_lines(stream):
        if not isinstance(row := _parse(line, number), dict):
            raise RowError(f"line {number}", f"expected an object, not {type(row).__name__}")
        yield f"line {number}", row


def _is_json(line: str) -> bool:
    try:
        _parse(line or "{}", 1)
    except RowError:
        return False
    return True


def _parse(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
        raise RowError(f"line {first_line + error.lineno - 1}", cause) from None
    except (RecursionError, ValueError):
        raise RowError(f"line {first_line}", "nested too deeply, or a number too long") from None


def parquet_rows(source: Source) -> Rows:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise RowError("Parquet", "install the extra, scaudit-fleet[parquet]") from None
    try:
        batches = parquet.ParquetFile(source.binary).iter_batches(batch_size=2048)
        rows = (row for batch in batches for row in batch.to_pylist())
        yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))
    except ArrowException as error:
        raise RowError("Parquet", f"the file is damaged ({type(error).__name__})") from None
