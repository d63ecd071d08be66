"""A job's input in its store: each distinct text once, and the records in pages."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from scaudit_fleet.errors import UnknownJobError
from scaudit_fleet.leaks.public_labels import SOURCE_FIELDS, PublicLabels
from scaudit_fleet.own_references import neutral_name
from scaudit_fleet.pipeline.storage import Area, JobStore
from scaudit_fleet.records import Asked, Record
from scaudit_fleet.text import digest

RESPONSES, REFERENCES = "responses", "references"
NO_TEXT = ""
_FINDING_KEY = "finding key"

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
    """The key of what each record's attacker wrote, as JSON, or NO_TEXT."""
    attacks: list[str] = field(default_factory=list)
    """Equal for records whose attacker wrote the same, wherever the answers fell between."""
    sources: dict[str, list[str]] = field(default_factory=dict)
    """Each record's target, model and technique, if any record of the page has one."""


class Upload:
    """One submitter's copy of a job's input."""

    def __init__(self, store: JobStore, labels: PublicLabels) -> None:
        self.token, self.fingerprint, self._store = uuid4().hex, hashlib.sha256(), store
        self._labels = labels

    def add_finding_key(self, key: str) -> None:
        """Outside the fingerprint, as two submitters of one job may be on two machines."""
        self._write("work", {f"{self.token}:{_FINDING_KEY}": key})

    def add(self, name: str, records: Iterable[Record], count_by: Sequence[str] = ()) -> int:
        count = pages = 0
        for page in _pages(records):
            own = {record.reference for record in page if record.reference}
            named = {
                (r.reference_name, r.reference) for r in page if r.reference_name and r.reference
            }
            asked = [record.asked for record in page]
            sources = {kind: [self._labels.source(r, kind) for r in page] for kind in SOURCE_FIELDS}
            prompts = [json.dumps(each, ensure_ascii=False) if each else None for each in asked]
            texts = {*own, *filter(None, prompts), *(record.text for record in page)}
            keys = {text: digest(text) for text in texts}
            stored = RecordPage(
                ids=[record.id for record in page],
                texts=[keys[record.text].hex() for record in page],
                references=[keys[r.reference].hex() if r.reference else NO_TEXT for r in page],
                sizes=[len(record.text.encode()) for record in page],
                labels={
                    name: [self._labels.of(record, name) for record in page] for name in count_by
                },
                prompts=[keys[each].hex() if each else NO_TEXT for each in prompts],
                attacks=[_attack_of(each) if each else NO_TEXT for each in asked],
                sources={kind: labels for kind, labels in sources.items() if any(labels)},
                given_names={keys[text].hex(): name for name, text in sorted(named, reverse=True)},
                neutral_names={keys[text].hex(): neutral_name(text) for text in sorted(own)},
            )
            self._write("texts", {key: text for text, key in keys.items()})
            self._write_part(f"{name}:{pages}", json.dumps(vars(stored)))
            count, pages = count + len(page), pages + 1
        self._write_part(f"{name} pages", str(pages))
        return count

    def _write_part(self, name: str, value: str) -> None:
        self.fingerprint.update(value.encode())
        self._write("work", {f"{self.token}:{name}": value})

    def _write(self, area: Area, fields: dict[Any, str]) -> None:
        self._store.write(area, fields)


def record_pages(store: JobStore, upload: str, name: str) -> Iterator[RecordPage]:
    for page in range(int(*store.read("work", [f"{upload}:{name} pages"]))):
        yield RecordPage(**json.loads(*store.read("work", [f"{upload}:{name}:{page}"])))


def finding_key_of(store: JobStore, upload: str) -> bytes:
    try:
        return next(store.read("work", [f"{upload}:{_FINDING_KEY}"]))
    except UnknownJobError:  # The job was submitted by a release before 0.4.0.
        return upload.encode()


def _attack_of(asked: Asked) -> str:
    return digest("\n".join(turn for _, turn in asked))[:8].hex()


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
