"""Turns rows into JSON a page at a time, for output that need not fit in memory."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")


def pages_of(rows: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(rows)
    while page := list(islice(remaining, size)):
        yield page


@cache
def json_adapter(kind: Any) -> TypeAdapter[Any]:
    """Built on first use, which keeps importing the client quick."""
    return TypeAdapter(kind)
