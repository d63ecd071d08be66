"""What makes two texts the same, and what makes one empty."""

import hashlib
import re
import unicodedata

import regex

DIGEST_BYTES = 32

_MARK = r"[\P{ccc=0}\u0f73\u0f75\u0f81\uff9e\uff9f]"
_THIRTY_MARKS = regex.compile(f"{_MARK}{{30}}(?={_MARK})")
_SURROGATE = re.compile("[\ud800-\udfff]")
# White space, controls and zero-width marks. Unicode tags are left out: they can spell a secret.
_BLANK = re.compile(r"[\s\x00-\x1f\x7f\xad\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]*")


def nfkc(text: str) -> str:
    """Sorting a run of marks is quadratic, so a long one is broken as Unicode's annex 15 says."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", _THIRTY_MARKS.sub("\\g<0>\u034f", text))


def well_formed(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot hold, keeping every offset."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def is_blank(text: str) -> bool:
    return _BLANK.fullmatch(text) is not None


def normalise(text: str) -> str:
    """NFKC with single spaces. Texts that are equal after this are exact copies."""
    return "" if is_blank(text) else " ".join(nfkc(text).split())


def digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def printable(text: str) -> str:
    """One line, with escapes and other characters that a terminal would act on replaced."""
    return "".join(each if each.isprintable() else "\ufffd" for each in re.sub(r"\s", " ", text))
