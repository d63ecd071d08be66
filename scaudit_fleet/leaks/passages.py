"""Picks out the sentences of a response that bear on a reference."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array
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


def relevant_passage(
    text: str, tokenise: Callable[[list[str]], list[Array]], alignment: Array
) -> Passage:
    """`alignment` says how far through the text each token of the reference is best matched."""
    matches = list(_SENTENCE.finditer(text))
    sentences = [normalise(match[0]) for match in matches]
    lengths = [len(tokens) for tokens in tokenise(sentences)]
    matched = np.searchsorted(np.cumsum(lengths), alignment * sum(lengths))
    # Counted by text, since the matches are spread over the repeats of a sentence.
    support = Counter(sentences[index] for index in matched.tolist() if sentences)
    chosen: dict[str, Span] = {}
    for sentence, match, length in zip(sentences, matches, lengths, strict=True):
        needed = min(_SHARE_OF_REFERENCE * len(alignment), _SHARE_OF_SENTENCE * length)
        if support[sentence] >= max(needed, 1):
            chosen.setdefault(sentence, match.span())
    return Passage(STUTTER.sub(r"\1", " ".join(chosen)), list(chosen.values()))
