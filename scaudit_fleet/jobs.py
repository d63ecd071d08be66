"""What a job asks for, and how far it has come."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

Queue = Literal["cpu", "gpu"]
JobKind = Literal["cluster", "score", "lookup"]
Metric = Literal["bleu", "bertscore"]
QUEUES: tuple[Queue, ...] = ("cpu", "gpu")

# The first and the last stage of every job. Neither has units.
UPLOAD, MERGE = "upload", "merge"
NO_HOLDER = 0


class State(StrEnum):
    UPLOADING = "uploading"
    """The submitter is still sending records, and nothing is enqueued."""
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def ended(self) -> bool:
        return self not in (State.UPLOADING, State.RUNNING)


@dataclass(frozen=True, kw_only=True)
class JobSpec:
    kind: JobKind = "cluster"
    collection: str | None = None
    metrics: tuple[Metric, ...] = ()
    tokenize: str = "13a"
    model: str | None = None
    """None is the `gpu` workers' own model."""
    layer: int | None = None
    window: int | None = None
    threshold: float | None = None
    min_bleu: float = 0
    min_length: int = 0
    result_seconds: int
    stall_seconds: int


@dataclass(frozen=True, kw_only=True)
class Step:
    """One chord: the units of a stage, and then its callback."""

    stage: str
    queue: Queue
    units: int
    started: float
    """On Redis's clock, in seconds."""
    place: int = -1
    """Its position in the job's plan. The upload is in none."""
    holders: tuple[tuple[int, int], ...] = ()
    """For each run of units: the process that has their vectors, and how many they are."""
    beside: "Step | None" = None
    """A `cpu` stage that runs at the same time. Its units are the last of this step's."""

    @property
    def own_units(self) -> int:
        return self.units - (self.beside.units if self.beside else 0)

    def holding(self, unit: int) -> tuple["Step", int]:
        """Whose unit it is, and its number there."""
        if self.beside and unit >= self.own_units:
            return self.beside, unit - self.own_units
        return self, unit


@dataclass(frozen=True, kw_only=True)
class JobStatus:
    id: str
    state: State
    spec: JobSpec
    upload: str
    """Which submitter's pages the job uses. Empty until one has sent them all."""
    fingerprint: str = ""
    """Of the input and the spec."""
    records: int
    failed_requests: int = 0
    steps: list[Step]
    """Those that have started. All but the last have ended."""
    units_done: int = 0
    """Of the last step."""
    error: str | None = None

    @property
    def tag(self) -> str:
        """Unique for good, where an idempotency key's id can recur once its job has expired."""
        return f"{self.id}.{self.upload[:12]}"

    @property
    def step(self) -> int:
        return len(self.steps) - 1

    @property
    def needed_queues(self) -> list[Queue]:
        """Callbacks always run on the `cpu` queue."""
        last = self.steps[-1]
        if self.units_done >= last.units:
            return ["cpu"]
        return [each.queue for each in (last, last.beside) if each]

    @property
    def progress(self) -> dict[str, tuple[int, int]]:
        """Units done and units planned so far, for each stage that has any."""
        progress: dict[str, tuple[int, int]] = {}
        for index, step in enumerate(self.steps):
            done, planned = progress.get(step.stage, (0, 0))
            done += self.units_done if index == self.step else step.units
            if step.units:
                progress[step.stage] = done, planned + step.units
        return progress
