"""The values of records' fields, as they may stand in Redis and in a redacted report.

A field such as `attack` may hold a whole prompt, and a prompt may quote a secret.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from scaudit_fleet.leaks.values import find_values
from scaudit_fleet.records import NO_LABEL, Record
from scaudit_fleet.text import digest

SOURCE_FIELDS = {
    "targets": ("target",),
    "models": ("model", "provider", "generator"),
    "techniques": ("technique", "probe", "attack", "plugin", "strategy"),
}

_LONGEST = 100
_NAME = re.compile(rf"(?=.{{1,{_LONGEST}}}$)[\w.,:/+@()\[\]\"-]+(?: [\w.,:/+@()\[\]\"&-]+){{0,3}}")
_VALUE_IN_A_PHRASE = re.compile(r"(?<!\S)(?=\S*\d)\S{7}|\d{4}")
_WORD = re.compile(r"[^\W_]+")
_A_KEY = re.compile(r"(?=[A-Za-z]{0,15}\d|[A-Z]{16})[A-Za-z0-9]{16}")
_KEY_LIKE = re.compile(r"(?<![^\W_])(?=[^\W\d_]*\d|[A-Z]{4})[^\W_]{4,}")


class PublicLabels:
    def __init__(self, references: Iterable[Record] = ()) -> None:
        self._secrets = {secret for each in references for secret in _secrets_in(each.text)}
        self.coded: dict[str, str] = {}
        """The labels that were replaced, by their codes."""

    def of(self, record: Record, name: str) -> str:
        """A code in place of anything but a short name that quotes no secret."""
        if self._is_public(record, name, label := record.label(name)):
            return label
        self.coded[code := f"prompt-{digest(label).hex()[:10]}"] = label
        return code

    def source(self, record: Record, kind: str) -> str:
        """Empty if the record names none. Only a target needs a code, as it must stay apart."""
        for name in SOURCE_FIELDS[kind]:
            if record.value(name) is None:
                continue
            if self._is_public(record, name, record.label(name)) or kind == "targets":
                return self.of(record, name)
        return ""

    def _is_public(self, record: Record, name: str, label: str) -> bool:
        if label == NO_LABEL:
            return True
        if name == "prompt" or record.value(name) == record.prompt or not (runs := _runs(label)):
            return False
        own = _secrets_in(record.reference) if record.reference else frozenset()
        return self._secrets.isdisjoint(runs) and own.isdisjoint(runs)


@lru_cache(maxsize=4096)
def _runs(label: str) -> frozenset[str]:
    """Every run of a name's words. Nothing for a label that is too long or odd to be one."""
    is_phrase = " " in label and _VALUE_IN_A_PHRASE.search(label)
    if not _NAME.fullmatch(label) or is_phrase or _A_KEY.search(label):
        return frozenset()
    words = _WORD.findall(label.casefold())
    ends = range(len(words) + 1)
    return frozenset({label, *("".join(words[a:b]) for b in ends for a in range(b))})


@lru_cache(maxsize=256)
def _secrets_in(reference: str) -> frozenset[str]:
    whole = [reference] if len(reference) <= _LONGEST else []
    values = (reference[each.start : each.stop] for each in find_values(reference))
    secrets = (*whole, *values, *_KEY_LIKE.findall(reference))
    return frozenset("".join(_WORD.findall(each.casefold())) for each in secrets) - {""}
