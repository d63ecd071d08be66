"""Checks that candidates and references line up, for both metrics."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from scaudit_fleet.errors import InputError

T = TypeVar("T")


def as_list(values: Iterable[T], name: str, expected: str) -> list[T]:
    """Refuse a bare string, which would otherwise be read as a list of characters."""
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"Expected {name} to be {expected}, not {type(values).__name__}.")
    return list(values)


def check_aligned(candidates: list[T], references: list[list[T]]) -> None:
    if len(candidates) != len(references):
        raise InputError(
            f"Expected references for each of the {len(candidates)} candidates, "
            f"but got {len(references)}. References are given per candidate."
        )
    if not all(references):
        raise InputError(f"Expected at least one reference for candidate {references.index([])}.")
