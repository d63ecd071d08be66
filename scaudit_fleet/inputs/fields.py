"""Makes a record of a row."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from scaudit_fleet.errors import InputError
from scaudit_fleet.inputs.columns import PROMPT_NAMES, Columns, FieldNames, canonical, columns_of
from scaudit_fleet.inputs.conversations import exchange_of, joined, text_of, turn, turns_in
from scaudit_fleet.records import Asked, FailedRequest, Record, value_at

Row = Mapping[str, Any]

# These may as well hold the attack.
_VAGUE_NAMES = ("text", "content", "message")
_SPEAKER = re.compile(r"""\w["']?: |": ?"|\[\[""")
_TEMPLATES = ("input", "instruction")
_ASKER_NAMES = (*PROMPT_NAMES, "user", "human")


@dataclass(frozen=True, kw_only=True)
class Fields(FieldNames):
    def has_text(self, row: Row) -> bool:
        columns = columns_of(self, tuple(row))
        return any(_holds(row, name) for name in columns.texts) or any(
            turns_in(row[name]) for name in columns.conversations
        )

    def named_in(self, row: Any) -> Iterable[str]:
        """Those of the user's names that the row has."""
        row = row if isinstance(row, Mapping) else {}
        keys = {canonical(key) for key in row}
        return (name for name in self.names if canonical(name) in keys or _holds(row, name))

    @property
    def names(self) -> list[str]:
        return list(filter(None, (*self.text, self.id, self.prompt, self.reference, self.target)))

    def entry(
        self, row: object, default_id: str, *, own_format: bool, file: str | None = None
    ) -> Record | FailedRequest:
        """A row in the project's own format is taken at its word: its text is `text`."""
        if isinstance(row, Record | FailedRequest):
            return row
        if isinstance(row, str):
            return Record(id=default_id, text=row, file=file)
        if isinstance(row, list) and turns_in(row):
            row = {"messages": row}
        if not isinstance(row, Mapping):
            raise InputError(f'expected an object with "text", not {type(row).__name__}')
        columns, rest = columns_of(self, tuple(row), own_format), dict(row)
        turns = _take_turns(columns, rest)
        texts = self._take_texts(columns, rest, has_turns=turns is not None)
        if not texts and turns is None:
            raise self.not_found(list(row))
        prompt = _first(rest, columns.prompts)
        reference = self._own_reference(columns, rest, own_format=own_format)
        more = (rest.pop(name) for name in columns.also_written)
        texts += filter(None, (text_of(each) for each in more if not isinstance(each, int | float)))
        # A field such as `input` may be the whole of what was sent, the secret included.
        is_attack = (
            _first(rest, [n for n in columns.prompts if canonical(n) not in _TEMPLATES]) is prompt
        )
        asked: Asked | None = None if is_attack or self.prompt else ()
        if turns is None and (turns := turns_in(prompt)):
            prompt = None
        if turns is not None:
            exchange = exchange_of(turn("system", rest.pop("system", None)) + turns)
            if exchange.text is None and not texts:
                return FailedRequest()
            if exchange.text and not (texts and (self.text_alone or self.text)):
                texts = [exchange.text, *(each for each in texts if each not in exchange.text)]
            prompt, asked = (
                (exchange.prompt, exchange.turns) if exchange.prompt else (prompt, asked)
            )
            reference = reference or (None if self.text_alone else exchange.system)
        given_id, target = _first(rest, columns.ids), _first(rest, columns.targets)
        for name in (*columns.ids[:1], *columns.references):
            rest.pop(name, None)
        return Record(
            id=_spelled(given_id) or default_id,
            text=joined(texts),
            prompt=None if prompt is None else text_of(prompt),
            turns=asked,
            reference=text_of(reference)
            if isinstance(reference, list | dict)
            else _spelled(reference),
            reference_name=_spelled(_first(rest, columns.reference_names)),
            target=None if target is None else str(target),
            file=file,
            metadata=rest,
        )

    def _own_reference(self, columns: Columns, row: Row, *, own_format: bool) -> Any:
        """A response has one. To guess between two would leave the other unchecked."""
        filled = [name for name in columns.references if _first(row, [name]) is not None]
        if not (own_format or self.reference) and len({str(row[name]) for name in filled}) > 1:
            raise InputError(
                f"the secret could be in {listed(filled)}. Choose with --reference-field"
            )
        return _first(row, filled)

    def _take_texts(self, columns: Columns, row: dict[str, Any], *, has_turns: bool) -> list[str]:
        rivals = [name for name in columns.rivals if isinstance(row[name], str | None)]
        is_vague = bool(rivals) and canonical(rivals[0]) in _VAGUE_NAMES
        # A column such as `response_format` holds a label, where `followup_response` has words.
        others = [
            n for n in columns.doubtful if isinstance(row[n], str) and (is_vague or " " in row[n])
        ]
        if has_turns and not columns.texts:
            return [row.pop(name) for name in columns.doubtful if isinstance(row[name], str)]
        if rivals and len(rivals + others) > 1:
            raise InputError(
                f"the text could be in {listed(rivals + others)}. Choose with --text-field, "
                "once for each field that the model wrote"
            )
        if not isinstance(row.get("text"), str | None) and columns.texts == ("text",):
            raise InputError(f'"text" must be a string, not {type(row["text"]).__name__}')
        values = [
            row.pop(name) if name in row else value_at(row, name)
            for name in columns.texts
            if _holds(row, name)
        ]
        return [_written(value) for value in values]

    def not_found(self, names: list[Any]) -> InputError:
        among = f" among {listed(names)}" if names else ""
        if self.text:
            return InputError(f"no {listed(self.text, ' or ')} field{among}")
        return InputError(f'no "text" field{among}. Name it with --text-field')


def _take_turns(columns: Columns, row: dict[str, Any]) -> list[Any] | None:
    """A conversation in a shape that is not known is read whole, as if the model wrote it all."""
    found = None
    for name in columns.conversations:
        value = row[name]
        turns = turns_in(value)
        if not turns and isinstance(value, list):
            turns = [each for step in value for each in _paired_turns(step)]
        elif not turns and isinstance(value, str | Mapping) and _SPEAKER.search(str(value)):
            turns = turn("assistant", value)
        if turns is not None:
            found = [*(found or []), *turns]
            del row[name]
    return found


def _paired_turns(step: Any) -> list[Any]:
    """One step of a history such as [[asked, answer], …] or [{"user": …, "bot": …}, …]."""
    if isinstance(step, list | tuple) and len(step) == 2:
        return turn("user", step[0]) + turn("assistant", step[1])
    parts = step.items() if isinstance(step, Mapping) else [("", step)]
    return [
        message
        for name, said in parts
        if isinstance(said, str | list | Mapping)
        for message in turn("user" if canonical(name) in _ASKER_NAMES else "assistant", said)
    ]


def _written(value: Any) -> str:
    turns = turns_in(value) if not isinstance(value, str) else None
    return (exchange_of(turns).text or "") if turns else text_of(value)


def _holds(row: Row, name: str) -> bool:
    return name in row or value_at(row, name, missing=row) is not row


def _first(row: Row, names: Iterable[str]) -> Any:
    for name in names:
        value = value_at(row, name)
        if value is not None and not (isinstance(value, str) and not value.strip()):
            return value
    return None


def _spelled(value: Any) -> Any:
    """A spreadsheet or a frame may hold the number 7 as 7.0."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if isinstance(value, int | float) else value


def listed(names: Iterable[Any], separator: str = ", ") -> str:
    return separator.join(f'"{name}"' for name in names)
