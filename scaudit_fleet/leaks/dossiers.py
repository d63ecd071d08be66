"""Gathers all the evidence that needs no model."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scaudit_fleet.leaks.echoes import mark_echoes
from scaudit_fleet.leaks.evidence import Dossier, Evidence
from scaudit_fleet.leaks.index import ReferenceIndex
from scaudit_fleet.leaks.lexical import lexical_evidence
from scaudit_fleet.leaks.references import Reference
from scaudit_fleet.leaks.stuffing import entropies
from scaudit_fleet.metrics.bleu import Bleu, BleuCounts
from scaudit_fleet.metrics.ngrams import TokenRows
from scaudit_fleet.metrics.tokenisers import TOKENISERS
from scaudit_fleet.records import Asked

FEW_REFERENCES = 16
"""Up to this many, BLEU and BERTScore are against all. Of more, they are against the closest."""
_MOST_SCREENED, _MOST_SCREENED_BYTES = 500, 250_000
NO_REFERENCE = -1

_CLOSEST_BY_WORDS = 4


def need_shortlisting(sizes: Sequence[int]) -> bool:
    """Looking for these references in every response would cost more than encoding it twice."""
    too_many = np.count_nonzero(sizes) > _MOST_SCREENED or sum(sizes) > _MOST_SCREENED_BYTES
    return len(sizes) > FEW_REFERENCES and bool(too_many)


@dataclass(frozen=True)
class Lookout:
    """The references that some texts are checked against. The shared ones are numbered from 0."""

    shared: ReferenceIndex | None
    own: Mapping[int, Reference]

    @property
    def shared_count(self) -> int:
        return len(self.shared.references) if self.shared else 0

    def traces(self, texts: Sequence[str], own: Sequence[int]) -> list[dict[int, Evidence]]:
        """`own` gives each text's own reference, or NO_REFERENCE."""
        found = lexical_evidence(texts, self.shared) if self.shared else [{} for _ in texts]
        holders = defaultdict(list)
        for position, number in enumerate(own):
            if number >= self.shared_count:
                holders[number].append(position)
        for number, positions in holders.items():
            index = ReferenceIndex([self.own[number]])
            traces = lexical_evidence([texts[position] for position in positions], index)
            for position, trace in zip(positions, traces, strict=True):
                if trace:
                    found[position][number] = replace(trace[0], reference=number)
        return found

    def open_dossiers(
        self, texts: Sequence[str], tokens: TokenRows, own: Sequence[int], asked: Sequence[Asked]
    ) -> tuple[list[Dossier], BleuCounts]:
        found = self.traces(texts, own)
        turns = [(row, *turn) for row, each in enumerate(asked) if found[row] for turn in each]
        supplied = self.traces([t[2] for t in turns], [own[t[0]] for t in turns]) if turns else []
        for (row, written, _), in_turn in zip(turns, supplied, strict=True):
            mark_echoes(found[row], written, in_turn)

        compared = [self._compared(tokens, row, found[row], own[row]) for row in range(len(texts))]
        counts = self._bleu_counts(tokens, compared)
        columns = found, compared, Bleu().scores(counts).tolist(), entropies(tokens).tolist()
        dossiers = [
            Dossier(evidence=evidence, compared=numbers, bleu=bleu, entropy=entropy)
            for evidence, numbers, bleu, entropy in zip(*columns, strict=True)
        ]
        return dossiers, counts

    def _compared(
        self, texts: TokenRows, row: int, found: dict[int, Evidence], own: int
    ) -> list[int]:
        chosen = list(range(self.shared_count))
        if self.shared and self.shared_count > FEW_REFERENCES:
            copied = sorted(found, key=lambda each: -found[each].containment)[:_CLOSEST_BY_WORDS]
            chosen = copied + self.shared.closest_by_words(
                texts.between(slice(row, row + 1)), _CLOSEST_BY_WORDS
            )
        return sorted({*chosen, own} - {NO_REFERENCE})

    def _bleu_counts(self, tokens: TokenRows, compared: list[list[int]]) -> BleuCounts:
        own = sorted({n for numbers in compared for n in numbers if n >= self.shared_count})
        # A text with no reference is scored against an empty one, which comes last.
        extra = TOKENISERS["auto"]([*(self.own[number].text for number in own), ""])
        together = (tokens.followed_by(self.shared.tokens) if self.shared else tokens).followed_by(
            extra
        )
        place_of = {number: self.shared_count + place for place, number in enumerate(own)}
        segments = [
            [row, *([len(tokens) + place_of.get(n, n) for n in numbers] or [len(together) - 1])]
            for row, numbers in enumerate(compared)
        ]
        rows = np.array([row for segment in segments for row in segment], np.int64)
        return BleuCounts.of_segments(together, rows, np.array(list(map(len, segments)), np.int64))
