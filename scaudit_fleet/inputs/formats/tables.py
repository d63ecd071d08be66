"""Rows of cells under a header, as CSV and Excel both have them."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from scaudit_fleet.inputs.references import may_be_name_and_secret
from scaudit_fleet.inputs.sources import RowError, Rows, Source
from scaudit_fleet.records import unique_names

MOST_TITLE_ROWS = 20

Cells = Sequence[str]

_LIKE_DATA = re.compile(
    r"^[\d\W]+$|[.!。！]$|\n|.{65}|(?:\S+ ){7}|\b(?:is|are|me|my|you|I)\b|\d{4}\b(?<!20\d\d)"
    r"|(?=\S*\d)(?=\S*[a-z])[^\s_]{20}"
)
_NUMBER = re.compile(r"\d+")


class NoHeaderError(RowError):
    """No row names a wanted column."""

    def __init__(self, place: str, rows: Sequence[Cells], remedy: str = "") -> None:
        super().__init__(place, 'no column is called "secret", "text" or the like. Add a header')
        self.place, self.rows, self.remedy = place, rows, remedy

    @property
    def names(self) -> list[str]:
        """The header's, or none if it may be a row of data, which must not reach a log."""
        header = max(self.rows, key=filled, default=[])
        below = self.rows[self.rows.index(header) + 1 :] if header else []
        shapes = {pair for row in below for pair in enumerate(_NUMBER.sub("0", c) for c in row)}
        names = {column: cell.strip() for column, cell in enumerate(header) if cell.strip()}
        for column, name in names.items():
            if _LIKE_DATA.search(name) or (column, _NUMBER.sub("0", name)) in shapes:
                return []
        return list(names.values())


def filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def is_header(source: Source, cells: Cells) -> bool:
    return any(source.reading.is_column(cell.strip()) for cell in cells)


def under_header(source: Source, placed: Iterable[tuple[str, Cells]]) -> Rows:
    """The header is the first row that names a wanted column. Titles may stand above it."""
    remaining = iter(placed)
    top = list(islice(remaining, MOST_TITLE_ROWS))
    candidates = [n for n, (_, cells) in enumerate(top) if is_header(source, cells)]
    if not candidates:
        if any(filled(cells) for _, cells in top):
            raise NoHeaderError("the header", [cells for _, cells in top])
        return
    at, later = candidates[0], candidates[1:2]
    # A title may hold the word too, but it fills one cell of a wider table.
    if later and filled(top[at][1]) == 1 < filled(top[later[0]][1]):
        at = at if any(filled(cells) for _, cells in top[at + 1 : later[0]]) else later[0]
        at = at if source.reading.secrets or len(top[candidates[0]][1]) > 1 else candidates[0]
    place, header = top[at]
    if at and filled(top[at - 1][1]) >= filled(header):
        cause = "looks like the header, but the row above it looks like data. Put a header first"
        raise RowError(place, cause)
    if source.reading.secrets and may_be_name_and_secret(header):
        raise RowError(place, "could be the header, or a name and its secret. Add `name,secret`")
    if any(filled(cells) for _, cells in top[:at]):
        source.reading.note(f"Taking {place} of {source.name} as the header.")
    width = max(column for column, cell in enumerate(header, 1) if cell.strip())
    # A column with no name is an index or a margin, but among secrets it is checked too.
    names = unique_names(cell.strip() or f"column {n}" for n, cell in enumerate(header, 1))
    kept = [n for n, cell in enumerate(header) if cell.strip() or (n and source.reading.secrets)]
    for place, cells in chain(top[at + 1 :], remaining):
        if not any(map(str.strip, cells)):
            continue
        if len(cells) < width or filled(cells[len(names) :]):
            cause = (
                f"{len(cells)} cells under {len(names)} columns. A quotation mark may be missing"
            )
            raise RowError(place, cause)
        yield place, {names[column]: cells[column] for column in kept if column < len(cells)}
