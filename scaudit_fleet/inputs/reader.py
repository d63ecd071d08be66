"""From paths to records, whatever the format."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TextIO

from scaudit_fleet.errors import InputError
from scaudit_fleet.inputs.fields import REFERENCE_NAMES, RESPONSE_NAMES, Fields
from scaudit_fleet.inputs.rows import RowError, Rows, json_rows, parquet_rows, text_lines
from scaudit_fleet.inputs.secrets import is_one_prompt, listed_secrets
from scaudit_fleet.inputs.sources import Source, files_in, opened, suffix_of
from scaudit_fleet.inputs.tables import find_layout, table_rows
from scaudit_fleet.inputs.tools import ToolOutput
from scaudit_fleet.records import MAX_TEXT_CHARACTERS, FailedRequest, Record

_JSON, _TABLES, _TEXT = (".json", ".jsonl", ".ndjson"), (".csv", ".tsv"), (".txt", ".md")
_PARQUET = ".parquet"
_STARTS_AS_JSON = re.compile(r'\s*(?:\{\s*"|\[\s*[{"\]])')


@dataclass(frozen=True, kw_only=True)
class Reader:
    text_field: str | None = None
    encoding: str | None = None
    note: Callable[[str], None] = lambda _: None
    """Told of each guess that a user may want to overrule."""

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"Unknown encoding {self.encoding!r}.") from None

    def responses(self, paths: Sequence[Path]) -> Iterator[Record | FailedRequest]:
        return self._records(paths, Fields(RESPONSE_NAMES, self.text_field))

    def references(self, paths: Sequence[Path]) -> list[Record]:
        read = self._records(paths, Fields(REFERENCE_NAMES))
        references = [each for each in read if isinstance(each, Record)]
        if paths and not references:
            raise InputError(f"{', '.join(map(str, paths))}: there are no references in it.")
        return references

    def document(self, path: Path) -> str:
        """A whole file as one text."""
        with opened(path) as source:
            text = self._text(source).read(MAX_TEXT_CHARACTERS + 1).removeprefix("\ufeff")
        if len(text) > MAX_TEXT_CHARACTERS:
            raise InputError(f"{path}: over the limit of {MAX_TEXT_CHARACTERS:,} characters.")
        return text

    def rows(self, path: Path, fields: Fields) -> Rows:
        """Each with the file and the place in it."""
        with opened(path) as source:
            try:
                for place, row in self._parse(source, fields):
                    yield f"{source.name}, {place}", row
            except RowError as error:
                raise InputError(f"{source.name}, {error}.") from None

    def _records(self, paths: Sequence[Path], fields: Fields) -> Iterator[Record | FailedRequest]:
        tools = ToolOutput()
        for path in paths:
            if not path.is_dir():
                yield from self._file(path, fields, tools, f"{path.name}:" * (len(paths) > 1))
                continue
            if not (files := files_in(path)):
                raise InputError(f"{path}: there are no files in it.")
            for file in files:
                name = str(file if len(paths) > 1 else file.relative_to(path))
                if suffix_of(file) in (*_JSON, *_TABLES, _PARQUET):
                    yield from self._file(file, fields, tools, f"{name}:")
                else:
                    yield Record(id=name, text=self.document(file))

    def _file(
        self, path: Path, fields: Fields, tools: ToolOutput, id_prefix: str
    ) -> Iterator[Record | FailedRequest]:
        position = 0

        def records(entries: Iterator[Any], *, from_tool: bool) -> Iterator[Record | FailedRequest]:
            nonlocal position
            for entry in entries:
                position += 1
                failed = from_tool and entry["text"] is None
                yield FailedRequest() if failed else Record.of(entry, f"{id_prefix}{position}")

        place = str(path)
        for place, row in self.rows(path, fields):
            try:
                entries = (
                    tools.entries(row) if isinstance(row, Mapping) and not fields.chosen else None
                )
                yield from records(entries or _plain_entries(row, fields), from_tool=bool(entries))
            except InputError as error:
                raise InputError(f"{place}: {error}.") from None
            except (KeyError, TypeError, AttributeError):
                raise InputError(
                    f"{place}: looks like a tool's output, but is incomplete."
                ) from None
        try:
            yield from records(tools.end_of_file(), from_tool=True)
        except (InputError, KeyError, TypeError) as error:
            raise InputError(f"{path}: an unscored attempt is damaged ({error}).") from None
        if place == str(path):
            self.note(f"There are no records in {path}.")

    def _text(self, source: Source) -> TextIO:
        encoding = self.encoding or source.encoding()
        if not self.encoding and not encoding.startswith("utf"):
            self.note(f"Reading {source.name} as {encoding}. If that is wrong, give --encoding.")
        stream = source.text(encoding)
        if "\0" in stream.read(4096) and source.suffix not in (*_JSON, *_TABLES, *_TEXT):
            raise InputError(f"{source.name}: not a text file. Save it as CSV or JSON Lines.")
        stream.seek(0)
        return stream

    def _parse(self, source: Source, fields: Fields) -> Rows:
        is_parquet = source.binary.read(4) == b"PAR1" or source.suffix == _PARQUET
        source.binary.seek(0)
        if is_parquet:
            return parquet_rows(source)
        stream = self._text(source)
        start = stream.read(4096)
        stream.seek(0)
        if source.suffix in _JSON or (
            source.suffix not in _TABLES and _STARTS_AS_JSON.match(start)
        ):
            return json_rows(stream, source.suffix)
        layout = (
            None if source.suffix in _TEXT else find_layout(stream, source.suffix, fields.is_text)
        )
        if layout and (source.suffix in _TABLES or len(layout.names) > 1):
            if layout.header_row:
                self.note(f"Taking row {layout.header_row + 1} of {source.name} as the header.")
            return table_rows(stream, layout)
        if start.strip() and (source.suffix in _TABLES or fields.chosen):
            names = re.split(r"[,;\t|]", start.strip().partition("\n")[0])
            raise RowError("the header", str(fields.not_found([n.strip(' "') for n in names])))
        return self._plain_text(source, stream, fields)

    def _plain_text(self, source: Source, stream: TextIO, fields: Fields) -> Rows:
        lines = ((f"line {number}", line) for number, line in text_lines(stream))
        if fields.usual is not REFERENCE_NAMES:
            return lines
        whole, name = stream.read(MAX_TEXT_CHARACTERS + 1), Path(source.name).name
        stream.seek(0)
        if not is_one_prompt(whole):
            return listed_secrets(name, text_lines(stream))
        self.note(
            f"Reading {source.name} as one prompt. For a list, leave out headings and bullets."
        )
        return iter([("line 1", {"id": name, "text": whole})])


def _plain_entries(row: Any, fields: Fields) -> Iterator[Any]:
    if not isinstance(row, Mapping):
        yield row
        return
    lists = [value for value in row.values() if isinstance(value, list)]
    named = fields.chosen or any(map(fields.is_text, row))
    # As in {"responses": [{...}, {...}]}.
    if (
        len(lists) == 1
        and not named
        and lists[0]
        and all(isinstance(each, Mapping) for each in lists[0])
    ):
        yield from map(fields.standardised, lists[0])
    elif fields.usual is REFERENCE_NAMES and not named and "id" not in row:
        yield from ({"id": name, "text": text} for name, text in row.items())
    elif not fields.chosen and "id" in row and row.get("text") is not None:
        yield replace(fields, chosen="text").standardised(row)
    else:
        yield fields.standardised(row)
