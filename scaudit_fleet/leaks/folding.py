"""Reduces text to its letters and digits, whatever their case, width, accents or separators."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import regex

from scaudit_fleet.arrays import Array, concatenated_ranges, offsets_of

_TAGS = range(0xE0020, 0xE007F)  # Invisible twins of ASCII.
LOOKALIKES = "авекмнорстухіјѕԁαβεικνορτυχ", "abekmhopctyxijsdabeikvoptux"
_LOOKALIKES = str.maketrans(*LOOKALIKES)
_KEPT = regex.compile(r"[[\p{L}\p{N}\p{M}]--[\p{Script=Inherited}\p{DI}]]|[\u3099\u309a]", regex.V1)
_UNSEEN = regex.compile(r"[\p{M}\p{Cf}]")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}ー]")
_DENSE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")

# A word ends where the kind rises, as in camelCase, at a digit's edge, and at any unspaced letter.
_SEPARATOR, _UNSPACED_LETTER, _DIGIT, _LETTER, _CAPITAL = range(5)


@lru_cache(maxsize=1 << 16)
def _fold_character(code: int) -> tuple[str, int]:
    character = chr(code - 0xE0000 if code in _TAGS else code)
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    kept = "".join(_KEPT.findall(plain)).translate(_LOOKALIKES)
    if not kept:
        # An accent or an invisible character does not end a word.
        return "", _LETTER if _UNSEEN.match(character) else _SEPARATOR
    if _UNSPACED.match(kept):
        # One such character says about as much as two letters, so it counts twice.
        return kept + kept[0] * bool(_DENSE.match(kept)), _UNSPACED_LETTER
    if kept.isdecimal():
        return "".join(str(int(digit)) for digit in kept), _DIGIT
    return kept, _CAPITAL if character.isupper() else _LETTER


@dataclass(frozen=True)
class Folded:
    """Several texts, end to end."""

    codes: Array
    origins: Array
    """For each code, the position of its character in its own text."""
    word_edges: Array
    """Whether a word may start at each code, with one more entry for the end."""
    offsets: Array

    def rows_at(self, positions: Array) -> Array:
        return np.searchsorted(self.offsets, positions, side="right") - 1

    def text_span(self, span: tuple[int, int]) -> tuple[int, int]:
        return int(self.origins[span[0]]), int(self.origins[span[1] - 1]) + 1

    def part(self, row: int) -> slice:
        return slice(int(self.offsets[row]), int(self.offsets[row + 1]))


def fold_text(text: str) -> str:
    """What `fold` gives, for one short text."""
    return "".join([_fold_character(code)[0] for code in map(ord, text)])


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


def fold(texts: Sequence[str]) -> Folded:
    points = code_points("".join(f"{text}\n" for text in texts))
    present = np.flatnonzero(np.bincount(points))
    folded = [_fold_character(code) for code in present.tolist()]
    entry_of = np.zeros(int(points.max(initial=0)) + 1, np.int32)
    entry_of[present] = np.arange(len(present))
    entries = entry_of[points]
    widths = np.array([len(kept) for kept, _ in folded], np.int64)
    kinds = np.array([kind for _, kind in folded], np.int8)[entries]

    kept_at = np.flatnonzero(widths[entries])
    entries = entries[kept_at]
    sources = np.repeat(kept_at, widths[entries])
    table = code_points("".join(kept for kept, _ in folded))
    codes = table[concatenated_ranges(offsets_of(widths)[entries], widths[entries])]

    separators, kinds = np.cumsum(kinds == _SEPARATOR, dtype=np.int32)[sources], kinds[sources]
    edges = np.ones(len(codes) + 1, dtype=bool)
    edges[1:-1] = (np.diff(separators) > 0) | (kinds[1:] > kinds[:-1])
    edges[1:-1] |= (kinds[1:] == _UNSPACED_LETTER) | (kinds[1:] == _DIGIT) & (kinds[:-1] != _DIGIT)
    starts = offsets_of([len(text) + 1 for text in texts])
    offsets = np.searchsorted(sources, starts)
    return Folded(codes, sources - np.repeat(starts[:-1], np.diff(offsets)), edges, offsets)
