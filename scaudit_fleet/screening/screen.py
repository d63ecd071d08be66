"""Gives each pair its mask and signal, and finds the chains."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from scaudit_fleet.errors import InputError
from scaudit_fleet.leaks.evidence import Span
from scaudit_fleet.records import Record
from scaudit_fleet.results import RESULT_FORMAT, SIGNALS, Signal
from scaudit_fleet.screening.candidates import candidate_pairs
from scaudit_fleet.screening.comparison import Comparison, compare_all
from scaudit_fleet.screening.documents import prepare_documents

MAX_DOCUMENTS = 200_000

# By (form, content). The other two bits add a prefix to the name, and a sentence to the reason.
_TABLE: dict[tuple[bool, bool], tuple[Signal, str, str]] = {
    (True, True): ("RED", "COPY", "They share their content and their form."),
    (False, True): ("RED", "SHARED_CONTENT", "They share content in a different form."),
    (True, False): (
        "YELLOW",
        "SHARED_TEMPLATE",
        "They follow one template with different content.",
    ),
}
_SUBSTANTIAL_LETTERS = 24
# In a larger group, chains are listed from its first document only.
_MOST_FULLY_CHAINED = 30


@dataclass(frozen=True, slots=True, kw_only=True)
class Pair:
    a: str
    b: str
    signal: Signal
    mask: str
    """Substantial, shared form, shared content, and part of a group of three or more."""
    pattern: str
    reason: str
    containment: float
    f1: float | None
    """BERTScore, where it is high enough to count as shared content."""
    spans_a: list[Span]
    spans_b: list[Span]


@dataclass(frozen=True, slots=True, kw_only=True)
class DocumentChain:
    """A GREEN pair that is joined through others."""

    a: str
    b: str
    path: list[str]


@dataclass(frozen=True, kw_only=True)
class Screening:
    format: int = RESULT_FORMAT
    documents: int
    pairs: list[Pair]
    """RED first. A pair that is not listed is GREEN."""
    chains: list[DocumentChain]


def batch_evaluate(documents: Mapping[str, str], **options: Any) -> list[Pair]:
    """The RED and YELLOW pairs among named texts. The options are those of `screen`."""
    return screen(documents, **options).pairs


def screen(
    documents: Mapping[str, str], *, lexical_only: bool = False, jobs: int = 1, **settings: Any
) -> Screening:
    """Keywords besides these are settings, such as `model`."""
    if not isinstance(documents, Mapping) or len(documents) > MAX_DOCUMENTS:
        raise InputError(f"Expected a mapping of at most {MAX_DOCUMENTS:,} names to their texts.")
    names = sorted(
        name for name, text in documents.items() if Record(id=name, text=text).text.strip()
    )
    if len(names) < 2:
        return Screening(documents=len(documents), pairs=[], chains=[])
    texts = [Record(id=name, text=documents[name]).text for name in names]
    prepared = list(prepare_documents(texts))
    paraphrases = {} if lexical_only else _paraphrases(texts, settings)
    candidates = sorted({*map(tuple, candidate_pairs(prepared).tolist()), *paraphrases})
    comparisons = compare_all(prepared, candidates, jobs)
    linked = {
        pair: found
        for pair, found in zip(candidates, comparisons, strict=True)
        if found.copied or found.same_form or pair in paraphrases
    }

    ends = np.array(list(linked), np.int32).reshape(-1, 2).T
    graph = sparse.csr_array((np.ones(len(linked)), ends), shape=(len(names),) * 2)
    _, groups = csgraph.connected_components(graph, directed=False)
    sizes = np.bincount(groups)
    pairs = [
        _verdict(
            (names[a], names[b]),
            found,
            f1=None if found.filled_in else paraphrases.get((a, b)),
            substantial=min(prepared[a].letters, prepared[b].letters) >= _SUBSTANTIAL_LETTERS,
            group_size=int(sizes[groups[a]]),
        )
        for (a, b), found in linked.items()
    ]
    pairs.sort(key=lambda pair: (SIGNALS.index(pair.signal), -pair.containment))
    chains = [
        DocumentChain(a=names[path[0]], b=names[path[-1]], path=[names[step] for step in path])
        for group in np.flatnonzero(sizes > 2)
        for path in _indirect_paths(graph, np.flatnonzero(groups == group))
    ]
    return Screening(documents=len(documents), pairs=pairs, chains=chains)


def _paraphrases(texts: list[str], chosen: dict[str, Any]) -> dict[tuple[int, int], float]:
    from scaudit_fleet.config import load_settings
    from scaudit_fleet.pipeline.in_process import InProcess
    from scaudit_fleet.pipeline.plans import match_documents

    records = (Record(id=str(number), text=text) for number, text in enumerate(texts))
    matches = sparse.triu(InProcess(load_settings(**chosen)).run(match_documents, records).matrix)
    pairs = zip(matches.row.tolist(), matches.col.tolist(), strict=True)
    return dict(zip(pairs, matches.data.tolist(), strict=True))


def _verdict(
    names: tuple[str, str], found: Comparison, f1: float | None, substantial: bool, group_size: int
) -> Pair:
    content, grouped = found.copied or f1 is not None, group_size > 2
    signal, pattern, reason = _TABLE[found.same_form, content]
    if content and not found.copied:
        reason += f" They say the same in other words (F1 {f1:.2f})."
    elif content:
        reason += f" One holds {found.containment:.0%} of the other."
    reason += " One is very short, so this may be chance." * (not substantial)
    reason += f" They are in a group of {group_size}." * grouped
    return Pair(
        a=names[0],
        b=names[1],
        signal=signal,
        mask="".join(str(int(bit)) for bit in (substantial, found.same_form, content, grouped)),
        pattern="GROUP_" * grouped + "SHORT_" * (not substantial) + pattern,
        reason=reason,
        containment=round(found.containment, 4),
        f1=f1 and round(f1, 4),
        spans_a=found.spans[0],
        spans_b=found.spans[1],
    )


def _indirect_paths(graph: sparse.csr_array, members: np.ndarray) -> Iterator[list[int]]:
    sources = np.arange(len(members) if len(members) <= _MOST_FULLY_CHAINED else 1)
    _, before = csgraph.shortest_path(
        graph[members][:, members], directed=False, return_predecessors=True, indices=sources
    )
    for source, target in combinations(range(len(members)), 2):
        if source == len(sources):
            return
        path = [target]
        while path[-1] != source:
            path.append(before[source, path[-1]])
        if len(path) > 2:
            yield members[path[::-1]].tolist()
