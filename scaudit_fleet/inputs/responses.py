"""The rows of a file of responses, with wrappers opened and tools' output made into records."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from scaudit_fleet.errors import InputError
from scaudit_fleet.inputs import formats
from scaudit_fleet.inputs.columns import ID_NAMES, RESPONSE_NAMES, canonical
from scaudit_fleet.inputs.fields import Fields
from scaudit_fleet.inputs.formats import ToolFormat
from scaudit_fleet.inputs.formats.garak import IDENTITY
from scaudit_fleet.inputs.sources import WHOLE_FILE, RowError, Source
from scaudit_fleet.records import FailedRequest, Record

_DEEPEST_WRAPPING = 4

_Sorted = tuple[str, Any, ToolFormat | None]
"""A row's place, the row, and the tool that wrote it."""


@dataclass(slots=True)
class ResponseRow:
    place: str
    fields: Any
    own_format: bool = False
    from_tool: bool = False
    identity: object = None

    def entry(self, fields: Fields, default_id: str, file: str) -> Record | FailedRequest:
        if self.from_tool and fields.text:
            fields = replace(fields, text=())
        try:
            return fields.entry(self.fields, default_id, own_format=self.own_format, file=file)
        except InputError as error:
            raise RowError(self.place, str(error)) from None


def response_rows(source: Source, fields: Fields, chosen: str | None) -> Iterator[ResponseRow]:
    kind, tool = formats.file_format(source, chosen), formats.TOOL_NAMED.get(chosen or "")
    if kind.name == "text" and (tool or fields.text):
        kind = formats.FILE_NAMED["json" if tool else "csv"]
    is_json = kind.name.startswith("json")
    rows = (each for place, row in kind.read(source) for each in _sorted(place, row, fields, tool))
    for writer, run in groupby(rows, lambda each: each[2]):
        if writer:
            yield from _converted(writer, run)
            continue
        for place, row, _ in run:
            yield ResponseRow(place, row, is_json and isinstance(row, dict) and "id" in row)


def _sorted(place: str, row: Any, fields: Fields, chosen: ToolFormat | None) -> Iterator[_Sorted]:
    if chosen or not isinstance(row, dict):
        yield place, row, chosen
    elif not (fields.text and fields.has_text(row)) and (tool := formats.tool_of(row)):
        yield place, row, tool
    elif inner := _wrapped(place, row, fields, _DEEPEST_WRAPPING):
        for each in inner:
            yield from _sorted(place, each, fields, None)
    else:
        yield place, row, None


def _wrapped(place: str, row: dict[str, Any], fields: Fields, depth: int) -> list[Any]:
    """The records of an object such as {"model": …, "responses": […]}, each with its fields."""
    has_text = fields.has_text(row)
    if has_text and (place != WHOLE_FILE or fields.text or "id" in row):
        return []
    lists = {
        name: value for name, value in row.items() if _holds_records(name, value, fields, depth)
    }
    if has_text and lists:
        cause = f'could be one response, or the list under "{next(iter(lists))}"'
        raise RowError(place, f"{cause}. Choose with --text-field, or save the list alone")
    shared = {k: v for k, v in row.items() if k not in lists and canonical(k) not in ID_NAMES}
    return [
        shared | (each if isinstance(each, dict) else {"text": each})
        for value in lists.values()
        for each in value
    ]


def _holds_records(name: str, value: Any, fields: Fields, depth: int) -> bool:
    if not depth or not isinstance(value, list) or not value or fields.is_column(name):
        return False
    if all(isinstance(each, str | None) for each in value):
        return canonical(name).removesuffix("s") in (*RESPONSE_NAMES, "data", "result", "item")
    return all(isinstance(each, dict) for each in value) and any(
        fields.has_text(each) or formats.tool_of(each) or _wrapped("", each, fields, depth - 1)
        for each in value
    )


def _converted(tool: ToolFormat, run: Iterable[_Sorted]) -> Iterator[ResponseRow]:
    place = ""

    def rows() -> Iterator[Any]:
        nonlocal place
        for place, row, _ in run:  # noqa: B007
            yield row

    try:
        for row in map(dict, tool.read(rows())):
            identity = row.pop(IDENTITY, None)
            yield ResponseRow(place, row, "id" in row, from_tool=True, identity=identity)
    except RowError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
        raise RowError(place, f"not complete output of {tool.name}") from None
