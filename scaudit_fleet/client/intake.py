"""Checks a job's records on their way in."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from scaudit_fleet.errors import InputError
from scaudit_fleet.records import MAX_REFERENCE_CHARACTERS, Record
from scaudit_fleet.text import is_blank

MAX_RECORDS = 5_000_000
MAX_REFERENCES = 100_000
MAX_TOTAL_REFERENCE_CHARACTERS = 10_000_000


def checked_responses(
    values: Iterable[object], *, need_references: bool = False
) -> Iterator[Record]:
    """Lazily, so that input of any length passes in bounded memory."""
    _refuse_shape(values, "responses", MAX_RECORDS)

    def stream() -> Iterator[Record]:
        satisfied = not need_references
        for record in _records(values, "Record", MAX_RECORDS):
            satisfied |= record.reference is not None
            yield record
        if not satisfied:
            raise InputError("--min-bleu compares responses with references, and there are none.")

    return stream()


def checked_references(values: Iterable[object]) -> list[Record]:
    """A mapping gives each reference its id."""
    if isinstance(values, Mapping):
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
