"""BLEU tokenisers: sacrebleu's five, and `auto`, which needs no setting for any script."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex

from scaudit_fleet.arrays import Array, budget_slices, offsets_of
from scaudit_fleet.errors import InputError
from scaudit_fleet.metrics.ngrams import TokenRows
from scaudit_fleet.text import nfkc

_ENTITIES = (("&quot;", '"'), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">"))
# What `str.split` splits at.
_SPACES = {"SPACE": r"[\s\x1c-\x1f]"}
_ASCII_MARKS = r"!-&(-+/:-@\[-`{-~"
_MTEVAL = {"DIGIT": "[0-9]", "STOP": "[.,]", "HYPHEN": "-"}
# The ranges that sacrebleu really isolates. It meant the first to be CJK Extension B.
_CHINESE = (
    "\u2001-\u2a6d\u2e80-\u2fdf\u2ff0-\u303f\u3100-\u312f\u31a0-\u31ef\u3200-\u4db5"
    "\u4e00-\u9fbb\uf900-\ufa2d\ufa30-\ufa6a\ufa70-\ufad9\ufe10-\ufe1f\ufe30-\ufe4f\uff00-\uffef"
)
# In scripts without spaces each letter is a token, but a run of katakana is one word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}[[\p{P}\p{S}]--[\x00-\x7f]]"
# Code points take four bytes each, and this many stay in the processor's cache.
_BLOCK_CHARACTERS = 1 << 16


@dataclass(frozen=True, kw_only=True)
class Tokeniser:
    kinds: Mapping[str, str]
    """A character class for each kind that `scanning` names. A later one wins."""
    clean: Callable[[str], str] = str.__str__
    edge: str = "SPACE"
    """The kind that a stop at either end of a text has as its neighbour."""

    @cached_property
    def _table(self) -> Array:
        from scaudit_fleet.metrics import scanning

        alphabet = (
            np.arange(sys.maxunicode + 1, dtype="<u4")
            .tobytes()
            .decode("utf-32-le", "surrogatepass")
        )
        table = np.full(len(alphabet), scanning.LETTER, np.uint8)
        for kind, characters in self.kinds.items():
            for run in regex.finditer(f"(?sV1){characters}+", alphabet):
                table[run.start() : run.end()] = getattr(scanning, kind)
        return table

    def __call__(self, texts: Iterable[str]) -> TokenRows:
        from scaudit_fleet.metrics import scanning

        cleaned = list(map(self.clean, texts))
        sizes = list(map(len, cleaned))
        blocks = []
        for part in list(budget_slices(sizes, _BLOCK_CHARACTERS)) or [slice(0)]:
            codes = np.frombuffer(
                "".join(cleaned[part]).encode("utf-32-le", "surrogatepass"), "<u4"
            )
            edge = getattr(scanning, self.edge)
            blocks.append(scanning.scan(codes, offsets_of(sizes[part]), self._table, edge))
        return TokenRows(*map(np.concatenate, zip(*blocks, strict=True)))


def _clean_13a(text: str) -> str:
    text = text.rstrip()
    # Looking for one character is many times quicker than looking for a word.
    text = (text.replace("<skipped>", "") if "<" in text else text).replace("-\n", "")
    if "&" in text:
        for entity, character in _ENTITIES:
            text = text.replace(entity, character)
    return text


TOKENISERS = {
    "13a": Tokeniser(kinds={**_MTEVAL, "MARK": f"[{_ASCII_MARKS}]", **_SPACES}, clean=_clean_13a),
    "intl": Tokeniser(
        kinds={"DIGIT": r"\p{N}", "STOP": r"\p{P}", "MARK": r"\p{S}", **_SPACES},
        clean=str.rstrip,
        edge="DIGIT",
    ),
    "zh": Tokeniser(
        kinds={**_MTEVAL, "MARK": f"[{_ASCII_MARKS}{_CHINESE}]", **_SPACES},
        clean=str.strip,
        edge="DIGIT",
    ),
    "char": Tokeniser(kinds={"MARK": ".", **_SPACES}),
    "none": Tokeniser(kinds=_SPACES),
    "auto": Tokeniser(
        kinds={
            **_MTEVAL,
            "MARK": f"[{_ASCII_MARKS}{_UNSPACED}]",
            "KATAKANA": r"[\p{Katakana}ー]",
            **_SPACES,
        },
        clean=nfkc,
    ),
}
# An empty token is a token too, so it gets a character that no well-formed text has.
_WHOLE = Tokeniser(kinds={}, clean=lambda token: token or "\udfff")


def given_tokens(texts: Sequence[Sequence[str]]) -> TokenRows:
    """Texts that are lists of tokens already."""
    hashes = _WHOLE(token for tokens in texts for token in tokens).hashes
    return TokenRows(hashes, np.array(list(map(len, texts)), np.int64))


def tokeniser_named(name: str) -> Tokeniser:
    if name not in TOKENISERS:
        raise InputError(f"Unknown tokeniser {name!r}: expected one of {', '.join(TOKENISERS)}.")
    return TOKENISERS[name]
