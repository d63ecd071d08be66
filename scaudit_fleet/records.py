"""One response or reference, as it goes into a job."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from scaudit_fleet.errors import InputError
from scaudit_fleet.text import is_blank, nfkc, well_formed

MAX_TEXT_CHARACTERS = 1_000_000
MAX_REFERENCE_CHARACTERS = 200_000
MAX_REFERENCES = 100_000
MAX_ID_CHARACTERS = 1000

NO_LABEL = "(none)"

Asked = tuple[tuple[int, str], ...]
"""Each turn of the attacker's, with how many characters the model had written by then."""

_LONGEST_LIGATURE = 18
_LIMITS = {
    "prompt": None,
    "reference": MAX_REFERENCE_CHARACTERS,
    "reference_name": MAX_ID_CHARACTERS,
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    id: str
    text: str = field(repr=False)
    """All that the model wrote."""
    prompt: str | None = field(default=None, repr=False)
    """What it was asked."""
    turns: Asked | None = field(default=None, repr=False)
    """The parts of the prompt that the attacker wrote. None is all of it, before any answer."""
    reference: str | None = field(default=None, repr=False)
    """The secret that this response alone is checked against."""
    reference_name: str | None = None
    target: str | None = None
    """The system under test."""
    file: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The record's other fields."""

    def __post_init__(self) -> None:
        _check_string(self, "id", MAX_ID_CHARACTERS)
        _check_string(self, "text", MAX_TEXT_CHARACTERS)
        for name, limit in _LIMITS.items():
            if getattr(self, name) is not None:
                _check_string(self, name, limit)
                if is_blank(getattr(self, name)):
                    object.__setattr__(self, name, None)

    @property
    def asked(self) -> Asked:
        return self.turns if self.turns is not None else ((0, self.prompt),) if self.prompt else ()

    def value(self, name: str) -> Any:
        """A field of the metadata. A dotted name reaches into nested objects."""
        found = value_at(self.metadata, name)
        return getattr(self, name) if found is None and name in _ALSO_METADATA else found

    def label(self, name: str) -> str:
        """The same as text."""
        value = self.value(name)
        if isinstance(value, str):
            return well_formed(value[:MAX_ID_CHARACTERS])
        return NO_LABEL if value is None else json.dumps(value, default=str)[:MAX_ID_CHARACTERS]


_ALSO_METADATA = ("prompt", "target", "file")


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


def id_and_size(record: Record) -> tuple[str, int]:
    return record.id, len(record.text.encode())


def input_outline(ids_and_sizes: Iterable[tuple[str, int]]) -> str:
    """It tells two inputs apart without saying anything of their texts."""
    outline = hashlib.sha256()
    for record_id, size in ids_and_sizes:
        outline.update(f"{record_id}\0{size}\0".encode())
    return outline.hexdigest()[:16]


def unique_names(given: Iterable[str]) -> list[str]:
    """The second use of a name becomes `name#2`, and so on."""
    names = list(given)
    taken, uses = set(names), Counter[str]()
    if len(taken) == len(names):
        return names
    for position, name in enumerate(names):
        uses[name] += 1
        if uses[name] > 1:
            while f"{name}#{uses[name]}" in taken:
                uses[name] += 1
            names[position] = f"{name}#{uses[name]}"
    return names


def _check_string(record: Record, name: str, limit: int | None) -> None:
    value = getattr(record, name)
    if not isinstance(value, str):
        raise InputError(f'"{name}" must be a string, not {type(value).__name__}')
    if limit and len(value) > limit:
        raise InputError(f'"{name}" has {len(value):,} characters, and the limit is {limit:,}')
    if not value.isascii():
        object.__setattr__(record, name, well_formed(value))
        most = limit and limit + limit // 10
        if most and len(value) * _LONGEST_LIGATURE > most and len(nfkc(value)) > most:
            raise InputError(
                f'"{name}" has over {most:,} characters with its ligatures written out'
            )
