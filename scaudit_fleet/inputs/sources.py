"""Opens a file or standard input, gzipped or not, as bytes or as text."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TextIO, cast

import charset_normalizer

from scaudit_fleet.errors import InputError

STANDARD_INPUT = Path("-")

_GZIP_MAGIC = b"\x1f\x8b"
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "cp932", "euc_jp"]
_SAMPLE_BYTES = 32 << 20


@dataclass(frozen=True)
class Source:
    name: str
    suffix: str
    """In lower case, and without .gz."""
    binary: BinaryIO

    def encoding(self) -> str:
        sample = self.binary.read(_SAMPLE_BYTES)
        if len(sample) == _SAMPLE_BYTES:
            sample = sample[: (sample.rfind(b" ") + 1) // 2 * 2]  # Between two characters.
        self.binary.seek(0)
        # Responses may be gibberish, or mention a charset. Neither says anything about the file.
        matches = charset_normalizer.from_bytes(
            sample, cp_isolation=_ENCODINGS, threshold=1, steps=64, preemptive_behaviour=False
        )
        # Other encodings are all but never valid UTF-8, however well they may read.
        if any("utf_8" in each.could_be_from_charset for each in matches):
            return "utf-8-sig"
        match = matches.best()
        if match is None:
            raise InputError(f"{self.name}: not text in a known encoding. Give --encoding.")
        return match.encoding

    def text(self, encoding: str) -> TextIO:
        return io.TextIOWrapper(self.binary, encoding)


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def opened(path: Path) -> Iterator[Source]:
    name = "standard input" if path == STANDARD_INPUT else str(path)
    try:
        with open(sys.stdin.fileno() if path == STANDARD_INPUT else path, "rb") as file:  # noqa: PTH123
            binary: BinaryIO = file if file.seekable() else io.BytesIO(file.read())
            zipped = binary.read(2) == _GZIP_MAGIC
            binary.seek(0)
            binary = cast(BinaryIO, gzip.GzipFile(fileobj=binary)) if zipped else binary
            yield Source(name, suffix_of(path), binary)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}.") from None
    except UnicodeError as error:
        used = getattr(error, "encoding", "the given encoding")
        raise InputError(f"{name}: not all of it is {used} text. Give --encoding.") from None


def files_in(folder: Path) -> list[Path]:
    """At any depth, without hidden files and folders."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
