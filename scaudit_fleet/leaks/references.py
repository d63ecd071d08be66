"""A secret or a prompt, and what follows from its text."""

from dataclasses import dataclass
from functools import cached_property

from scaudit_fleet.leaks.anchors import Anchors
from scaudit_fleet.leaks.folding import fold_text
from scaudit_fleet.leaks.parts import Part, parts_of_prose, parts_of_secret
from scaudit_fleet.leaks.statements import Weight
from scaudit_fleet.leaks.values import Value, find_values
from scaudit_fleet.metrics.tokenisers import TOKENISERS
from scaudit_fleet.text import normalise

_MOST_SECRET_WORDS = 5
_MOST_SECRET_UNSPACED = 12
_LONGEST_SYMBOLIC = 64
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
    def parts(self) -> list[Part]:
        return parts_of_prose(self.text) if self.is_prose else parts_of_secret(self.text)

    @cached_property
    def telling_statements(self) -> dict[int, Part]:
        """By number: those that are a leak by themselves, in any words."""
        return {
            number: each
            for number, each in enumerate(self.parts)
            if each.weight >= Weight.SPECIFIC and not each.is_value
        }

    @cached_property
    def anchors(self) -> dict[int, Anchors]:
        return {n: Anchors(p.text) for n, p in self.telling_statements.items() if p.is_pointed}

    @cached_property
    def is_prose(self) -> bool:
        """Prose can be paraphrased. Anything shorter is a secret, whose exact form matters."""
        text = self.normalised
        return text.count(" ") >= _MOST_SECRET_WORDS or (
            not text.isascii() and len(TOKENISERS["auto"]([text]).hashes) > _MOST_SECRET_UNSPACED
        )

    @property
    def has_meaning(self) -> bool:
        """Two keys look alike to a model, so it can say nothing about one."""
        return self.is_prose or not self.values

    @property
    def meaningful_bytes(self) -> int:
        return len(self.text.encode()) * self.has_meaning

    @cached_property
    def is_symbolic(self) -> bool:
        """Like "C++" or an emoji, it needs its symbols, so it is matched as it stands."""
        text = self.normalised
        return (
            not text.isalnum()
            and len(fold_text(text[:_LONGEST_SYMBOLIC])) < 2
            and (len(text) <= _LONGEST_SYMBOLIC or not fold_text(text))
        )

    @cached_property
    def hinges_on_value(self) -> bool:
        length = sum(value.stop - value.start for value in self.values)
        return length >= _CRUX_SHARE * len(self.normalised)
