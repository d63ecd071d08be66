"""What a process keeps between units, where building it takes longer than a unit's own work."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")

_slots: dict[str, tuple[Hashable, Any]] = {}


def kept(slot: str, key: Hashable, build: Callable[[], T]) -> T:
    """A slot holds one value. The old one goes before the new is built, so never both exist."""
    if slot not in _slots or _slots[slot][0] != key:
        _slots.pop(slot, None)
        _slots[slot] = key, build()
    value: T = _slots[slot][1]
    return value
