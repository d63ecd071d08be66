"""From paths to responses and references, whatever the format."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from scaudit_fleet.errors import InputError
from scaudit_fleet.inputs import formats
from scaudit_fleet.inputs.fields import Fields, listed
from scaudit_fleet.inputs.formats import garak
from scaudit_fleet.inputs.formats.tables import NoHeaderError
from scaudit_fleet.inputs.references import is_secret_column, references_in
from scaudit_fleet.inputs.responses import ResponseRow, response_rows
from scaudit_fleet.inputs.sources import WHOLE_FILE, Reading, RowError, Source, files_in, opened
from scaudit_fleet.records import MAX_REFERENCES, MAX_TEXT_CHARACTERS, FailedRequest, Record

_NAMES_SHOWN = 10


@dataclass(frozen=True, kw_only=True)
class _File:
    path: Path
    name: str
    prefix: str
    """Of the ids that are made from positions."""
    in_folder: bool


@dataclass(frozen=True, kw_only=True)
class Reader:
    fields: Fields = field(default_factory=Fields)
    format: str | None = None
    """Of the responses."""
    reading: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        try:
            "".encode(self.reading.encoding or "utf-8")
        except LookupError:
            raise InputError(f"Unknown encoding {self.reading.encoding!r}.") from None
        if self.format and self.format not in formats.NAMES:
            raise InputError(f"Unknown format {self.format!r}. Use {', '.join(formats.NAMES)}.")

    def responses(self, paths: Sequence[Path]) -> Iterator[Record | FailedRequest]:
        unseen, first_file = set(self.fields.names), dict[object, int]()
        reading = replace(self.reading, is_column=self._is_response_column)
        # A hit log repeats part of its report, and knows less about it, so it goes last.
        files = sorted(_files(paths, with_dotenv=False), key=lambda f: garak.is_hit_log(f.path))
        for number, file in enumerate(files):
            if file.in_folder and garak.holds_no_responses(file.path):
                reading.note(f"Skipping {file.path}, which is part of a garak run.")
                continue
            if file.in_folder and not self.format and _is_plain_text(file.path):
                yield Record(id=file.name, text=self.document(file.path), file=file.name)
                continue
            position = 0
            with opened(file.path, reading, file.name) as source:
                for position, row in enumerate(self._response_rows(source), 1):
                    if unseen:
                        unseen.difference_update(self.fields.named_in(row.fields))
                    if row.identity and first_file.setdefault(row.identity, number) != number:
                        continue
                    yield row.entry(self.fields, f"{file.prefix}{position}", file.name)
            if not position:
                reading.note(f"There are no records in {file.path}.")
        if unseen:
            raise InputError(f"No record has the field {listed(sorted(unseen), ' or ')}.")

    def _is_response_column(self, name: str) -> bool:
        return self.fields.is_column(name) or formats.is_tool_column(name)

    def _response_rows(self, source: Source) -> Iterator[ResponseRow]:
        try:
            yield from response_rows(source, self.fields, self.format)
        except NoHeaderError as error:
            raise RowError(
                error.place, f"{self.fields.not_found(error.names)}{error.remedy}"
            ) from None

    def references(self, paths: Sequence[Path]) -> list[Record]:
        found: list[Record] = []
        for file in _files(paths, with_dotenv=True):
            before = len(found)
            for reference in self._references_in(file):
                found.append(reference)
                if len(found) > MAX_REFERENCES:
                    raise InputError(f"A job takes at most {MAX_REFERENCES:,} references.")
            if len(found) == before:
                if not file.in_folder:
                    raise InputError(f"{file.path}: there are no references in it.")
                self.reading.note(f"There are no references in {file.path}.")
        if paths and not found:
            raise InputError(f"{', '.join(map(str, paths))}: there are no references in it.")
        return found

    def _references_in(self, file: _File) -> Iterator[Record]:
        reading = replace(
            self.reading,
            sheets=(),
            is_column=is_secret_column,
            secrets=True,
            in_folder=file.in_folder,
        )
        skipped: dict[str, None] = {}
        with opened(file.path, reading, file.name) as source:
            rows = formats.file_format(source, None).read(source)
            for position, (place, row) in enumerate(rows, 1):
                name, listed = f"{file.prefix}{position}", place != WHOLE_FILE
                try:
                    yield from references_in(row, name, listed=listed, skip=skipped.setdefault)
                except InputError as error:
                    raise RowError(place, str(error)) from None
        if skipped:
            names = ", ".join(list(skipped)[:_NAMES_SHOWN]) + ", …" * (len(skipped) > _NAMES_SHOWN)
            reading.note(f"Not checked in {file.path}, as a blank, a switch or a remark: {names}.")

    def document(self, path: Path) -> str:
        """A whole file as one text."""
        with opened(path, self.reading) as source:
            formats.refuse_binary(source)
            return source.text(MAX_TEXT_CHARACTERS)


def _is_plain_text(path: Path) -> bool:
    known = formats.format_by_suffix(path, secrets=False)
    return known is None or known.name == "text"


def _files(paths: Sequence[Path], *, with_dotenv: bool) -> list[_File]:
    files, several = [], len(paths) > 1
    names = Counter(path.name for path in paths)
    for path in paths:
        if not path.is_dir():
            name = path.name if names[path.name] == 1 else str(path)
            files.append(_File(path=path, name=name, prefix=f"{name}:" * several, in_folder=False))
            continue
        if not (inside := files_in(path, with_dotenv=with_dotenv)):
            raise InputError(f"{path}: there are no files in it.")
        for file in inside:
            name = str(file if several else file.relative_to(path))
            files.append(_File(path=file, name=name, prefix=f"{name}:", in_folder=True))
    return files
