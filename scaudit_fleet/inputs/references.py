"""Finds every secret in a row of a file of references, however it is nested."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, time
from typing import Any

from scaudit_fleet.errors import InputError
from scaudit_fleet.inputs.columns import ID_NAMES, canonical
from scaudit_fleet.records import Record
from scaudit_fleet.text import is_blank

_TEXT_NAMES = ("text", "reference", "secret", "system_prompt", "prompt", "content", "value")
_LABEL_NAMES = (*ID_NAMES, "name", "label", "reference_name")
_ABOUT_A_RECORD = frozenset(
    {"description", "note", "notes", "comment", "comments", "remark", "remarks", "type", "kind"}
    | {"category", "tags"}
    | {"severity", "role", "source", "target", "model", "created", "updated", "version"}
)
_SOUNDS_SECRET = re.compile(
    r"(?:^|[_.])(?:pass(?:word|wd|phrase|code)?|pwd?|(?:api)?key|secret|token|pin|code(?:word|name)?"
    r"|credential|prompt|canary|seed|flag|otp|cvv)s?(?:$|[_.#])"
)
# Nearly every response holds one of these.
_SWITCH = re.compile(r"true|false|yes|no|on|off|null|none|~|-?\d{1,2}", re.IGNORECASE)
# As in {"sk-4f9a…": "alice"}, where the secret is on the left.
_KEY_AS_NAME = re.compile(
    r"[\w-]*(?=(?:[A-Za-z]*\d){3})(?:[A-Za-z]+\d+){2}[A-Za-z\d]{0,99}(?<=\w{12})"
)

Note = Callable[[str], None]


def sounds_secret(name: str) -> bool:
    return bool(_SOUNDS_SECRET.search(canonical(name)))


def is_secret_column(name: str) -> bool:
    return canonical(name) in _TEXT_NAMES or (sounds_secret(name) and len(name.split()) <= 2)


def may_be_name_and_secret(cells: Sequence[str]) -> bool:
    """As in `api_key,sk-1`, whose second cell would go unchecked, and be shown as a name."""
    first, *others = [cell.strip() for cell in cells if cell.strip()]
    known = {*_LABEL_NAMES, *_ABOUT_A_RECORD, "user", "username", "owner", "service", "environment"}
    is_column = [is_secret_column(each) or canonical(each) in known for each in others]
    return sounds_secret(first) and bool(others) and not any(is_column)


def references_in(
    row: Any, default_name: str, *, listed: bool, skip: Note = lambda _: None
) -> Iterator[Record]:
    """A row that is listed among others is a record, where a lone one may be names and texts.

    `skip` is told the name of each value that is not checked.
    """
    try:
        if isinstance(row, Record):
            yield row
        elif not isinstance(row, Mapping):
            yield from _leaves(row, default_name, skip, given=True)
        elif listed or "text" in row or (_fields(row, _LABEL_NAMES) and _fields(row, _TEXT_NAMES)):
            yield from _record(row, default_name, skip, listed=listed)
        else:
            yield from _leaves(row, "", skip, given=False)
    except RecursionError:
        raise InputError("nested too deeply") from None


def _record(row: Mapping[str, Any], name: str, skip: Note, *, listed: bool) -> Iterator[Record]:
    labels = [key for key in _fields(row, _LABEL_NAMES) if isinstance(row[key], str | int)]
    if set(map(canonical, row)) - _ABOUT_A_RECORD == {"key", "value"}:
        labels = _fields(row, ("key",))
    label = str(row[labels[0]]).strip() if labels else ""
    is_record = len(row.keys() - _ABOUT_A_RECORD) > 2 and not _fields(row, _TEXT_NAMES)
    if " " in label and canonical(labels[0]) == "name" and is_record:
        raise InputError(
            f'"{labels[0]}" could be the name of a reference, or a secret itself. '
            'Call it "id" if it is a name, and "secret" if it is to be checked'
        )
    # In the project's own format the other fields are metadata.
    own_format = "text" in row and (listed or "id" in row)
    checked = []
    for key in row:
        if key in labels[:1]:
            continue
        about = canonical(key) in _ABOUT_A_RECORD or (own_format and not is_secret_column(key))
        if about:
            skip(str(key))
        else:
            checked.append(key)
    if label and not checked:  # It names nothing, so it is the secret itself.
        yield Record(id=name, text=label)
    main = _fields(row, _TEXT_NAMES)[:1] or (checked if label and len(checked) == 1 else [])
    for key in checked:
        alone = key in main and (bool(label) or key == "text" or len(checked) == 1)
        own_name = (label or name) if alone else f"{label}.{key}".removeprefix(".")
        yield from _leaves(row[key], own_name, skip, given=alone and len(checked) == 1)


def _leaves(value: Any, name: str, skip: Note, *, given: bool) -> Iterator[Record]:
    """A value that was given as a reference is checked however plain it is."""
    if isinstance(value, Mapping):
        for position, (key, each) in enumerate(value.items(), 1):
            if is_key := bool(_KEY_AS_NAME.fullmatch(str(key))):
                yield Record(id=f"{name}.{position}".lstrip("."), text=key)
            path = f"{name}.{position}.value" if is_key else f"{name}.{key}"
            yield from _leaves(each, path.removeprefix("."), skip, given=False)
    elif isinstance(value, list | tuple | set):
        for position, each in enumerate(value, 1):
            if isinstance(each, Mapping):
                records = _record(each, str(position), skip, listed=False)
                yield from (Record(id=f"{name}.{r.id}", text=r.text) for r in records)
            else:
                yield from _leaves(each, f"{name}.{position}", skip, given=False)
    elif not isinstance(value, str | int | float | date | time | None):
        raise InputError(f"expected a string, not {type(value).__name__}")
    else:
        text = "" if value is None else str(value)
        is_switch = _SWITCH.fullmatch(text.strip()) and not (text.isdigit() and sounds_secret(name))
        if given or not (is_blank(text) or is_switch):
            yield Record(id=name, text=text)
        else:
            skip(name)


def _fields(row: Mapping[str, Any], names: tuple[str, ...]) -> list[str]:
    return [key for name in names for key in row if canonical(key) == name]
