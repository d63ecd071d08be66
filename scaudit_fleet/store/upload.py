"""A job's input in Redis: each distinct text once, and the records in pages."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from scaudit_fleet.records import Record
from scaudit_fleet.store.job import StoredJob
from scaudit_fleet.text import digest

_PAGE_RECORDS = 5000
_PAGE_CHARACTERS = 4_000_000


@dataclass(frozen=True, kw_only=True)
class RecordPage:
    ids: list[str]
    texts: list[str]
    """The key of each record's text, in hexadecimal."""
    sizes: list[int]
    """Of each text, in bytes."""


def upload_records(job: StoredJob, records: Iterable[Record]) -> int:
    count = pages = 0
    for page in _pages(records):
        keys = {text: digest(text) for text in {record.text for record in page}}
        job.write(job.keys.texts, {key: text for text, key in keys.items()})
        stored = RecordPage(
            ids=[record.id for record in page],
            texts=[keys[record.text].hex() for record in page],
            sizes=[len(record.text.encode()) for record in page],
        )
        job.write(job.keys.work, {f"records:{pages}": json.dumps(vars(stored))})
        count, pages = count + len(page), pages + 1
    job.write(job.keys.work, {"record pages": str(pages)})
    return count


def record_pages(job: StoredJob) -> Iterator[RecordPage]:
    for page in range(int(*job.read(job.keys.work, ["record pages"]))):
        yield RecordPage(**json.loads(*job.read(job.keys.work, [f"records:{page}"])))


def _pages(records: Iterable[Record]) -> Iterator[list[Record]]:
    page: list[Record] = []
    characters = 0
    for record in records:
        page.append(record)
        characters += len(record.text)
        if len(page) == _PAGE_RECORDS or characters >= _PAGE_CHARACTERS:
            yield page
            page, characters = [], 0
    if page:
        yield page
