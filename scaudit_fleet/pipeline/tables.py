"""Tables: the dataclasses that stages pass to each other, and their stored form.

A job numbers several kinds of thing, and an array's type says which of them indexes it.
"""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cache, cached_property, partial
from typing import Annotated, Any, Generic, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.paging import json_adapter
from scaudit_fleet.text import DIGEST_BYTES, digest
from scaudit_fleet.version import __version__

T = TypeVar("T")

ByRecord = Annotated[Array, "each record of the input, in its order"]
ByText = Annotated[Array, "each distinct text, once for each own reference that it comes with"]
ByScan = Annotated[Array, "each text, before any is split by what its prompts supplied"]
ByGroup = Annotated[Array, "each group of exact copies with one verdict"]
ByHead = Annotated[Array, "each group that is no near-copy of another"]
ByReference = Annotated[Array, "each distinct reference, the shared ones first"]
ByPair = Annotated[Array, "each pair of heads"]
HeadNumbers = Annotated[Array, "some heads"]


class JsonRows(Generic[T]):
    """A column of objects. It is fetched only if it is used, and a row is parsed on demand."""

    def __init__(self, kind: Any, *fetchers: Callable[[], list[bytes]]) -> None:
        self.kind, self._fetchers = kind, fetchers

    @classmethod
    def of(cls, kind: Any, rows: Iterable[T]) -> "JsonRows[T]":
        return cls(kind, list(map(json_adapter(kind).dump_json, rows)).copy)

    @cached_property
    def lines(self) -> list[bytes]:
        return [line for fetch in self._fetchers for line in fetch()]

    def __getitem__(self, row: int) -> T:
        parsed: T = json_adapter(self.kind).validate_json(self.lines[row])
        return parsed

    def __iter__(self) -> Iterator[T]:
        return map(self.__getitem__, range(len(self.lines)))

    def __add__(self, other: "JsonRows[T]") -> "JsonRows[T]":
        return JsonRows(self.kind, *self._fetchers, *other._fetchers)

    def take(self, rows: Iterable[int]) -> "JsonRows[T]":
        return JsonRows(self.kind, [self.lines[row] for row in rows].copy)

    def part(self, rows: slice) -> "JsonRows[T]":
        return JsonRows(self.kind, self.lines[rows].copy)


@dataclass(frozen=True, kw_only=True)
class EncoderUse:
    """The base of a table whose stage may run the model."""

    tokens_encoded: int
    cache_hits: int = 0


def digest_rows(digests: Iterable[bytes]) -> Array:
    return np.frombuffer(b"".join(digests), np.uint8).reshape(-1, DIGEST_BYTES)


@cache
def _columns(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind, include_extras=True)
    return {field.name: hints[field.name] for field in fields(kind)}


@cache
def schema_of(kind: type) -> str:
    """Part of every stored table's name, so that none is ever read as another release's."""
    return digest(f"{__version__}{_columns(kind)}").hex()[:8]


def stored_form(table: Any) -> dict[str, bytes]:
    """Each column of JSON under its name, and all the others under an empty one."""
    values = {name: getattr(table, name) for name in _columns(table.__class__)}
    rows = {name: values.pop(name) for name, each in list(values.items()) if type(each) is JsonRows}
    np.savez(arrays := io.BytesIO(), allow_pickle=False, **values)
    return {"": arrays.getvalue()} | {name: b"\n".join(each.lines) for name, each in rows.items()}


def restored(kind: Any, fetch: Callable[[str], bytes]) -> Any:
    def lines(name: str) -> list[bytes]:
        return fetch(name).splitlines()

    arrays = np.load(io.BytesIO(fetch("")), allow_pickle=False)
    values = {name: each if each.ndim else each.item() for name, each in arrays.items()}
    for name, hint in _columns(kind).items():
        if get_origin(hint) is JsonRows:
            values[name] = JsonRows(get_args(hint)[0], partial(lines, name))
    return kind(**values)
