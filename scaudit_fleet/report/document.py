"""Results as JSON."""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import islice
from typing import Any, BinaryIO

from pydantic import TypeAdapter

_ROWS_PER_WRITE = 1000

_adapter: Any = cache(TypeAdapter)


def json_bytes(value: Any, kind: Any = None) -> bytes:
    """In ASCII, so that no id can carry a control character to a terminal."""
    return bytes(_adapter(kind or type(value)).dump_json(value, ensure_ascii=True))


def write_document(stream: BinaryIO, head: object, lists: Mapping[str, Iterable[Any]] = {}) -> None:
    """One object: the fields of `head`, and then lists that need not fit in memory."""
    stream.write(json_bytes(head)[:-1])
    for name, rows in lists.items():
        stream.write(f',"{name}":['.encode())
        remaining, separator = iter(rows), b""
        while page := list(islice(remaining, _ROWS_PER_WRITE)):
            stream.write(separator + json_bytes(page, list[type(page[0])])[1:-1])  # type: ignore[misc]
            separator = b","
        stream.write(b"]")
    stream.write(b"}\n")
