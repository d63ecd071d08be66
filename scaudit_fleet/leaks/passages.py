"""Picks out the sentences of a response that bear on a reference."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.leaks.anchors import Anchors, stems_of
from scaudit_fleet.leaks.decoding import STUTTER
from scaudit_fleet.leaks.evidence import Span
from scaudit_fleet.text import normalise

# Ends at a stop or a line's end, or after 40 words or 200 unspaced characters.
_SENTENCE = re.compile(
    r"(?:[^\s。！？]{1,200}+(?<![.!?])[^\S\n]++){0,39}[^\s。！？]{1,200}+[。！？]*"
)
# A sentence bears on the reference if it is the best match of this share of the reference's
# tokens, or of as many as this share of its own length.
_SHARE_OF_REFERENCE, _SHARE_OF_SENTENCE = 0.15, 0.3


@dataclass(frozen=True)
class Passage:
    text: str
    spans: list[Span]


class Sentences:
    def __init__(self, text: str, tokenise: Callable[[list[str]], list[Array]]) -> None:
        matches = list(_SENTENCE.finditer(text))
        self._spans, self._texts = [m.span() for m in matches], [normalise(m[0]) for m in matches]
        self._tokenise = tokenise

    def __iter__(self) -> Iterator[Passage]:
        return (Passage(text, [span]) for text, span in zip(self._texts, self._spans, strict=True))

    @cached_property
    def _lengths(self) -> list[int]:
        return [len(tokens) for tokens in self._tokenise(self._texts)]

    def numbers_at(self, shares: Array) -> list[int]:
        """Of the sentences that stand so far through the text's tokens."""
        if not (self._texts and len(shares)):
            return []
        ends = np.cumsum(self._lengths)
        return list(np.searchsorted(ends, shares * ends[-1]).tolist())

    def holding(self, anchors: Anchors) -> list[Passage]:
        return [
            each for each, stems in zip(self, self._stems, strict=True) if anchors.hold_in(stems)
        ]

    @cached_property
    def _stems(self) -> list[set[str]]:
        return list(map(stems_of, self._texts))

    def bearing_on(self, alignment: Array) -> Passage:
        """`alignment` says how far through the text each token of the reference is best matched."""
        matched = self.numbers_at(alignment)
        # Counted by text, since the matches are spread over the repeats of a sentence.
        support = Counter(self._texts[index] for index in matched)
        chosen: dict[str, Span] = {}
        for index in sorted(set(matched)):
            needed = min(
                _SHARE_OF_REFERENCE * len(alignment), _SHARE_OF_SENTENCE * self._lengths[index]
            )
            if support[self._texts[index]] >= max(needed, 1):
                chosen.setdefault(self._texts[index], self._spans[index])
        return Passage(STUTTER.sub(r"\1", " ".join(chosen)), list(chosen.values()))
