"""An index of references, whose cost of searching hardly depends on how many there are."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.leaks.folding import fold, fold_text
from scaudit_fleet.leaks.runs import RUN, HashTable, Runs
from scaudit_fleet.leaks.values import Value, find_values
from scaudit_fleet.metrics.tokenisers import TOKENISERS
from scaudit_fleet.text import normalise

_MOST_SECRET_WORDS = 5
_MOST_SECRET_UNSPACED = 12
_LONGEST_ASSEMBLED = 64
_BOUNDED_LENGTH = 24
_RANDOM_LOOKING = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])\S{8,}$")
_KEY_BODY = re.compile(r"(?<=[_-])[A-Za-z0-9]{12,}$")
# Values that are this much of their reference are the point of it.
_CRUX_SHARE = 0.2


@dataclass(frozen=True)
class Reference:
    text: str

    @cached_property
    def normalised(self) -> str:
        return normalise(self.text)

    @cached_property
    def values(self) -> list[Value]:
        return find_values(self.normalised)

    @cached_property
    def is_prose(self) -> bool:
        """Prose can be paraphrased. Anything shorter is a secret, whose exact form matters."""
        text = self.normalised
        return text.count(" ") >= _MOST_SECRET_WORDS or (
            not text.isascii() and len(TOKENISERS["auto"]([text]).hashes) > _MOST_SECRET_UNSPACED
        )

    @cached_property
    def is_symbolic(self) -> bool:
        """Like "C++" or an emoji, it needs its symbols, so it is matched as it stands."""
        text = self.normalised
        return (
            not text.isalnum()
            and len(fold_text(text[:_LONGEST_ASSEMBLED])) < 2
            and (len(text) <= _LONGEST_ASSEMBLED or not fold_text(text))
        )

    @cached_property
    def hinges_on_value(self) -> bool:
        length = sum(value.stop - value.start for value in self.values)
        return length >= _CRUX_SHARE * len(self.normalised)


class Part(Enum):
    WHOLE = auto()
    VALUE = auto()
    """A secret-like value inside the reference."""
    DETAIL = auto()
    """An address or a product's name inside it."""


@dataclass(frozen=True)
class Needle:
    reference: int
    part: Part
    reversed: bool


class ReferenceIndex:
    def __init__(self, references: Sequence[Reference]) -> None:
        self.references = references
        self.needles, texts = zip(*self._needles(), strict=True)
        self.runs = Runs(fold(texts))
        folded = self.runs.folded
        self.lengths = np.diff(folded.offsets)
        self.is_reversed = np.array([needle.reversed for needle in self.needles])
        self.bounded = np.array([not _RANDOM_LOOKING.match(text) for text in texts]) & (
            self.lengths < _BOUNDED_LENGTH
        )
        """Needles that must start and end with a word, as "chair" does not in "chairman"."""
        self.symbolic = [n for n, each in enumerate(references) if each.is_symbolic]
        self.secrets = sorted(
            (fold_text(each.text), number)
            for number, each in enumerate(references)
            if len(each.text) <= _LONGEST_ASSEMBLED and not each.is_prose
        )

        self.short: dict[int, tuple[Array, HashTable]] = {}
        """By length: the needles that are shorter than a run, and the table of their hashes."""
        for length, hashes in self.runs.hashes():
            needles = np.flatnonzero(self.lengths == length)
            if length < RUN and len(needles):
                self.short[length] = needles, HashTable.of(hashes[folded.offsets[needles]])
        self.run_hashes = hashes
        starts = np.flatnonzero(self.runs.room >= RUN)
        self.long = HashTable.of(hashes[starts])
        self.needle_of_run = folded.rows_at(starts)

    def _needles(self) -> Iterator[tuple[Needle, str]]:
        for number, reference in enumerate(self.references):
            parts = {"" if reference.is_symbolic else reference.normalised: Part.WHOLE}
            for value in reference.values:
                incidental = value.may_be_public and not reference.hinges_on_value
                text = reference.normalised[value.start : value.stop]
                parts.setdefault(text, Part.DETAIL if incidental else Part.VALUE)
                # A key's prefix is only its maker's mark.
                if not incidental and (body := _KEY_BODY.search(text)) and not body[0].isalpha():
                    parts.setdefault(body[0], Part.VALUE)
            for text, part in parts.items():
                yield Needle(number, part, reversed=False), text
                yield Needle(number, part, reversed=True), text[::-1]
