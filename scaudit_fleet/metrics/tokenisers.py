"""BLEU tokenisers: sacrebleu's five, and `auto`, which needs no setting for any script."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import regex

from scaudit_fleet.errors import InputError

_ENTITIES = (("&quot;", '"'), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">"))
_ASCII_MARKS = str.maketrans({mark: f" {mark} " for mark in '!"#$%&()*+/:;<=>?@[\\]^_`{|}~'})
_STOP_AFTER_WORD = re.compile(r"([^0-9])([.,])")
_STOP_BEFORE_WORD = re.compile(r"([.,])([^0-9])")
_HYPHEN_AFTER_DIGIT = re.compile(r"(?<=[0-9])-")

_PUNCTUATION_AFTER_WORD = regex.compile(r"(\P{N})(\p{P})")
_PUNCTUATION_BEFORE_WORD = regex.compile(r"(\p{P})(\P{N})")
_SYMBOL = regex.compile(r"(\p{S})")

# The ranges that sacrebleu really isolates. It meant the first to be CJK Extension B.
_CHINESE = re.compile(
    "([\u2001-\u2a6d\u2e80-\u2fdf\u2ff0-\u303f\u3100-\u312f\u31a0-\u31ef\u3200-\u4db5"
    "\u4e00-\u9fbb\uf900-\ufa2d\ufa30-\ufa6a\ufa70-\ufad9\ufe10-\ufe1f\ufe30-\ufe4f\uff00-\uffef])"
)
# In scripts without spaces each letter is a token, but a run of katakana is one word.
_UNSPACED_TOKEN = regex.compile(
    r"([\p{Katakana}ー]+|[\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
    r"|(?![\x00-\x7f])[\p{P}\p{S}])"
)


@dataclass(frozen=True)
class Tokeniser:
    """Two steps, so that a word which recurs is split only once."""

    words: Callable[[str], list[str]]
    split_word: Callable[[str], list[str]] = lambda word: [word]

    def __call__(self, text: str) -> list[str]:
        return [token for word in self.words(text) for token in self.split_word(word)]


def _split_ascii_marks(text: str) -> list[str]:
    # Each pass consumes a neighbour, so one scan would differ from mteval on runs like "1..2".
    text = _STOP_AFTER_WORD.sub(_space_after_each, text.translate(_ASCII_MARKS))
    text = _STOP_BEFORE_WORD.sub(_space_before_each, text)
    return _HYPHEN_AFTER_DIGIT.sub(" - ", text).split()


def _space_after_each(pair: re.Match[str] | regex.Match[str]) -> str:
    return f"{pair[1]} {pair[2]} "


def _space_before_each(pair: re.Match[str] | regex.Match[str]) -> str:
    return f" {pair[1]} {pair[2]}"


def _words_13a(text: str) -> list[str]:
    text = text.rstrip().replace("<skipped>", "").replace("-\n", "")
    if "&" in text:
        for entity, character in _ENTITIES:
            text = text.replace(entity, character)
    return text.split()


def _split_13a(word: str) -> list[str]:
    if word.isalnum():
        return [word]
    if word[:-1].isalpha() and word[-1] in ".,:;!?)":
        return [word[:-1], word[-1]]
    return _split_ascii_marks(f" {word} ")


def _words_intl(text: str) -> list[str]:
    text = _PUNCTUATION_AFTER_WORD.sub(_space_after_each, text.rstrip())
    text = _PUNCTUATION_BEFORE_WORD.sub(_space_before_each, text)
    return " ".join(_SYMBOL.split(text)).split()


def _words_zh(text: str) -> list[str]:
    return _split_ascii_marks(" ".join(_CHINESE.split(text.strip())))


def _split_auto(word: str) -> list[str]:
    if word.isascii():
        return _split_13a(word)
    return _split_ascii_marks(f" {' '.join(_UNSPACED_TOKEN.split(word))} ")


TOKENISERS = {
    "13a": Tokeniser(_words_13a, _split_13a),
    "intl": Tokeniser(_words_intl),
    "zh": Tokeniser(_words_zh),
    "char": Tokeniser(str.split, list),
    "none": Tokeniser(str.split),
    "auto": Tokeniser(lambda text: unicodedata.normalize("NFKC", text).split(), _split_auto),
}


def tokeniser_named(name: str) -> Tokeniser:
    if name not in TOKENISERS:
        raise InputError(f"Unknown tokeniser {name!r}: expected one of {', '.join(TOKENISERS)}.")
    return TOKENISERS[name]
