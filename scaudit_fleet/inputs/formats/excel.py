"""Excel workbooks. Each sheet is a table."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from scaudit_fleet.inputs.formats.tables import Cells, NoHeaderError, filled, under_header
from scaudit_fleet.inputs.sources import RowError, Rows, Source

_MOST_UNPACKED_BYTES = 1 << 30
_REMARKS = re.compile(r"read ?me|notes|about", re.IGNORECASE)


def read(source: Source) -> Rows:
    values, formulas = (_workbook(source, values=each) for each in (True, False))
    titles = source.reading.sheets or [sheet.title for sheet in values.worksheets]
    unread: list[NoHeaderError] = []
    for title in titles:
        if title not in values.sheetnames:
            raise RowError(f'sheet "{title}"', "there is no such sheet")
        try:
            yield from under_header(source, _cells(values[title], formulas[title]))
        except (SyntaxError, zipfile.BadZipFile):  # The first is what broken XML raises.
            raise RowError(f'sheet "{title}"', "damaged") from None
        except NoHeaderError as error:
            remedy = ", or choose sheets with --sheet" * (not source.reading.secrets)
            unread.append(NoHeaderError(f'sheet "{title}"', error.rows, remedy * (len(titles) > 1)))
    for sheet in unread:
        # One column of secrets looks just like a column of remarks.
        is_remark = all(filled(row) < 2 for row in sheet.rows) and (
            not source.reading.secrets or _REMARKS.search(sheet.place)
        )
        if len(unread) == len(titles) or not is_remark:
            raise sheet
        source.reading.note(f"Skipping {sheet.place} of {source.name}, which has no table.")


def _workbook(source: Source, *, values: bool) -> Any:
    from openpyxl import load_workbook

    try:
        members = zipfile.ZipFile(source.binary).infolist()
        if sum(each.file_size for each in members) > _MOST_UNPACKED_BYTES:
            raise RowError("the workbook", "over the limit of 1 GiB unpacked. Save it as CSV")
        with warnings.catch_warnings(action="ignore"):  # Of styles and charts.
            return load_workbook(source.binary, read_only=True, data_only=values)
    except RowError:
        raise
    except Exception as error:
        cause = f"damaged, encrypted or not .xlsx ({type(error).__name__})"
        raise RowError("the workbook", cause) from None


def _cells(values: Any, formulas: Any) -> Iterator[tuple[str, Cells]]:
    """A script that saves "=1+1" as text makes a formula with no value, so both are read."""
    from openpyxl.utils.escape import unescape

    for sheet in (values, formulas):
        sheet.reset_dimensions()  # Some writers give too few rows there.
    width = 0
    for number, pair in enumerate(zip(values.values, formulas.values, strict=True), 1):
        cells = [typed if value is None else value for value, typed in zip(*pair, strict=True)]
        width = max(width, len(cells))
        texts = [
            "" if cell is None else unescape(str(cell)).replace("\r\n", "\n") for cell in cells
        ]
        yield f'sheet "{values.title}", row {number}', texts + [""] * (width - len(texts))
