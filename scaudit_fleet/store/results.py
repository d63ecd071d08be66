"""A finished job's result, in pages so that neither side needs it whole."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from scaudit_fleet.results import Chain, Cluster, Neighbour, PairScore, Response, Template
from scaudit_fleet.store.job import StoredJob

T = TypeVar("T")

# Small enough that parsing a page in a thread does not hold up an event loop.
_PAGE_ROWS = 1000


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    """Built on first use, which keeps importing the client quick."""
    return TypeAdapter(kind)


class Pages(Generic[T]):
    def __init__(self, name: str, kind: type[list[T]]) -> None:
        self._name = name
        self._kind: Any = kind

    def write(self, job: StoredJob, rows: Iterable[T]) -> None:
        remaining, count = iter(rows), 0
        while page := list(islice(remaining, _PAGE_ROWS)):
            job.write(
                job.keys.result, {f"{self._name}:{count}": _adapter(self._kind).dump_json(page)}
            )
            count += 1
        job.write(job.keys.result, {self._name: str(count)})

    def read(self, job: StoredJob) -> Iterator[T]:
        for page in range(int(*job.read(job.keys.result, [self._name]))):
            (stored,) = job.read(job.keys.result, [f"{self._name}:{page}"])
            yield from _adapter(self._kind).validate_json(stored)


RESPONSES = Pages("responses", list[Response])
CLUSTERS = Pages("clusters", list[Cluster])
TEMPLATES = Pages("templates", list[Template])
CHAINS = Pages("chains", list[Chain])
PAIR_SCORES = Pages("pairs", list[PairScore])
NEIGHBOURS = Pages("neighbours", list[list[Neighbour]])


def write_summary(job: StoredJob, summary: object) -> None:
    job.write(job.keys.result, {"summary": TypeAdapter(type(summary)).dump_json(summary)})


def read_summary(job: StoredJob, kind: type[T]) -> T:
    (stored,) = job.read(job.keys.result, ["summary"])
    return TypeAdapter(kind).validate_json(stored)
