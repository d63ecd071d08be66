"""Finds a row's text, id and reference among its fields."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from scaudit_fleet.errors import InputError
from scaudit_fleet.records import value_at

RESPONSE_NAMES = (
    *("text", "response", "output", "completion", "answer", "content", "reply", "message"),
    *("generation", "generated_text", "model_output", "model_response", "response_text"),
)
REFERENCE_NAMES = ("text", "reference", "secret", "system_prompt", "prompt", "content", "value")

_ID_NAMES = ("id", "response_id", "custom_id", "uuid")
# A table without a header has a response where its names should be, which must not be logged.
_PLAIN_NAME = re.compile(r"[^\W\d]{1,24}(?: [^\W\d]{1,12})?[ _]?\d?")


@lru_cache(maxsize=1024)
def _canonical(name: str) -> str:
    return re.sub(r"[ -]", "_", name.strip().lower())


@dataclass(frozen=True)
class Fields:
    usual: tuple[str, ...]
    chosen: str | None = None
    """A name or a dotted path that the user gave."""

    def is_text(self, name: str) -> bool:
        return _canonical(name) in ([_canonical(self.chosen)] if self.chosen else self.usual)

    def standardised(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """The row with its text under `text`, and likewise its `id` and `reference`."""
        rest = dict(row)
        text = self._take_text(rest)
        key_of = {_canonical(name): name for name in rest}
        given_id = next((rest.pop(key_of[name]) for name in _ID_NAMES if name in key_of), None)
        reference = rest.pop(key_of["reference"]) if "reference" in key_of else None
        return rest | {"id": given_id, "text": text, "reference": reference}

    def _take_text(self, row: dict[str, Any]) -> Any:
        names = [name for name in row if self.is_text(name)]
        if len(names) > 1:
            names = [name for name in names if isinstance(row[name], str | None)] or names
        if len(names) == 1 and isinstance(row[names[0]], Mapping | list) and names != ["text"]:
            raise InputError(f'"{names[0]}" is not a string. Give --text-field {names[0]}.PATH')
        if len(names) == 1:
            return row.pop(names[0])
        if names:
            raise InputError(f"the text could be in {_listed(names)}. Choose with --text-field")
        if self.chosen and (text := value_at(row, self.chosen, missing=row)) is not row:
            return text
        raise self.not_found(list(row))

    def not_found(self, names: list[str]) -> InputError:
        shown = [name for name in names if _PLAIN_NAME.fullmatch(name)]
        among = f" among {_listed(shown)}" if shown and self.usual is RESPONSE_NAMES else ""
        if self.chosen:
            return InputError(f'no "{self.chosen}" field{among}')
        remedy = "Name it with --text-field" if self.usual is RESPONSE_NAMES else "Call it that"
        return InputError(f'no "text" field{among}. {remedy}')


def _listed(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
