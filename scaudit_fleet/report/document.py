"""Results as JSON."""

from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO

from scaudit_fleet.paging import json_adapter, pages_of

_ROWS_PER_WRITE = 1000


def json_bytes(value: Any, kind: Any = None) -> bytes:
    """In ASCII, so that no id can carry a control character to a terminal."""
    kind = kind or type(value)
    return json_adapter(kind).dump_json(value, ensure_ascii=True)


def write_document(stream: BinaryIO, head: object, lists: Mapping[str, Iterable[Any]] = {}) -> None:
    """One object: the fields of `head`, and then lists that need not fit in memory."""
    stream.write(json_bytes(head)[:-1])
    for name, rows in lists.items():
        stream.write(f',"{name}":['.encode())
        separator = b""
        for page in pages_of(rows, _ROWS_PER_WRITE):
            stream.write(separator + json_bytes(page, list[type(page[0])])[1:-1])  # type: ignore[misc]
            separator = b","
        stream.write(b"]")
    stream.write(b"}\n")
