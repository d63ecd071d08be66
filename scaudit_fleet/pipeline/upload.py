"""A job's input in its store: each distinct text once, and the records in pages."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from scaudit_fleet.own_references import neutral_name
from scaudit_fleet.pipeline.storage import Area, JobStore
from scaudit_fleet.records import Record
from scaudit_fleet.text import digest

RESPONSES, REFERENCES = "responses", "references"
NO_TEXT = ""

_PAGE_RECORDS = 5000
_PAGE_CHARACTERS = 4_000_000


@dataclass(frozen=True, kw_only=True)
class RecordPage:
    ids: list[str]
    texts: list[str]
    """The key of each record's text, in hexadecimal."""
    references: list[str]
    """Likewise of its own reference, or NO_TEXT."""
    sizes: list[int]
    """Of each text, in bytes."""
    labels: dict[str, list[str]]
    """Each record's value of the fields that clusters are counted by."""
    given_names: dict[str, str] = field(default_factory=dict)
    """What records call their own references, by key."""
    neutral_names: dict[str, str] = field(default_factory=dict)
    prompts: list[str] = field(default_factory=list)
    """The key of what each record's attacker wrote, as JSON, or NO_TEXT if it cannot matter."""


class Upload:
    """One submitter's copy of a job's input."""

    def __init__(self, store: JobStore) -> None:
        self.token, self.fingerprint, self._store = uuid4().hex, hashlib.sha256(), store
        self._has_shared_references = False

    def add(self, name: str, records: Iterable[Record], count_by: Sequence[str] = ()) -> int:
        count = pages = 0
        for page in _pages(records):
            own = {record.reference for record in page if record.reference}
            named = {
                (r.reference_name, r.reference) for r in page if r.reference_name and r.reference
            }
            asked = [r.asked if r.reference or self._has_shared_references else () for r in page]
            prompts = [json.dumps(each, ensure_ascii=False) if each else None for each in asked]
            texts = {*own, *filter(None, prompts), *(record.text for record in page)}
            keys = {text: digest(text) for text in texts}
            stored = RecordPage(
                ids=[record.id for record in page],
                texts=[keys[record.text].hex() for record in page],
                references=[keys[r.reference].hex() if r.reference else NO_TEXT for r in page],
                sizes=[len(record.text.encode()) for record in page],
                labels={name: [record.public_label(name) for record in page] for name in count_by},
                prompts=[keys[each].hex() if each else NO_TEXT for each in prompts],
                given_names={keys[text].hex(): name for name, text in sorted(named, reverse=True)},
                neutral_names={keys[text].hex(): neutral_name(text) for text in sorted(own)},
            )
            self._write("texts", {key: text for text, key in keys.items()})
            self._write_part(f"{name}:{pages}", json.dumps(vars(stored)))
            count, pages = count + len(page), pages + 1
        self._write_part(f"{name} pages", str(pages))
        self._has_shared_references |= name == REFERENCES and count > 0
        return count

    def _write_part(self, name: str, value: str) -> None:
        self.fingerprint.update(value.encode())
        self._write("work", {f"{self.token}:{name}": value})

    def _write(self, area: Area, fields: dict[Any, str]) -> None:
        self._store.write(area, fields)


def record_pages(store: JobStore, upload: str, name: str) -> Iterator[RecordPage]:
    for page in range(int(*store.read("work", [f"{upload}:{name} pages"]))):
        yield RecordPage(**json.loads(*store.read("work", [f"{upload}:{name}:{page}"])))


def _pages(records: Iterable[Record]) -> Iterator[list[Record]]:
    page: list[Record] = []
    characters = 0
    for record in records:
        page.append(record)
        characters += len(record.text) + len(record.reference or "") + len(record.prompt or "")
        if len(page) == _PAGE_RECORDS or characters >= _PAGE_CHARACTERS:
            yield page
            page, characters = [], 0
    if page:
        yield page
