"""What a job's stages leave for each other. All of it is deleted when the job ends."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.store.job import StoredJob

T = TypeVar("T")

# One Redis command moves at most this much, so that none holds the server up.
_PIECE_BYTES = 8 << 20


class Workspace:
    """Holds dataclasses whose fields are arrays, numbers or strings, in NumPy's own format."""

    def __init__(self, job: StoredJob) -> None:
        self.job = job

    def texts(self, keys: Array) -> list[str]:
        stored = self.job.read(self.job.keys.texts, [key.tobytes() for key in keys])
        return [text.decode() for text in stored]

    def save(self, tables: Mapping[str, Any]) -> None:
        pending: dict[str, bytes] = {}
        pending_bytes = 0
        for name, table in tables.items():
            for piece_name, piece in _pieces(name, table).items():
                pending[piece_name] = piece
                pending_bytes += len(piece)
                if pending_bytes >= _PIECE_BYTES:
                    self.job.write(self.job.keys.work, pending)
                    pending, pending_bytes = {}, 0
        self.job.write(self.job.keys.work, pending)

    def load(self, name: str, kind: type[T]) -> T:
        stream = io.BytesIO()
        while stream.tell() % _PIECE_BYTES == 0:
            (piece,) = self.job.read(self.job.keys.work, [f"{name}:{stream.tell()}"])
            if not stream.write(piece):
                break
        stream.seek(0)
        return table_from(stream, kind)


def table_bytes(table: Any) -> bytes:
    stream = io.BytesIO()
    for field in fields(table):
        np.save(stream, getattr(table, field.name), allow_pickle=False)
    return stream.getvalue()


def table_from(stream: io.BytesIO, kind: type[T]) -> T:
    values = [np.load(stream, allow_pickle=False) for _ in fields(kind)]  # type: ignore[arg-type]
    return kind(*(value if value.ndim else value.item() for value in values))


def as_lines(lines: Iterable[bytes]) -> Array:
    """Lets a table hold JSON, a line for each row."""
    return np.frombuffer(b"".join(line + b"\n" for line in lines), np.uint8)


def lines_of(column: Array) -> list[bytes]:
    return column.tobytes().splitlines()


def _pieces(name: str, table: Any) -> dict[str, bytes]:
    data = table_bytes(table)
    # The last piece is short, if need be empty, which tells the reader to stop.
    starts = range(0, len(data) + 1, _PIECE_BYTES)
    return {f"{name}:{start}": data[start : start + _PIECE_BYTES] for start in starts}
