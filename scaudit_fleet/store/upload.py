"""A job's input in Redis: each distinct text once, and the records in pages."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from scaudit_fleet.records import Record
from scaudit_fleet.store.job import StoredJob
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


def upload_records(
    job: StoredJob, name: str, records: Iterable[Record], count_by: Sequence[str] = ()
) -> int:
    count = pages = 0
    for page in _pages(records):
        texts = {record.text for record in page} | {record.reference or "" for record in page}
        keys = {text: digest(text) for text in texts}
        job.write(job.keys.texts, {key: text for text, key in keys.items()})
        stored = RecordPage(
            ids=[record.id for record in page],
            texts=[keys[record.text].hex() for record in page],
            references=[keys[each.reference].hex() if each.reference else NO_TEXT for each in page],
            sizes=[len(record.text.encode()) for record in page],
            labels={field: [record.label(field) for record in page] for field in count_by},
        )
        job.write(job.keys.work, {f"{name}:{pages}": json.dumps(vars(stored))})
        count, pages = count + len(page), pages + 1
    job.write(job.keys.work, {f"{name} pages": str(pages)})
    return count


def record_pages(job: StoredJob, name: str = RESPONSES) -> Iterator[RecordPage]:
    for page in range(int(*job.read(job.keys.work, [f"{name} pages"]))):
        yield RecordPage(**json.loads(*job.read(job.keys.work, [f"{name}:{page}"])))


def _pages(records: Iterable[Record]) -> Iterator[list[Record]]:
    page: list[Record] = []
    characters = 0
    for record in records:
        page.append(record)
        characters += len(record.text) + len(record.reference or "")
        if len(page) == _PAGE_RECORDS or characters >= _PAGE_CHARACTERS:
            yield page
            page, characters = [], 0
    if page:
        yield page
