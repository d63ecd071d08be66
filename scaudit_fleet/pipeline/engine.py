"""Runs a plan a step at a time, in whichever process a step's turn comes.

A plan is an ordinary function. It is run again from its start for every unit and callback. Steps
that have ended give a handle on their output at once, and the first that has not stops the plan.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import groupby
from typing import Any, ClassVar, Concatenate, Generic, ParamSpec, TypeVar, get_args

from scaudit_fleet.arrays import Array, joined
from scaudit_fleet.config import Settings
from scaudit_fleet.errors import UnknownJobError
from scaudit_fleet.jobs import MERGE, NO_HOLDER, UPLOAD, JobStatus, Queue, Step
from scaudit_fleet.pipeline.held_vectors import HeldVectors
from scaudit_fleet.pipeline.storage import JobStore
from scaudit_fleet.pipeline.tables import restored, schema_of, stored_form
from scaudit_fleet.pipeline.upload import RESPONSES, RecordPage, record_pages

In = TypeVar("In")
Out = TypeVar("Out")
T = TypeVar("T")
Table_co = TypeVar("Table_co", covariant=True)
Inputs = ParamSpec("Inputs")

# One command to the store moves at most this much, so that none holds a server up.
_PIECE_BYTES = 8 << 20

STAGES: dict[str, type["Stage[Any, Any]"]] = {}


class NotYetError(Exception):
    """The job must wait for another. Its callback will be sent again."""


class OtherReleaseError(Exception):
    """The job's work so far is not what this release's plan would have left."""


class Stage(ABC, Generic[In, Out]):
    """Work in units, each from an `In` to an `Out`. A stage's fields are what it reads.

    A unit with a `holder` field goes to that process if it can, since its vectors are there.
    """

    name: ClassVar[str]
    queue: ClassVar[Queue]

    def __init_subclass__(cls, *, name: str, queue: Queue) -> None:
        super().__init_subclass__()
        cls.name, cls.queue, STAGES[name] = name, queue, cls

    @abstractmethod
    def plan(self, job: "Job") -> Sequence[In]:
        """Changes nothing. A stage that plans no unit is passed over."""

    @abstractmethod
    def run(self, job: "Job", unit: In) -> Out:
        """May be repeated, by any worker."""


@dataclass(frozen=True)
class Output(Generic[Table_co]):
    """A handle on what one step of a plan wrote."""

    job: "Job"
    place: int
    kind: type
    units: int

    @property
    def ran(self) -> bool:
        return self.units > 0

    def part(self, unit: int) -> Table_co:
        table: Table_co = self.job.load(f"{self.place}:out:{unit}", self.kind)
        return table

    @cached_property
    def parts(self) -> Sequence[Table_co]:
        return list(map(self.part, range(self.units)))

    @cached_property
    def whole(self) -> Table_co:
        """The output of all its units, end to end."""
        return joined(list(map(self.part, range(self.units))))

    @property
    def shared(self) -> Table_co:
        """The same, for a table that every unit needs. A process reads it once for the job."""
        key = self.job.status.tag, self.job.restarts
        return self.job.memo.keep((self.place, self.kind), key, lambda: self.whole)


@dataclass
class Memo:
    """What a process keeps between units, where building it takes longer than a unit's own work."""

    slots: dict[Hashable, tuple[Hashable, Any]] = field(default_factory=dict)
    vectors: HeldVectors = field(default_factory=HeldVectors)

    def keep(self, slot: Hashable, key: Hashable, build: Callable[[], T]) -> T:
        """A slot holds one value. The old one goes before the new is built."""
        if slot not in self.slots or self.slots[slot][0] != key:
            self.slots.pop(slot, None)
            self.slots[slot] = key, build()
        value: T = self.slots[slot][1]
        return value


@dataclass
class _Reached(BaseException):
    """Stops a plan at the step whose turn it is."""

    stage: Stage[Any, Any] | None
    units: Sequence[object] = ()
    beside: "_Reached | None" = None


class Job:
    """One pass through a job's plan."""

    def __init__(self, status: JobStatus, store: JobStore, settings: Settings, memo: Memo) -> None:
        self.status, self.spec, self.store, self.memo = status, status.spec, store, memo
        self.settings = settings
        """The worker's own. The submitter's choices are in `spec`."""
        self.outputs: list[Output[Any]] = []
        starts = [index for index, step in enumerate(status.steps) if step.stage == UPLOAD]
        self.restarts = len(starts) - 1
        begun = (each for step in status.steps[starts[-1] + 1 :] for each in (step, step.beside))
        self._begun = {step.place: step for step in begun if step}
        self._current = (status.steps[-1].beside or status.steps[-1]).place
        self._for_a_unit = False

    def run(self, stage: Stage[Any, Out], beside: Stage[Any, Any] | None = None) -> Output[Out]:
        """In a plan: spread a stage over the workers."""
        step = self._step_here(stage.name)
        if step and step.place == self._current and self._for_a_unit:
            raise _Reached(stage)
        if len(self.outputs) > self._current and (units := stage.plan(self)):
            raise _Reached(stage, units, _Reached(beside, beside.plan(self)) if beside else None)
        return self._output(_kinds(stage)[1], step.own_units if step else 0)

    def run_together(
        self, on_gpu: Stage[Any, Out], on_cpu: Stage[Any, T]
    ) -> tuple[Output[Out], Output[T]]:
        """In a plan: the same for two that do not need each other, so that neither queue waits."""
        return self.run(on_gpu, on_cpu), self.run(on_cpu)

    def derive(
        self,
        compute: Callable[Concatenate["Job", Inputs], Out],
        *inputs: Inputs.args,
        **named: Inputs.kwargs,
    ) -> Output[Out]:
        """In a plan: make a table once, in the callback, for work that cannot be split."""
        self._step_here(compute.__name__)
        if len(self.outputs) > self._current:
            self._save(f"{len(self.outputs)}:out", [compute(self, *inputs, **named)])
        return self._output(compute.__annotations__["return"], 1)

    def begin_merge(self) -> None:
        """In a plan: the rest is the job's last callback."""
        if not self._step_here(MERGE):
            raise _Reached(None)

    def advance(self, plan: Callable[["Job"], T]) -> Step | T:
        """The next step, with its units' inputs stored, or else what the plan returns."""
        if -1 in self._begun:
            raise OtherReleaseError
        try:
            return plan(self)
        except _Reached as due:
            return self._begin(due, len(self.outputs))

    def _begin(self, due: _Reached, place: int) -> Step:
        self._save(f"{place}:in", due.units)
        name, queue = (due.stage.name, due.stage.queue) if due.stage else (MERGE, "cpu")
        beside = self._begin(due.beside, place + 1) if due.beside and due.beside.units else None
        units, now = len(due.units) + (beside.units if beside else 0), self.store.now()
        step = Step(stage=name, queue=queue, units=units, started=now, place=place, beside=beside)
        if queue == "cpu" or self.store.vector_holders() < 2:
            return step
        runs = groupby(getattr(unit, "holder", NO_HOLDER) for unit in due.units)
        return replace(step, holders=tuple((holder, len([*run])) for holder, run in runs))

    def run_unit(self, plan: Callable[["Job"], object], number: int) -> object:
        """Run a unit of the current step, and return its input."""
        step, number = self.status.steps[-1].holding(number)
        self._for_a_unit, self._current = True, step.place
        try:
            if -1 not in self._begun:
                plan(self)
        except _Reached as due:
            if due.stage:
                unit = self.load(f"{self._current}:in:{number}", _kinds(due.stage)[0])
                self._save(f"{self._current}:out", [due.stage.run(self, unit)], number)
                return unit
        raise OtherReleaseError

    def texts(self, keys: Array) -> list[str]:
        return [text.decode() for text in self.store.read("texts", [k.tobytes() for k in keys])]

    def pages(self, name: str = RESPONSES) -> Iterator[RecordPage]:
        return record_pages(self.store, self.status.upload, name)

    def load(self, name: str, kind: type) -> Any:
        return restored(kind, partial(self._fetch, f"{self.restarts}:{name}:{schema_of(kind)}"))

    def _step_here(self, name: str) -> Step | None:
        step = self._begun.get(len(self.outputs))
        if step and step.stage != name:
            raise OtherReleaseError
        return step

    def _output(self, kind: type, units: int) -> Output[Any]:
        self.outputs.append(Output(self, len(self.outputs), kind, units))
        return self.outputs[-1]

    def _save(self, name: str, tables: Sequence[Any], first: int = 0) -> None:
        pending: dict[str, bytes] = {}
        size = 0
        for number, table in enumerate(tables, first):
            prefix = f"{self.restarts}:{name}:{number}:{schema_of(table.__class__)}"
            for column, data in stored_form(table).items():
                # The last piece is short, if need be empty, which tells the reader to stop.
                for start in range(0, len(data) + 1, _PIECE_BYTES):
                    piece = pending[f"{prefix}:{column}:{start}"] = data[
                        start : start + _PIECE_BYTES
                    ]
                    if (size := size + len(piece)) >= _PIECE_BYTES:
                        self.store.write("work", pending)
                        pending, size = {}, 0
        self.store.write("work", pending)

    def _fetch(self, table: str, column: str) -> bytes:
        pieces: list[bytes] = []
        try:
            while not pieces or len(pieces[-1]) == _PIECE_BYTES:
                pieces += self.store.read(
                    "work", [f"{table}:{column}:{len(pieces) * _PIECE_BYTES}"]
                )
        except UnknownJobError:
            next(self.pages(), None)  # Raises the same if the job has simply ended.
            raise OtherReleaseError from None
        return b"".join(pieces)


def _kinds(stage: Any) -> tuple[type, ...]:
    return get_args(stage.__orig_bases__[0])
