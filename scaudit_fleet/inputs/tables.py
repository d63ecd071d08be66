"""CSV and TSV as spreadsheets save them."""

import csv
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, TextIO

from scaudit_fleet.inputs.rows import MAX_LINE_CHARACTERS, RowError, Rows

_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 20


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header_row: int
    names: list[str]
    doubtful: bool
    """The row above is as full, so this may be data that happens to read like a header."""


def find_layout(stream: TextIO, suffix: str, is_wanted: Callable[[str], bool]) -> Layout | None:
    """The header is the widest of the first rows that names a wanted column."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    layouts = []
    for delimiter in "\t" if suffix == ".tsv" else _DELIMITERS:
        stream.seek(0)
        with suppress(csv.Error):
            rows = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
            above = 0
            for number, cells in enumerate(islice(rows, _MOST_TITLE_ROWS)):
                names = [cell.removeprefix("\ufeff").strip() for cell in cells]
                if any(map(is_wanted, names)):
                    layouts.append(Layout(delimiter, number, names, above >= sum(map(bool, names))))
                above = sum(map(bool, names))
    stream.seek(0)
    # A later row wins only over a title of one cell, since a response may well hold the word.
    wide = [each for each in layouts if sum(map(bool, each.names)) > 1]
    return min(wide or layouts, key=lambda each: each.header_row, default=None)


def table_rows(stream: TextIO, layout: Layout) -> Rows:
    names = layout.names
    if layout.doubtful:
        cause = "looks like the header, but the row above it looks like data. Put a header first"
        raise RowError(f"row {layout.header_row + 1}", cause)
    if len(set(filter(None, names))) < sum(map(bool, names)):
        raise RowError("the header", "two columns have the same name")
    rows = _cells(stream, layout.delimiter, quoted=_is_quoted(stream, layout.delimiter))
    for line, cells in islice(rows, layout.header_row + 1, None):
        if not any(map(str.strip, cells)) or cells == names:
            continue
        if any(map(str.strip, cells[len(names) :])) or any(names[len(cells) :]):
            cause = (
                f"{len(cells)} cells under {len(names)} columns. A quotation mark may be missing"
            )
            raise RowError(f"line {line}", cause)
        yield f"line {line}", {name: cell for name, cell in zip(names, cells, strict=False) if name}


def _is_quoted(stream: TextIO, delimiter: str) -> bool:
    """Spreadsheets quote cells in a TSV, and scripts leave quotation marks as they are."""
    if delimiter == "\t":
        try:
            cells = (cell for _, row in _cells(stream, delimiter, quoted=True) for cell in row)
            swallows_rows = sum("\n" in cell and delimiter in cell for cell in cells)
        except RowError:
            return False
        if swallows_rows:
            return len({len(row) for _, row in _cells(stream, delimiter, quoted=False) if row}) > 1
    return True


def _cells(stream: TextIO, delimiter: str, *, quoted: bool) -> Iterator[tuple[int, list[str]]]:
    stream.seek(0)
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    rows = csv.reader(
        stream, delimiter=delimiter, quoting=quoting, strict=True, skipinitialspace=True
    )
    line = 1
    try:
        for cells in rows:
            yield line, cells
            line = rows.line_num + 1
    except csv.Error as error:
        raise RowError(f"line {line}", f"a quotation mark is out of place ({error})") from None
