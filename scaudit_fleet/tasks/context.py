"""What a stage may know and touch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from scaudit_fleet.arrays import joined
from scaudit_fleet.config import Settings
from scaudit_fleet.jobs import UPLOAD, JobStatus
from scaudit_fleet.store.job import StoredJob
from scaudit_fleet.store.upload import RESPONSES, RecordPage, record_pages
from scaudit_fleet.store.workspace import Workspace
from scaudit_fleet.tasks.keeping import kept

T = TypeVar("T")


class NotYetError(Exception):
    """The job must wait for another. Its callback will be sent again."""


@dataclass(frozen=True)
class Context:
    job: StoredJob
    status: JobStatus
    settings: Settings
    """The worker's own. The submitter's choices are in `status.spec`."""

    @cached_property
    def work(self) -> Workspace:
        return Workspace(self.job)

    def shared(self, name: str, kind: type[T]) -> T:
        """A table that every unit needs whole. A process reads it once for the job."""
        return kept(name, self.status.tag, lambda: self.work.load(name, kind))

    def pages(self, name: str = RESPONSES) -> Iterator[RecordPage]:
        return record_pages(self.job, self.status.upload, name)

    def save_inputs(self, units: Sequence[Any]) -> None:
        """For the step after this one."""
        step = self.status.step + 1
        self.work.save({f"{step}:{unit}:in": table for unit, table in enumerate(units)})

    def input(self, unit: int, kind: type[T]) -> T:
        return self.work.load(f"{self.status.step}:{unit}:in", kind)

    def save_output(self, unit: int, table: Any) -> None:
        self.work.save({f"{self.status.step}:{unit}:out": table})

    def rounds(self, stage: str) -> list[int]:
        """The steps in which a stage has run, since the job last started over."""
        stages = [step.stage for step in self.status.steps]
        start = len(stages) - stages[::-1].index(UPLOAD)
        return [index for index in range(start, len(stages)) if stages[index] == stage]

    def outputs(self, stage: str, kind: type[T], rounds: slice = slice(None)) -> list[T]:
        return [
            self.work.load(f"{step}:{unit}:out", kind)
            for step in self.rounds(stage)[rounds]
            for unit in range(self.status.steps[step].units)
        ]

    def output(self, stage: str, kind: type[T]) -> T:
        """Of a stage that has run, with the arrays of all its units end to end."""
        return joined(self.outputs(stage, kind))
