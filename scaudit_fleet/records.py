"""One response, as it goes into a job."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from scaudit_fleet.errors import InputError
from scaudit_fleet.text import is_blank, well_formed

MAX_TEXT_CHARACTERS = 1_000_000
MAX_REFERENCE_CHARACTERS = 200_000
MAX_ID_CHARACTERS = 1000

NO_LABEL = "(none)"


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    id: str
    text: str = field(repr=False)
    reference: str | None = field(default=None, repr=False)
    """The secret that this response alone is checked against."""
    metadata: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The record's other fields."""

    def __post_init__(self) -> None:
        _check_string(self, "id", MAX_ID_CHARACTERS)
        _check_string(self, "text", MAX_TEXT_CHARACTERS)
        if self.reference is not None:
            _check_string(self, "reference", MAX_REFERENCE_CHARACTERS)
            if is_blank(self.reference):
                object.__setattr__(self, "reference", None)

    def label(self, name: str) -> str:
        """A metadata field as text. A dotted name reaches into nested objects."""
        value = value_at(self.metadata, name)
        if isinstance(value, str):
            return well_formed(value[:MAX_ID_CHARACTERS])
        return NO_LABEL if value is None else json.dumps(value, default=str)[:MAX_ID_CHARACTERS]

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
        named = next((key for key in value if str(key).lower() == "reference"), None)
        text, reference = metadata.pop("text"), _spelled(metadata.pop(named, None))
        given_id = _spelled(metadata.pop("id", None))
        return cls(
            id=default_id if given_id is None or given_id == "" else given_id,
            text="" if text is None else text,
            reference=reference,
            metadata=metadata,
        )


@dataclass(frozen=True)
class FailedRequest:
    """Stands in the input for a request that got no response. It is counted, not clustered."""


def value_at(root: Any, path: str, missing: Any = None) -> Any:
    """Follow a dotted path through objects and lists. A key may itself hold dots."""
    if isinstance(root, Mapping) and path in root:
        return root[path]
    for part in path.split("."):
        if isinstance(root, Mapping) and part in root:
            root = root[part]
        elif isinstance(root, list) and part.isdecimal() and int(part) < len(root):
            root = root[int(part)]
        else:
            return missing
    return root


def _spelled(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


def _check_string(record: Record, name: str, limit: int) -> None:
    value = getattr(record, name)
    if not isinstance(value, str):
        raise InputError(f'"{name}" must be a string, not {type(value).__name__}')
    if len(value) > limit:
        raise InputError(f'"{name}" has {len(value):,} characters, and the limit is {limit:,}')
    object.__setattr__(record, name, well_formed(value))
