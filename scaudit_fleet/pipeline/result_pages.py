"""A finished job's result, in pages so that neither side needs it whole."""

from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

from scaudit_fleet.paging import json_adapter, pages_of
from scaudit_fleet.pipeline.storage import JobStore
from scaudit_fleet.results import (
    Chain,
    Cluster,
    JobFinding,
    Neighbour,
    PairScore,
    Response,
    Result,
    Summary,
    Template,
)

T = TypeVar("T")

# Small enough that parsing a page in a thread does not hold up an event loop.
_PAGE_ROWS = 1000


class Pages(Generic[T]):
    def __init__(self, name: str, kind: type[list[T]]) -> None:
        self._name = name
        self._kind: Any = kind

    def write(self, store: JobStore, rows: Iterable[T]) -> None:
        count = 0
        for page in pages_of(rows, _PAGE_ROWS):
            store.write(
                "result", {f"{self._name}:{count}": json_adapter(self._kind).dump_json(page)}
            )
            count += 1
        store.write("result", {self._name: str(count)})

    def read(self, store: JobStore) -> Iterator[T]:
        for page in range(int(*store.read("result", [self._name]))):
            (stored,) = store.read("result", [f"{self._name}:{page}"])
            yield from json_adapter(self._kind).validate_json(stored)


RESPONSES = Pages("responses", list[Response])
CLUSTERS = Pages("clusters", list[Cluster])
TEMPLATES = Pages("templates", list[Template])
CHAINS = Pages("chains", list[Chain])
FINDINGS = Pages("findings", list[JobFinding])
PAIR_SCORES = Pages("pairs", list[PairScore])
NEIGHBOURS = Pages("neighbours", list[list[Neighbour]])


def write_summary(store: JobStore, summary: object) -> None:
    kind: Any = type(summary)
    store.write("result", {"summary": json_adapter(kind).dump_json(summary)})


def read_summary(store: JobStore, kind: type[T]) -> T:
    (stored,) = store.read("result", ["summary"])
    wanted: Any = kind
    summary: T = json_adapter(wanted).validate_json(stored)
    return summary


def read_result(store: JobStore) -> Result:
    summary = read_summary(store, Summary)
    return Result(
        **vars(summary),
        # Releases before 0.4.0 stored neither exposures nor findings.
        findings=[] if summary.stats.exposed is None else list(FINDINGS.read(store)),
        responses=list(RESPONSES.read(store)),
        clusters=list(CLUSTERS.read(store)),
        templates=list(TEMPLATES.read(store)),
        chains=list(CHAINS.read(store)),
    )
