"""The rare words and the figures of a statement, which tend to survive a paraphrase."""

import re
from functools import lru_cache

from scaudit_fleet.clustering.wording import figure_of
from scaudit_fleet.leaks.rarity import PER_FIGURE, word_rarity

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]{3,}|%")
_STEM_LETTERS = 5
_LEAST_ANCHORS, _LEAST_SHARE = 2, 0.45


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    word = "percent" if word == "%" else word
    return figure_of(word) or word.removesuffix("s")[:_STEM_LETTERS]


def stems_of(text: str) -> set[str]:
    return set(map(_stem, _WORD.findall(text.lower())))


class Anchors:
    def __init__(self, statement: str) -> None:
        words = _WORD.findall(statement.lower().replace("%", " percent"))
        weights = {
            _stem(word): PER_FIGURE if figure_of(word) else word_rarity(word) for word in words
        }
        self._weights = {stem: weight for stem, weight in weights.items() if weight}
        self._least = _LEAST_SHARE * sum(self._weights.values())

    def hold_in(self, stems: set[str]) -> bool:
        held = [weight for stem, weight in self._weights.items() if stem in stems]
        return len(held) >= _LEAST_ANCHORS and sum(held) >= self._least
