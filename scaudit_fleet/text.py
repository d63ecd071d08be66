"""What makes two texts the same, and what makes one empty."""

import hashlib
import re
import unicodedata

DIGEST_BYTES = 32

_SURROGATE = re.compile("[\ud800-\udfff]")
# White space, controls and zero-width marks. Unicode tags are left out: they can spell a secret.
_BLANK = re.compile(r"[\s\x00-\x1f\x7f\xad\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]*")


def well_formed(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot hold, keeping every offset."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def is_blank(text: str) -> bool:
    return _BLANK.fullmatch(text) is not None


def normalise(text: str) -> str:
    """NFKC with single spaces. Texts that are equal after this are exact copies."""
    return "" if is_blank(text) else " ".join(unicodedata.normalize("NFKC", text).split())


def digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def printable(text: str) -> str:
    """One line, with escapes and other characters that a terminal would act on replaced."""
    return "".join(each if each.isprintable() else "\ufffd" for each in re.sub(r"\s", " ", text))
