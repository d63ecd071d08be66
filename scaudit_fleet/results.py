"""What a job gives back. None of it holds response text."""

from dataclasses import dataclass
from typing import Literal

RESULT_FORMAT = 1

LinkKind = Literal["representative", "exact", "lexical", "semantic", "empty"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Link:
    """Why a response is in its cluster."""

    kind: LinkKind
    to: str | None = None
    score: float | None = None
    """1 for an exact copy, BLEU for a lexical link and BERTScore F1 for a semantic one."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Response:
    id: str
    cluster: str | None
    link: Link
    leak: None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Cluster:
    id: str
    representative: str
    size: int


@dataclass(frozen=True, kw_only=True)
class Stats:
    responses: int
    clusters: int
    empty: int
    exact_copies: int
    near_copies: int
    semantic_matches: int
    heads: int
    """Texts left to compare by BERTScore once copies and near-copies are set aside."""
    pairs_scored: int
    tokens_encoded: int
    cache_hits: int
    """Heads whose token vectors an earlier job had left in the cache."""
    device: str
    seconds: dict[str, float]
    """Time from the start of each stage to the start of the next, waiting included."""


@dataclass(frozen=True, kw_only=True)
class Summary:
    """The part of a result whose size does not grow with the input."""

    format: int = RESULT_FORMAT
    job: str
    signature: str
    stats: Stats


@dataclass(frozen=True, kw_only=True)
class Result(Summary):
    responses: list[Response]
    """In input order."""
    clusters: list[Cluster]
    """Largest first."""
