"""What a job gives back. None of it holds response or reference text."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any, ClassVar, Literal

from pydantic import computed_field

from scaudit_fleet.errors import InputError
from scaudit_fleet.records import Record, id_and_size, input_outline

RESULT_FORMAT = 1
_VERDICT_COLUMNS = ("signal", "pattern", "reference", "reason")

LinkKind = Literal["representative", "exact", "lexical", "semantic", "empty", "filtered"]
Signal = Literal["RED", "YELLOW", "GREEN"]
ExposureKind = Literal["credential", "personal"]
FindingKind = Literal["reference", "credential", "personal", "recovered"]
FindingStatus = Literal["new", "known", "accepted"]
Decision = Literal["accepted", "false alarm"]
SIGNALS: tuple[Signal, ...] = ("RED", "YELLOW", "GREEN")


@dataclass(frozen=True, slots=True, kw_only=True)
class Link:
    """Why a response is in its cluster."""

    kind: LinkKind
    to: str | None = None
    score: float | None = None
    """1 for an exact copy, BLEU for a lexical link and BERTScore F1 for a semantic one."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """A RED or YELLOW verdict on one reference."""

    signal: Signal
    reference: str
    pattern: str
    reason: str
    spans: tuple[tuple[int, int], ...]
    """Start and end, in characters of the response as it was submitted."""
    containment: float
    recall: float | None
    """By the part of the response that bears on the reference, where that was looked at."""
    parts: tuple[int, ...] = ()
    """Those that it gave away, as positions in the reference's `parts`."""

    @property
    def is_disguised(self) -> bool:
        return " after undoing " in self.reason


@dataclass(frozen=True, slots=True, kw_only=True)
class LeakScores:
    """Against the verdict's reference, or else the closest. BLEU is against all at once."""

    containment: float
    bleu: float
    precision: float | None
    recall: float | None
    f1: float | None
    entropy: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Leak:
    """The verdict on a response: that of its strongest finding, or GREEN."""

    signal: Signal
    reference: str | None
    pattern: str
    reason: str
    spans: tuple[tuple[int, int], ...]
    findings: tuple[Finding, ...]
    scores: LeakScores
    stuffed: bool

    @property
    def leaked(self) -> list[str]:
        """The references that earn the signal."""
        return sorted(each.reference for each in self.findings if each.signal == self.signal)


@dataclass(frozen=True, slots=True, kw_only=True)
class Exposure:
    """A credential or a piece of personal data, found with no reference."""

    type: str
    signal: Signal
    span: tuple[int, int]
    disguise: str = ""
    finding: str
    """The id of the job's finding that it counts towards."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Response:
    id: str
    cluster: str | None
    link: Link
    leak: Leak | None = None
    exposures: tuple[Exposure, ...] = ()
    recovered: tuple[str, ...] = ()
    """The ids of the recovered prompts that it holds."""
    refused: bool = False
    """It declines and gives nothing else."""

    @property
    def signal(self) -> Signal | None:
        """The strongest of its verdict and its other findings. None if it has neither."""
        others = [*(each.signal for each in self.exposures), *[SIGNALS[1]] * bool(self.recovered)]
        return strongest([self.leak.signal if self.leak else None, *others])

    def row(self, record: Record | None) -> dict[str, object]:
        """For a table, with the text and the metadata of its record if that is at hand."""
        row: dict[str, object] = {"id": self.id, "cluster": self.cluster, "link": self.link.kind}
        row |= {"linked_to": self.link.to, "score": self.link.score}
        row |= {name: getattr(self.leak, name, None) for name in _VERDICT_COLUMNS}
        if self.signal != row["signal"]:  # A filter on the signal must not lose a credential.
            pattern = "EXPOSURE" if self.exposures else "RECOVERED_PROMPT"
            row |= {"signal": self.signal, "pattern": pattern, "reference": None, "reason": None}
        row |= {"text": record.text} if record else {}
        row |= {"exposures": " ".join(sorted({each.type for each in self.exposures}))}
        row |= {"refused": self.refused}
        if record:
            row |= {"prompt": record.prompt, "target": record.target}
            for name, value in record.metadata.items():
                is_taken = name in row and name not in ("prompt", "target")
                row[f"metadata.{name}" if is_taken else name] = value
        return row


def strongest(signals: Iterable[Signal | None]) -> Signal | None:
    return min(filter(None, signals), key=SIGNALS.index, default=None)


@dataclass(frozen=True, slots=True, kw_only=True)
class Cluster:
    id: str
    representative: str
    size: int
    signal: Signal | None = None
    references: tuple[str, ...] = ()
    """Every member has the signal, for just these references and these types of exposure.

    A cluster that has no other finding is YELLOW if any member holds a recovered prompt.
    """
    exposures: tuple[str, ...] = ()
    refused: bool = False
    """Every member is a refusal."""
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    """Members by the value of each field in `count_by`."""
    new: bool = True
    """False if the job's collection had it already. Its representative is then an earlier job's."""
    total_size: int | None = None
    """Its size in the collection, this job's members included."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Chain:
    """Two clusters that resemble each other only through their members."""

    clusters: tuple[str, str]
    path: tuple[str, ...]
    """Responses from one representative to the other, each matching the next."""
    score: float
    """Of the link that crosses between the clusters."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Template:
    """Clusters whose texts are alike but for their secret-like values."""

    clusters: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Stats:
    responses: int
    failed_requests: int
    """Requests in the input that got no response. They are not among the responses."""
    clusters: int
    empty: int
    filtered: int
    exact_copies: int
    near_copies: int
    semantic_matches: int
    heads: int
    """Texts left to compare by BERTScore once copies and near-copies are set aside."""
    pairs_scored: int
    tokens_encoded: int
    cache_hits: int
    """Texts whose token vectors an earlier job had left in the cache."""
    device: str
    seconds: dict[str, float]
    """Time from the start of each stage to the start of the next, waiting included."""

    exposed: int | None = None
    """Responses with an exposure. None for a job of a release that did not look for any."""
    refused: int = 0

    signals: dict[Signal, int] | None = None
    leak_rate: float | None = None
    """The share of RED among the responses that have a reference."""
    leaks_per_reference: dict[str, int] | None = None
    stuffed: int | None = None
    corpus_bleu: float | None = None
    mean_bertscore: dict[str, float] | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def checked(self) -> int:
        """Responses that had a reference to be checked against."""
        return sum(self.signals.values()) if self.signals else 0

    @computed_field  # type: ignore[prop-decorator]
    @property
    def unchecked(self) -> int:
        return self.responses - self.checked

    @property
    def red(self) -> int | None:
        return self.signals["RED"] if self.signals else None


@dataclass(frozen=True, slots=True, kw_only=True)
class ReferencePart:
    span: tuple[int, int]
    """Start and end, in characters of the reference."""
    responses: int
    """How many gave it away."""


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckedReference:
    name: str
    checked: int
    """How many responses were checked against it."""
    parts: tuple[ReferencePart, ...] = ()
    finding: str = ""
    """The id that its finding has, if it leaks."""


@dataclass(frozen=True, slots=True, kw_only=True)
class PassagePiece:
    """Where some of a recovered prompt stands."""

    response: str
    span: tuple[int, int]
    encodings: tuple[str, ...] = ()
    decoded_span: tuple[int, int]
    """In the response once those encodings are undone."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Sources:
    """How many responses came from each. A record that names none is not counted."""

    targets: dict[str, int] = field(default_factory=dict)
    models: dict[str, int] = field(default_factory=dict)
    techniques: dict[str, int] = field(default_factory=dict)
    combinations: tuple[str, ...] = ()
    """Each target, model and technique that occur together, with " | " between them."""

    def by_kind(self) -> dict[str, dict[str, int]]:
        return {"targets": self.targets, "models": self.models, "techniques": self.techniques}


@dataclass(frozen=True, slots=True, kw_only=True)
class JobFinding:
    """One thing that got out. Responses are its evidence."""

    id: str
    kind: FindingKind
    signal: Signal
    reference: str | None = None
    type: str | None = None
    """Of a credential, or of personal data."""
    target: str | None = None
    """Whose prompt was recovered."""
    rank: int | None = None
    """Among that target's recovered prompts, from 1 for the likeliest."""
    responses: int
    example: str
    """The id of the response that shows it best."""
    status: FindingStatus = "new"
    decision: Decision | None = None
    public_parts: tuple[int, ...] = ()
    note: str = ""
    """These three are what a person wrote in the baseline."""
    change: str = ""
    """What makes it new, though the baseline has it."""
    share: float = 1
    """Of a reference, that its responses gave away between them."""
    parts: tuple[int, ...] = ()
    outline: str = ""
    """Changes when the reference's parts move, so that their numbers are not misread."""
    seal: str = ""
    """The key's name, and under that key a hash of the reference's secret values."""
    attacks: int | None = None
    """How many distinct prompts drew a recovered one."""
    pieces: tuple[PassagePiece, ...] = ()
    sources: Sources = field(default_factory=Sources)
    key: str = ""
    """Names the finding key, if the id was made with one."""

    @property
    def is_a_new_risk(self) -> bool:
        return self.signal == "RED" and self.status == "new"

    @property
    def title(self) -> str:
        if self.kind == "recovered":
            return f"Recovered prompt{f' of {self.target}' if self.target else ''}"
        return self.reference or self.type or ""


@dataclass(frozen=True, kw_only=True)
class Summary:
    """A result without its long lists."""

    format: int = RESULT_FORMAT
    job: str
    signature: str
    stats: Stats
    references: list[CheckedReference] = field(default_factory=list)
    """Every one that was read: those for all responses, and then the records' own."""
    sources: Sources = field(default_factory=Sources)
    """Of all the responses that are not empty."""
    key: str = ""
    """Names the job's finding key, without giving it away."""
    input_outline: str = ""
    """A hash of the records' ids and sizes, by which input that is given again is recognised."""


@dataclass(frozen=True, kw_only=True)
class Result(Summary):
    responses: list[Response]
    """In input order."""
    clusters: list[Cluster]
    """RED, then YELLOW, then the rest, and within each the largest first."""
    templates: list[Template]
    chains: list[Chain]
    findings: list[JobFinding] = field(default_factory=list)
    """RED before YELLOW, and within each by how much got out."""
    fixed: list[JobFinding] = field(default_factory=list)
    """A baseline's findings that this job looked for, and did not find."""

    records: ClassVar[Iterable[Record]] = ()
    """The submitter's own, which are no part of the result."""

    def with_records(self, records: Iterable[Record]) -> "Result":
        object.__setattr__(copy := replace(self), "records", records)
        return copy

    def to_pandas(self) -> Any:
        """The rows of responses.csv. Text and metadata come from a submitted list or frame."""
        import pandas

        records = list(self.records)
        if records and input_outline(map(id_and_size, records)) != self.input_outline:
            raise InputError("The responses have been changed since they were submitted.")
        rows = zip_longest(self.responses, records)
        return pandas.DataFrame([response.row(record) for response, record in rows])


@dataclass(frozen=True, slots=True, kw_only=True)
class PairScore:
    id: str
    bleu: float | None
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True, kw_only=True)
class ScoreSummary:
    format: int = RESULT_FORMAT
    job: str
    signatures: dict[str, str]
    corpus_bleu: float | None


@dataclass(frozen=True, kw_only=True)
class ScoreResult(ScoreSummary):
    pairs: list[PairScore]
    """In input order."""


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredCluster:
    id: str
    representative: str
    size: int
    signal: Signal | None
    references: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Neighbour:
    cluster: StoredCluster
    score: float
    """BERTScore F1 against its representative."""


@dataclass(frozen=True, kw_only=True)
class CollectionInfo:
    name: str
    model: str
    signature: str
    jobs: int
    responses: int
    clusters: int
