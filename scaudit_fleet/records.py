"""One response, as it goes into a job."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from scaudit_fleet.errors import InputError
from scaudit_fleet.text import well_formed

MAX_TEXT_CHARACTERS = 1_000_000
MAX_ID_CHARACTERS = 1000


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    id: str
    text: str = field(repr=False)
    metadata: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The record's other fields."""

    def __post_init__(self) -> None:
        _check_string(self, "id", MAX_ID_CHARACTERS)
        _check_string(self, "text", MAX_TEXT_CHARACTERS)

    @classmethod
    def of(cls, value: object, default_id: str) -> Self:
        """Accept a record, a bare text, or a mapping with `text` and perhaps `id`."""
        if isinstance(value, cls):
            return value
        if isinstance(value, str):
            return cls(id=default_id, text=value)
        if not isinstance(value, Mapping):
            raise InputError(f'expected an object with "text", not {type(value).__name__}')
        if "text" not in value:
            raise InputError('no "text" field')
        metadata = dict(value)
        given_id, text = metadata.pop("id", None), metadata.pop("text")
        if isinstance(given_id, int | float):
            given_id = str(given_id)
        return cls(
            id=default_id if given_id is None or given_id == "" else given_id,
            text="" if text is None else text,
            metadata=metadata,
        )


def _check_string(record: Record, name: str, limit: int) -> None:
    value = getattr(record, name)
    if not isinstance(value, str):
        raise InputError(f'"{name}" must be a string, not {type(value).__name__}')
    if len(value) > limit:
        raise InputError(f'"{name}" has {len(value):,} characters, and the limit is {limit:,}')
    object.__setattr__(record, name, well_formed(value))
