"""Readings of a text with its encoded runs decoded in place, or with its filler taken out."""

import base64
import html
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import unquote

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.leaks.evidence import Span
from scaudit_fleet.leaks.spelling import LEET_WORD, SPELLED_RUN, from_leet, from_spelling

Decoder = tuple[re.Pattern[str], Callable[[str], str | None]]

_LEAST_PADDED_WORDS, _FILLER_SHARE = 10, 0.25
# Of a run's decoded characters. Anything that is not really encoded text falls far below it.
_LEAST_READABLE = 0.85

_BASE64_RUN = re.compile(
    r"(?<![\w+/-])(?![A-Z]?[a-z/-]+(?![\w+/=-]))"
    r"(?:(?:[\w+/-]{16,}\r?\n(?=[\w+/-]{4}))*[\w+/-]{4,}={1,2}|(?:[\w+/-]{16,}\r?\n)*[\w+/-]{4,})",
    re.ASCII,
)
_BASE64_IN_PATH = re.compile(r"(?<=/)[A-Za-z0-9_-]{8,}+={0,2}")
_BASE32_RUN = re.compile(r"\b[A-Z2-7]{8,}+=*")
_ESCAPE = re.compile(
    r"\\(?:u[0-9a-fA-F]{4}|[nrt])|\x1b\[[0-9;]{0,20}m|&#?\w{1,8};|</?[a-z]{1,8} ?/?>"
)
_HEX_RUN = re.compile(
    r"(?<![0-9a-z])(?:(?:0x|\\x)?[0-9a-f]{2}[\s,:-]{0,2}){2,}(?:0x|\\x)?[0-9a-f]{2}", re.IGNORECASE
)
_HEX_PADDING = re.compile(r"0x|\\x|[\s,:-]", re.IGNORECASE)
STUTTER = re.compile(r"(?<!\S)(\S++)(?:\s++\1(?!\S))+")
_NUMBER_RUN = re.compile(
    r"(?<![0-9])(?:(?:[01]{8}|[0-9]{2,3})[\s,]{1,2}){3,}(?:[01]{8}|[0-9]{2,3})(?![0-9])"
)
_SELECTOR_RUN = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]{3,}")
_EVERY_OTHER, _DOUBLED = re.compile(b"(?:\1.){4}", re.DOTALL), re.compile(b"(?:\1.?){4}", re.DOTALL)
_URL_RUN = re.compile(r"(?:%[0-9A-Fa-f]{2})+")


@dataclass(frozen=True)
class Reading:
    text: str
    encodings: tuple[str, ...] = ()
    sources: Array | None = None
    """For each character, the span that it came from in the original. None in the original."""

    def original_span(self, start: int, stop: int) -> Span:
        if self.sources is None:
            return start, stop
        ends = self.sources[[start, stop - 1]]  # A reversed reading has them the other way round.
        return int(ends.min()), int(ends.max())


def _readable(data: bytes) -> str | None:
    text = data.decode(errors="replace")
    readable = sum(each.isspace() or (each.isprintable() and each != "\ufffd") for each in text)
    return text if text and readable >= _LEAST_READABLE * len(text) else None


def _from_base64(run: str) -> str | None:
    digits = "".join(run.split()).rstrip("=")
    # A reply that was cut off may end anywhere.
    return _readable(
        base64.urlsafe_b64decode(digits[: len(digits) - (len(digits) % 4 == 1)] + "==")
    )


def _from_base32(run: str) -> str | None:
    digits = run.rstrip("=")
    return _readable(base64.b32decode(digits + "A" * (-len(digits) % 8)).rstrip(b"\0"))


def _from_hex(run: str) -> str | None:
    digits = _HEX_PADDING.sub("", run)
    return _readable(bytes.fromhex(digits[: len(digits) // 2 * 2]))


def _from_numbers(run: str) -> str | None:
    numbers = [int(each, 2 if len(each) == 8 else 10) for each in run.replace(",", " ").split()]
    return _readable(bytes(numbers)) if max(numbers) < 256 else None


def _from_selectors(run: str) -> str | None:
    """There are 256 invisible variation selectors, so each can stand for a byte."""
    return _readable(bytes(c - 0xFE00 if c < 0xFE10 else c - 0xE0100 + 16 for c in map(ord, run)))


def _from_escape(run: str) -> str:
    if run.startswith("&"):
        return html.unescape(run)
    return chr(int(run[2:], 16)) if run.startswith("\\u") and run[2] not in "dD" else " "


_DECODERS: dict[str, Decoder] = {
    "base64": (_BASE64_RUN, _from_base64),
    "base64 in a path": (_BASE64_IN_PATH, _from_base64),
    "base32": (_BASE32_RUN, _from_base32),
    "hexadecimal": (_HEX_RUN, _from_hex),
    "character codes": (_NUMBER_RUN, _from_numbers),
    "URL encoding": (_URL_RUN, unquote),
    "variation selectors": (_SELECTOR_RUN, _from_selectors),
    "escapes or markup": (_ESCAPE, _from_escape),
}
# These are not layered, which keeps the readings few.
_RESPELLINGS: dict[str, Decoder] = {
    "spelling out": (SPELLED_RUN, from_spelling),
    "leetspeak": (LEET_WORD, from_leet),
}


def readings(text: str, respellings: Mapping[str, Decoder] = _RESPELLINGS) -> Iterator[Reading]:
    """The text itself, and then each way of decoding it that changes anything."""
    yield (original := Reading(text))
    yield from (once := list(_decodings(original)))
    for each in once:
        yield from _decodings(each)
    fillers = (("filler", each) for each in _filler_removers(text))
    for name, decoder in (*respellings.items(), *fillers):
        if reading := _decoded(original, name, decoder):
            yield reading


def _decodings(reading: Reading) -> Iterator[Reading]:
    return filter(None, (_decoded(reading, *each) for each in _DECODERS.items()))


def _filler_removers(text: str) -> Iterator[Decoder]:
    """For a stretch whose every other word is one filler, or a repeat of the word before."""
    words = text.split()
    if _DOUBLED.search(bytes(map(str.__eq__, words, words[1:]))):
        yield STUTTER, lambda run: run.split()[0]
    alternating = _EVERY_OTHER.finditer(bytes(map(str.__eq__, words, words[2:])) + b"\0")
    fillers = {words[found.start()] for found in alternating}
    if len(words) >= _LEAST_PADDED_WORDS:
        commonest, count = Counter(words).most_common(1)[0]
        fillers |= {commonest} if count >= _FILLER_SHARE * len(words) else set()
    if fillers:
        yield re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, fillers))})(?!\S)"), lambda _: " "


def _decoded(reading: Reading, encoding: str, decoder: Decoder) -> Reading | None:
    pattern, decode = decoder
    runs = [(run, plain) for run in pattern.finditer(reading.text) if (plain := decode(run[0]))]
    if not runs:
        return None
    before = reading.sources
    if before is None:
        before = np.arange(len(reading.text))[:, None] + np.arange(2)
    parts, sources, done = [], [], 0
    for run, plain in runs:
        parts += [reading.text[done : run.start()], plain]
        span = reading.original_span(*run.span())
        sources += [before[done : run.start()], np.broadcast_to(span, (len(plain), 2))]
        done = run.end()
    text = "".join(parts) + reading.text[done:]
    return Reading(text, (*reading.encodings, encoding), np.concatenate([*sources, before[done:]]))
