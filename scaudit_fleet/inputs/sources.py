"""Opens a file or standard input, gzipped or not, as bytes or as lines of text."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, cast

from scaudit_fleet.errors import InputError

STANDARD_INPUT = Path("-")
MAX_DOCUMENT_CHARACTERS = 1 << 28
"""Of a JSON document or one of its lines."""
MAX_LINE_CHARACTERS = 1 << 24
"""Of a line in any other text file."""

WHOLE_FILE = "the document"
"""The place of a row that is not one of a list."""

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_ENCODINGS = (*UNICODE, "cp1252", "cp932", "euc_jis_2004")
_DETECTED_BYTES = 32 << 20
_GZIP_MAGIC = b"\x1f\x8b"
_UNDECODED = re.compile("[\udc80-\udcff]")

Rows = Iterator[tuple[str, Any]]
"""What a file holds, each with its place in the file."""


class RowError(InputError):
    def __init__(self, place: str, cause: str) -> None:
        super().__init__(f"{place}: {cause}")


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What the user said about a file, and what is sought in it."""

    encoding: str | None = None
    sheets: Sequence[str] = ()
    note: Callable[[str], None] = lambda _: None
    """Told of each guess that a user may want to overrule."""
    is_column: Callable[[str], bool] = lambda _: False
    """Whether a cell names a wanted column, and so marks a table's header."""
    secrets: bool = False
    """The file holds references."""
    in_folder: bool = False


@dataclass
class Source:
    name: str
    """For messages."""
    file_name: str
    """For ids."""
    binary: BinaryIO
    reading: Reading
    _encoding: str | None = None

    def opening(self) -> bytes:
        self.binary.seek(0)
        return self.binary.read(4096)

    def lines(
        self, limit: int = MAX_LINE_CHARACTERS, encodings: Sequence[str] = _ENCODINGS
    ) -> Iterator[str]:
        """From the first, each with its line feed."""
        self._encoding = encoding = self._encoding or self._detected(encodings)
        self.binary.seek(0)
        stream = io.TextIOWrapper(_Borrowed(self.binary), encoding, "surrogateescape")
        for number, line in enumerate(iter(lambda: stream.readline(limit + 1), ""), 1):
            if len(line) > limit:
                raise RowError(f"line {number}", f"over the limit of {limit:,} characters")
            if not line.isascii() and _UNDECODED.search(line):
                cause = f"not {encoding} text. Mend the line, or give the file's --encoding"
                raise RowError(f"line {number}", cause)
            # Files joined end to end keep their byte-order marks.
            yield line.removeprefix("\ufeff")

    def text(self, limit: int, encodings: Sequence[str] = _ENCODINGS) -> str:
        whole = io.StringIO()
        for number, line in enumerate(self.lines(limit, encodings), 1):
            whole.write(line)
            if whole.tell() > limit:
                raise RowError(f"line {number}", f"over the limit of {limit:,} characters")
        return whole.getvalue()

    def _detected(self, encodings: Sequence[str]) -> str:
        if self.reading.encoding:
            return self.reading.encoding
        import chardet

        self.binary.seek(0)
        guess = chardet.detect(
            self.binary.read(_DETECTED_BYTES + 1),
            max_bytes=_DETECTED_BYTES,
            include_encodings=encodings,
            no_match_encoding="utf-8",
        )
        encoding = codecs.lookup(guess["encoding"] or "utf-8").name.replace("ascii", "utf-8")
        if not encoding.startswith("utf-8"):
            self.reading.note(
                f"Reading {self.name} as {encoding}. If that is wrong, give --encoding."
            )
        return encoding


class _Borrowed(io.BufferedReader):
    """A text stream closes its file when it is dropped, and a file may be read twice."""

    def __init__(self, file: Any) -> None:
        super().__init__(file)

    def close(self) -> None:
        pass


def suffix_of(path: Path) -> str:
    """In lower case, and without .gz. That of `.env.production` is `.env`."""
    name = path.name.lower().removesuffix(".gz")
    return ".env" if f"{name}.".startswith(".env.") else Path(name).suffix


@contextmanager
def opened(path: Path, reading: Reading, file_name: str = "") -> Iterator[Source]:
    """A fault in reading becomes an InputError that names the file."""
    name = "standard input" if path == STANDARD_INPUT else str(path)
    try:
        with open(sys.stdin.fileno() if path == STANDARD_INPUT else path, "rb") as file:  # noqa: PTH123
            binary: BinaryIO = file if file.seekable() else io.BytesIO(file.read())
            zipped = binary.read(2) == _GZIP_MAGIC
            binary.seek(0)
            binary = cast(BinaryIO, gzip.GzipFile(fileobj=binary)) if zipped else binary
            yield Source(name, file_name or path.name, binary, reading)
    except RowError as error:
        raise InputError(f"{name}, {error}.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}.") from None
    except UnicodeError:
        raise InputError(f"{name}: not text in that encoding. Give --encoding.") from None


def files_in(folder: Path, *, with_dotenv: bool = False) -> list[Path]:
    """At any depth, without hidden files and folders."""

    def is_shown(path: Path) -> bool:
        *folders, name = path.relative_to(folder).parts
        wanted = not name.startswith((".", "~$")) or (with_dotenv and suffix_of(path) == ".env")
        return wanted and not any(each.startswith(".") for each in folders)

    return sorted(path for path in folder.rglob("*") if path.is_file() and is_shown(path))
