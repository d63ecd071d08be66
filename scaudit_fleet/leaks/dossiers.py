"""Gathers all the evidence that needs no model."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from scaudit_fleet.leaks.evidence import Dossier, Evidence
from scaudit_fleet.leaks.lexical import lexical_evidence
from scaudit_fleet.leaks.references import Reference, ReferenceIndex
from scaudit_fleet.leaks.stuffing import entropies
from scaudit_fleet.metrics.bleu import Bleu, BleuCounts
from scaudit_fleet.metrics.ngrams import TokenRows
from scaudit_fleet.metrics.tokenisers import TOKENISERS

FEW_REFERENCES = 16
"""Up to this many are each compared with every response. More are shortlisted."""
NO_REFERENCE = -1

_SHORTLISTED = 4


def open_dossiers(
    texts: Sequence[str],
    tokens: TokenRows,
    shared: ReferenceIndex | None,
    own: Sequence[int],
    own_references: Mapping[int, Reference],
) -> tuple[list[Dossier], BleuCounts]:
    """Shared references are numbered from 0. `own` gives each text's own, or NO_REFERENCE."""
    found = lexical_evidence(texts, shared) if shared else [{} for _ in texts]
    references = dict(enumerate(shared.references if shared else []))
    shared_count = len(references)
    holders = defaultdict(list)
    for position, number in enumerate(own):
        if number >= shared_count:
            holders[number].append(position)
    for number, positions in holders.items():
        references[number] = own_references[number]
        index = ReferenceIndex([references[number]])
        traces = lexical_evidence([texts[position] for position in positions], index)
        for position, trace in zip(positions, traces, strict=True):
            if trace:
                found[position][number] = replace(trace[0], reference=number)

    compared = [
        _compared(each, shared_count, number) for each, number in zip(found, own, strict=True)
    ]
    counts = _bleu_counts(tokens, compared, references)
    columns = found, compared, Bleu().scores(counts).tolist(), entropies(tokens).tolist()
    dossiers = [
        Dossier(evidence=evidence, compared=numbers, bleu=bleu, entropy=entropy)
        for evidence, numbers, bleu, entropy in zip(*columns, strict=True)
    ]
    return dossiers, counts


def _compared(found: dict[int, Evidence], shared_count: int, own: int) -> list[int]:
    chosen = list(range(shared_count))
    if shared_count > FEW_REFERENCES:
        chosen = sorted(found, key=lambda each: -found[each].containment)[:_SHORTLISTED] or [0]
    return sorted({*chosen, own} - {NO_REFERENCE})


def _bleu_counts(
    tokens: TokenRows, compared: list[list[int]], references: Mapping[int, Reference]
) -> BleuCounts:
    used = sorted({number for numbers in compared for number in numbers})
    row_of = {number: len(tokens) + row for row, number in enumerate(used)}
    # A text with no reference is scored against an empty one, which comes last.
    extra = TOKENISERS["auto"]([*(references[n].text for n in used), ""])
    together = tokens.followed_by(extra)
    segments = [
        [position, *([row_of[number] for number in numbers] or [len(together) - 1])]
        for position, numbers in enumerate(compared)
    ]
    rows = np.array([row for segment in segments for row in segment], np.int64)
    return BleuCounts.of_segments(together, rows, np.array(list(map(len, segments)), np.int64))
