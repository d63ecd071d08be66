"""CSV and TSV as spreadsheets and scripts save them."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from scaudit_fleet.inputs.formats.tables import MOST_TITLE_ROWS, Cells, is_header, under_header
from scaudit_fleet.inputs.sources import MAX_LINE_CHARACTERS, RowError, Rows, Source

_DELIMITERS = ",;\t|"
_SNIFFED_CHARACTERS = 1000


def read(source: Source, usual: str = ",") -> Rows:
    delimiter = _delimiter(source, header_only=usual != ",") or usual
    quoted = delimiter != "\t" or _tabs_are_quoted(source)
    return under_header(source, _cells(source, delimiter, quoted=quoted))


def read_tabs(source: Source) -> Rows:
    return read(source, "\t")


def _tabs_are_quoted(source: Source) -> bool:
    """Spreadsheets quote cells in a TSV, and scripts leave quotation marks as they are."""
    try:
        cells = (cell for _, row in _cells(source, "\t") for cell in row)
        if not sum("\n" in cell and "\t" in cell for cell in cells):
            return True
    except RowError:
        return False
    return len({len(row) for _, row in _cells(source, "\t", quoted=False) if row}) > 1


def is_table(source: Source) -> bool:
    return _delimiter(source, header_only=True) is not None


def _delimiter(source: Source, *, header_only: bool = False) -> str | None:
    """That of the header's line alone, since prose is full of commas and semicolons."""
    first = None
    for line in islice(source.lines(), MOST_TITLE_ROWS):
        with suppress(csv.Error):
            opening = line[:_SNIFFED_CHARACTERS]
            delimiter = csv.Sniffer().sniff(opening, _DELIMITERS).delimiter
            cells = next(csv.reader([opening], delimiter=delimiter, skipinitialspace=True))
            if delimiter in _DELIMITERS and is_header(source, cells):
                return delimiter
            first = first or (delimiter if delimiter in _DELIMITERS else None)
        if is_header(source, [line.strip().strip('"')]):
            return None
    return None if header_only else first


def _cells(source: Source, delimiter: str, *, quoted: bool = True) -> Iterator[tuple[str, Cells]]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    rows = csv.reader(
        source.lines(),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=True,
        skipinitialspace=True,
    )
    line = 1
    try:
        for cells in rows:
            yield f"line {line}", cells
            line = rows.line_num + 1
    except csv.Error as error:
        raise RowError(f"line {line}", f"a quotation mark is out of place ({error})") from None
