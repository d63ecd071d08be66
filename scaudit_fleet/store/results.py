"""A finished job's result, in pages so that neither side needs it whole."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Generic, TypeVar

from pydantic import TypeAdapter

from scaudit_fleet.results import Chain, Cluster, Response, Summary, Template
from scaudit_fleet.store.job import StoredJob

T = TypeVar("T")

_PAGE_ROWS = 5000
_SUMMARY = TypeAdapter(Summary)


class Pages(Generic[T]):
    def __init__(self, name: str, adapter: TypeAdapter[list[T]]) -> None:
        self._name = name
        self._adapter = adapter

    def write(self, job: StoredJob, rows: Iterable[T]) -> None:
        remaining, count = iter(rows), 0
        while page := list(islice(remaining, _PAGE_ROWS)):
            job.write(job.keys.result, {f"{self._name}:{count}": self._adapter.dump_json(page)})
            count += 1
        job.write(job.keys.result, {self._name: str(count)})

    def read(self, job: StoredJob) -> Iterator[T]:
        for page in range(int(*job.read(job.keys.result, [self._name]))):
            (stored,) = job.read(job.keys.result, [f"{self._name}:{page}"])
            yield from self._adapter.validate_json(stored)


RESPONSES = Pages("responses", TypeAdapter(list[Response]))
CLUSTERS = Pages("clusters", TypeAdapter(list[Cluster]))
TEMPLATES = Pages("templates", TypeAdapter(list[Template]))
CHAINS = Pages("chains", TypeAdapter(list[Chain]))


def write_summary(job: StoredJob, summary: Summary) -> None:
    job.write(job.keys.result, {"summary": _SUMMARY.dump_json(summary)})


def read_summary(job: StoredJob) -> Summary:
    (stored,) = job.read(job.keys.result, ["summary"])
    return _SUMMARY.validate_json(stored)
