"""Documents, prepared once for all their comparisons."""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import regex

from scaudit_fleet.arrays import Array, budget_slices
from scaudit_fleet.leaks.folding import Folded, fold
from scaudit_fleet.leaks.runs import RUN, Runs
from scaudit_fleet.text import nfkc

_CHARACTERS_AT_ONCE = 1 << 18
_SPACED_TOKEN = re.compile(r"\w+|[^\w\s]")
# In Japanese a change of script is a fair word boundary. A longer run of Han is Chinese.
_ANY_TOKEN = regex.compile(
    r"(?<!\p{Han})\p{Han}{1,4}(?!\p{Han})|\p{Han}|[\p{Katakana}ー]+|\p{Hiragana}+"
    r"|[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]+|[^\w\s]",
    regex.V1,
)
_FIELD = re.compile(
    r"(?:^|(?<=[;|。、\t])|(?<=[.,] ))[ \t]*([^\n:?;|。、.,]{1,80}[:?])(?!//|\d\d)[ \t*]*\n?",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Document:
    text: str
    runs: Array
    """The hash of the run that starts at each of its letters and digits."""
    folded: Folded
    part: slice

    @property
    def letters(self) -> int:
        return int(self.part.stop - self.part.start)

    @cached_property
    def _plain(self) -> str:
        return nfkc(self.text)

    @cached_property
    def tokens(self) -> list[str]:
        pattern = _SPACED_TOKEN if self._plain.isascii() else _ANY_TOKEN
        return list(map(sys.intern, pattern.findall(self._plain)))

    @cached_property
    def folded_tokens(self) -> list[str]:
        return list(map(sys.intern, map(str.casefold, self.tokens)))

    @cached_property
    def words(self) -> set[str]:
        return set(filter(str.isalnum, self.folded_tokens))

    @cached_property
    def fields(self) -> dict[str, str]:
        """Each label or question, with the rest of its line, or else the next line."""
        _, *parts = _FIELD.split(self._plain)
        labels, answers = parts[::2], parts[1::2]
        return {
            label.casefold().strip("*#- "): answer.strip().partition("\n")[0]
            for label, answer in zip(labels, answers, strict=True)
        }


def prepare_documents(texts: Sequence[str]) -> Iterator[Document]:
    for batch in budget_slices(list(map(len, texts)), _CHARACTERS_AT_ONCE):
        folded = fold(texts[batch])
        *_, (_, hashes) = Runs(folded).hashes()
        for row, text in enumerate(texts[batch]):
            part = folded.part(row)
            yield Document(
                text, hashes[part.start : max(part.start, part.stop - RUN + 1)], folded, part
            )
