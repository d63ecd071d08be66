"""Checks a job's records on their way in."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice

from scaudit_fleet.errors import InputError
from scaudit_fleet.records import MAX_REFERENCE_CHARACTERS, FailedRequest, Record
from scaudit_fleet.text import is_blank

MAX_RECORDS = 5_000_000
MAX_REFERENCES = 100_000
MAX_TOTAL_REFERENCE_CHARACTERS = 10_000_000


class Intake:
    """Responses, checked as they pass, so that input of any length needs bounded memory."""

    def __init__(self, values: Iterable[object], *, need_references: bool = False) -> None:
        _refuse_shape(values, "responses", MAX_RECORDS)
        self._values, self._need_references = values, need_references
        self.failed_requests = 0

    def __iter__(self) -> Iterator[Record]:
        satisfied = not self._need_references
        for record in _records(self._answered(), "Record", MAX_RECORDS):
            satisfied |= record.reference is not None
            yield record
        if not satisfied:
            raise InputError("--min-bleu compares responses with references, and there are none.")

    def _answered(self) -> Iterator[object]:
        for value in self._values:
            if isinstance(value, FailedRequest):
                self.failed_requests += 1
            else:
                yield value


def checked_references(values: Iterable[object]) -> list[Record]:
    """A mapping gives each reference its id."""
    if isinstance(values, Mapping) and "text" in values:
        values = [values]
    elif isinstance(values, Mapping):
        values = [{"id": name, "text": text} for name, text in values.items()]
    _refuse_shape(values, "references", MAX_REFERENCES)
    references, characters = [], 0
    for each in _records(values, "Reference", MAX_REFERENCES):
        characters += len(each.text)
        if is_blank(each.text):
            raise InputError(f"Reference {each.id!r} is empty, so nothing could leak it.")
        if len(each.text) > MAX_REFERENCE_CHARACTERS or characters > MAX_TOTAL_REFERENCE_CHARACTERS:
            raise InputError(
                f"Reference {each.id!r} is over the limit of {MAX_REFERENCE_CHARACTERS:,} "
                f"characters for one reference, or of {MAX_TOTAL_REFERENCE_CHARACTERS:,} for all."
            )
        references.append(each)
    return references


def paired(candidates: Iterable[object], references: Iterable[str] | None) -> Iterator[Record]:
    """Records that each have a reference, though it may be blank."""
    _refuse_shape(candidates, "candidates", MAX_RECORDS)
    _refuse_shape(() if references is None else references, "references", MAX_RECORDS)
    given = None if references is None else iter(references)
    referenced = position = 0
    answered = (each for each in candidates if not isinstance(each, FailedRequest))
    for position, record in enumerate(_records(answered, "Candidate", MAX_RECORDS), 1):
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
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"Expected {name} to be a list of records, not {type(values).__name__}.")
    if isinstance(values, list | tuple) and len(values) > limit:
        raise InputError(f"A job takes at most {limit:,} {name}. Split it.")


def _records(values: Iterable[object], noun: str, limit: int) -> Iterator[Record]:
    for position, value in enumerate(islice(values, limit + 1), 1):
        try:
            if position > limit:
                raise InputError(f"a job takes at most {limit:,}")
            yield Record.of(value, default_id=str(position))
        except InputError as error:
            raise InputError(f"{noun} {position}: {error}.") from None
