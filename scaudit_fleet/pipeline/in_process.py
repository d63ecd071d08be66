"""Runs a plan in this process, on a store in memory, with no Celery and no Redis."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn, TypeVar

from scaudit_fleet.config import Settings
from scaudit_fleet.errors import InputError, UnknownJobError
from scaudit_fleet.finding_key import finding_key
from scaudit_fleet.jobs import UPLOAD, JobStatus, State, Step
from scaudit_fleet.leaks.public_labels import PublicLabels
from scaudit_fleet.pipeline import plans, result_pages
from scaudit_fleet.pipeline.engine import Job, Memo
from scaudit_fleet.pipeline.storage import Area
from scaudit_fleet.pipeline.upload import REFERENCES, RESPONSES, Upload
from scaudit_fleet.records import Record
from scaudit_fleet.results import Result

T = TypeVar("T")


@dataclass
class MemoryCache:
    entries: dict[str, bytes] = field(default_factory=dict)

    def get(self, texts: Sequence[str]) -> list[bytes | None]:
        return list(map(self.entries.get, texts))

    def put(self, texts: Sequence[str], entries: Sequence[bytes]) -> None:
        self.entries.update(zip(texts, entries, strict=True))


class InProcess:
    """A store for one job after another. Each text is encoded once for all of them."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._caches: dict[str, MemoryCache] = defaultdict(MemoryCache)
        self._fields: dict[tuple[Area, object], bytes] = {}

    def cluster(
        self, responses: Iterable[Record], references: Iterable[Record] = (), **spec: Any
    ) -> Result:
        self.run(plans.cluster, responses, references, **spec)
        return result_pages.read_result(self)

    def run(
        self,
        plan: Callable[[Job], T],
        responses: Iterable[Record],
        references: Iterable[Record] = (),
        **spec: Any,
    ) -> T:
        references = list(references)
        self._fields, upload, memo = {}, Upload(self, PublicLabels(references)), Memo()
        upload.add_finding_key(finding_key(self.settings))
        steps = [Step(stage=UPLOAD, queue="cpu", units=0, started=self.now())]
        upload.add(REFERENCES, references)
        status = JobStatus(
            id="in-process",
            state=State.RUNNING,
            spec=self.settings.job_spec(**spec),
            upload=upload.token,
            records=upload.add(RESPONSES, responses, self.settings.count_by),
            steps=steps,
        )
        while isinstance(step := Job(status, self, self.settings, memo).advance(plan), Step):
            status = replace(status, steps=[*status.steps, step])
            for unit in range(step.units):
                Job(status, self, self.settings, memo).run_unit(plan, unit)
        return step

    def write(self, area: Area, fields: Mapping[Any, bytes | str]) -> None:
        for name, value in fields.items():
            self._fields[area, name] = value.encode() if isinstance(value, str) else value

    def read(self, area: Area, fields: Sequence[bytes | str]) -> Iterator[bytes]:
        try:
            return iter([self._fields[area, name] for name in fields])
        except KeyError:
            raise UnknownJobError("Data of the job is missing.") from None

    def cache(self, signature: str, *, size: int, seconds: int) -> MemoryCache:
        return self._caches[signature]

    def collection(self, name: str) -> NoReturn:
        raise InputError("A collection needs a Redis that outlasts the job.")

    def commit(self, collection: str, batch: object) -> NoReturn:
        self.collection(collection)

    def count(self, name: str, amount: int) -> None:
        """Counters are for a fleet's monitoring."""

    def vector_holders(self) -> int:
        return 1

    def now(self) -> float:
        return time.time()

    def succeed(self) -> None:
        self._fields = {key: value for key, value in self._fields.items() if key[0] == "result"}
