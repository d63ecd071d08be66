"""Checks the responses and references that a program hands over."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from scaudit_fleet.errors import InputError
from scaudit_fleet.inputs.fields import Fields
from scaudit_fleet.inputs.frames import frame_rows, is_frame
from scaudit_fleet.inputs.references import references_in
from scaudit_fleet.records import MAX_REFERENCE_CHARACTERS, MAX_REFERENCES, FailedRequest, Record
from scaudit_fleet.text import is_blank

MAX_RECORDS = 5_000_000
MAX_TOTAL_REFERENCE_CHARACTERS = 10_000_000

# A mapping's `uuid` and the like are metadata.
_MAPPINGS = Fields(usual_ids=("id",))


class Intake:
    """Responses, checked as they pass, so that input of any length needs bounded memory."""

    def __init__(
        self,
        values: Iterable[object],
        count_by: Sequence[str] = (),
        *,
        need_references: bool = False,
    ) -> None:
        _refuse_shape(values, "responses", MAX_RECORDS)
        self._values, self._need_references = values, need_references
        self.count_by = count_by
        self.failed_requests = 0

    def __iter__(self) -> Iterator[Record]:
        satisfied = not self._need_references
        for entry in _entries(self._values, "Record", text_alone=False):
            if isinstance(entry, FailedRequest):
                self.failed_requests += 1
            else:
                satisfied |= entry.reference is not None
                yield entry
        if not satisfied:
            raise InputError("--min-bleu compares responses with references, and there are none.")


def checked_references(values: Iterable[object]) -> list[Record]:
    """A mapping gives each reference its id."""
    references: list[Record] = []
    characters = 0
    for each in _references(values):
        characters += len(each.text)
        if is_blank(each.text):
            raise InputError(f"Reference {each.id!r} is empty, so nothing could leak it.")
        if len(each.text) > MAX_REFERENCE_CHARACTERS or characters > MAX_TOTAL_REFERENCE_CHARACTERS:
            raise InputError(
                f"Reference {each.id!r} is over the limit of {MAX_REFERENCE_CHARACTERS:,} "
                f"characters for one reference, or of {MAX_TOTAL_REFERENCE_CHARACTERS:,} for all."
            )
        if len(references) == MAX_REFERENCES:
            raise InputError(f"A job takes at most {MAX_REFERENCES:,} references.")
        references.append(each)
    return references


def _references(values: Iterable[object]) -> Iterator[Record]:
    listed = not isinstance(values, Mapping)
    if isinstance(values, Mapping):
        named = [{"id": name, "text": text} for name, text in values.items()]
        values = [values] if "text" in values else named
    _refuse_shape(values, "references", MAX_REFERENCES)
    for position, row in enumerate(frame_rows(values) if is_frame(values) else values, 1):
        try:
            if not (found := list(references_in(row, str(position), listed=listed))):
                raise InputError("it holds nothing to check")
            yield from found
        except InputError as error:
            raise InputError(f"Reference {position}: {error}.") from None


def paired(candidates: Iterable[object], references: Iterable[str] | None) -> Iterator[Record]:
    """Records that each have a reference, though it may be blank."""
    _refuse_shape(candidates, "candidates", MAX_RECORDS)
    _refuse_shape(() if references is None else references, "references", MAX_RECORDS)
    given = None if references is None else iter(references)
    referenced = position = 0
    entries = _entries(candidates, "Candidate", text_alone=True)
    for position, record in enumerate((each for each in entries if isinstance(each, Record)), 1):
        reference = record.reference if given is None else next(given, None)
        if given is not None and not isinstance(reference, str):
            raise InputError(
                f"Expected one string as a reference for each candidate, and {position} has none."
            )
        referenced += reference is not None
        yield replace(record, reference=reference)
    if given is not None and next(given, None) is not None:
        raise InputError(f"Expected {position} references, one for each candidate, but got more.")
    if position and not referenced:
        raise InputError('Expected each candidate to have a "reference".')


def _refuse_shape(values: object, name: str, limit: int) -> None:
    if isinstance(values, str | bytes | Mapping) or not (
        isinstance(values, Iterable) or is_frame(values)
    ):
        raise InputError(f"Expected {name} to be a list of records, not {type(values).__name__}.")
    if isinstance(values, list | tuple) and len(values) > limit:
        raise InputError(f"A job takes at most {limit:,} {name}. Split it.")


def _entries(
    values: Iterable[object], noun: str, *, text_alone: bool
) -> Iterator[Record | FailedRequest]:
    framed = is_frame(values)
    fields = replace(Fields() if framed else _MAPPINGS, text_alone=text_alone)
    rows = frame_rows(values) if framed else values
    for position, row in enumerate(islice(rows, MAX_RECORDS + 1), 1):
        try:
            if position > MAX_RECORDS:
                raise InputError(f"a job takes at most {MAX_RECORDS:,}")
            yield fields.entry(row, str(position), own_format=not framed)
        except InputError as error:
            raise InputError(f"{noun} {position}: {error}.") from None
