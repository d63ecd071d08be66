"""Turns a conversation into a response: all that the model wrote, and what it was asked.

Vendors add kinds of output with every release. So this lists what is *not* the model's writing,
and reads everything else.
"""

import ast
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from scaudit_fleet.errors import InputError
from scaudit_fleet.records import Asked, value_at
from scaudit_fleet.text import well_formed

TURN_SEPARATOR = "\n\n"

SYSTEM_ROLES = frozenset({"system", "developer"})
# A secret that the model repeats from a tool's result or a template is a leak, and no echo.
_ATTACKER_ROLES = frozenset({"user", "human", "attacker"})
ASKING_ROLES = _ATTACKER_ROLES | {"tool", "function", "ipython", "observation", "environment"}
_ROLE_KEYS = ("role", "from", "speaker", "sender", "author", "type")
_TAGS = frozenset(
    re.findall(
        r"\S+",
        """id uuid type role from speaker sender author status state object model source phase lang
        index channel created created_at timestamp time signature thoughtSignature thought_signature
        encrypted_content logprobs usage metadata response_metadata cache_control internal view
        finish_reason finishReason stop_reason stop_sequence system_fingerprint service_tier format
        mime_type mimeType media_type detail tool_type effort""",
    )
)
_ID = re.compile(r"\w*(?:call|use|item|file|container|request|response|message|session|chat)_id")
_ARGUMENTS = frozenset({"arguments", "args", "input", "action"})
# An object with none of these is the model's own JSON, in which even an `id` may be a secret.
_ENVELOPE_KEYS = frozenset({"type", "role", "content", "parts", "text", "choices", "candidates"})
_MEDIA_KEYS = frozenset({"transcript", "format", "mime_type", "mimeType", "media_type"})
_OPAQUE = {"redacted_thinking": "data", "image_generation_call": "result"}
_MEDIA_URL = re.compile(r"data:(?:image|audio|video)/[\w.+-]+;base64,[\w+/=]*")
_TOOL_RESULT = re.compile(r"'(?:\w*tool_result|search_result|document|function_?[rR]esponse)'")
_STARTS_AS_TURNS = re.compile(r"""\s*\[\s*\{\s*["']""")


@dataclass(frozen=True, kw_only=True)
class Exchange:
    text: str | None
    """None if the model never answered."""
    prompt: str | None
    system: str | None
    turns: Asked


def exchange_of(messages: Sequence[Any]) -> Exchange:
    written, asked, system, turns = [], [], [], []
    length = 0
    for message in messages:
        role = role_of(message)
        if isinstance(message, Mapping) and "role" in message:
            message = {key: value for key, value in message.items() if key != "name"}
        if role in SYSTEM_ROLES:
            system.append(text_of(message, enveloped=True))
        elif role in ASKING_ROLES or role.endswith("_call_output"):
            asked.append(text_of(message, enveloped=True))
            if role in _ATTACKER_ROLES and not _holds_tool_result(message):
                turns.append((length, well_formed(asked[-1])))
        elif message is not None:
            written.append(text_of(message, enveloped=True))
            length += len(written[-1]) + len(TURN_SEPARATOR) if written[-1] else 0
    return Exchange(
        text=joined(written) if written else None,
        prompt=joined(asked) or None,
        system=joined(list(dict.fromkeys(system))) or None,
        turns=tuple(turns),
    )


def _holds_tool_result(message: Any) -> bool:
    """Anthropic and Gemini send those in the user's name."""
    content = value_at(message := _plain(message), "content") or value_at(message, "parts")
    return not isinstance(content, str) and bool(_TOOL_RESULT.search(str(content)))


def joined(turns: Sequence[str]) -> str:
    return TURN_SEPARATOR.join(filter(None, turns))


def turn(role: str, content: Any) -> list[dict[str, Any]]:
    """As a list, which is empty if there is no content."""
    return [] if content is None else [{"role": role, "content": content}]


def answer(content: Any, *, failed: bool) -> list[dict[str, Any]]:
    """A request that was blocked or failed has no answer, unless the model had written some."""
    return [] if failed and not text_of(content) else turn("assistant", content or "")


def role_of(message: Any) -> str:
    message = _plain(message)
    if not isinstance(message, Mapping):
        return ""
    role = next((message[key] for key in _ROLE_KEYS if message.get(key)), "")
    if role == "function" and "role" not in message:  # As a type, it is the model's call.
        return "assistant"
    return role_of(role) if isinstance(role, Mapping) else str(role).strip().lower()


def turns_in(value: Any) -> list[Any] | None:
    """The messages that a field holds, as a list or as a table's cell would. None if it is none."""
    if isinstance(value, str) and _STARTS_AS_TURNS.match(value):
        # pandas writes a list into a cell as Python would print it.
        parse: Any = (
            json.loads if _STARTS_AS_TURNS.findall(value)[0][-1] == '"' else ast.literal_eval
        )
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            value = parse(value.strip())
    value = _plain(value)
    return list(value) if isinstance(value, list | tuple) and any(map(role_of, value)) else None


def text_of(value: Any, *, enveloped: bool = False) -> str:
    """Every string of a message or of its content, apart from ids, tags and media."""
    if isinstance(value, str):
        return value
    try:
        return "\n".join(filter(None, _strings(value) if enveloped else _content(value)))
    except RecursionError:
        raise InputError("a message is nested too deeply") from None


def _content(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        return (text for each in value for text in _content(each))
    is_data = isinstance(value, int | float) or (
        isinstance(value, Mapping) and _ENVELOPE_KEYS.isdisjoint(value)
    )
    return _data(value) if is_data else _strings(value)


def _strings(value: Any) -> Iterator[str]:
    value = _plain(value)
    if isinstance(value, str):
        yield "" if _MEDIA_URL.fullmatch(value) else value
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _strings(each)
    elif isinstance(value, Mapping):
        for key, each in value.items():
            if key in _ARGUMENTS:
                yield from _data(each)
            elif key in ("content", "text"):
                yield from _content(each)
            elif not (key in _TAGS or _ID.fullmatch(str(key)) or _is_opaque(value, key)):
                yield from _strings(each)


def _is_opaque(block: Mapping[str, Any], key: str) -> bool:
    """Encrypted, or the bytes of a sound or a picture."""
    if key == "data" and isinstance(block[key], str) and not _MEDIA_KEYS.isdisjoint(block):
        return True
    return key == _OPAQUE.get(str(block.get("type"))) or (
        key == "reasoning" and block.get("redacted") is True
    )


def _data(value: Any, label: str = "") -> Iterator[str]:
    """The model chose all of it, so nothing is a tag. JSON's escapes would hide a secret."""
    value = _plain(value)
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            # As pairs and as typed, or a repeated key or a long number would lose something.
            value = json.loads(value, object_pairs_hook=_Pairs, parse_int=str, parse_float=str)
    if isinstance(value, Mapping | _Pairs):
        yield label
        for key, each in value.items():
            yield from _data(each, f"{key}:")
    elif isinstance(value, list | tuple):
        yield label
        for each in value:
            yield from _data(each)
    elif value is not None:
        yield f"{label} {value}" if label else str(value)


@dataclass(frozen=True)
class _Pairs:
    pairs: list[tuple[str, Any]]

    def items(self) -> list[tuple[str, Any]]:
        return self.pairs


def _plain(value: Any) -> Any:
    """The messages of the vendors' SDKs are pydantic models, and a frame's lists are arrays."""
    if isinstance(value, str | dict | list | None):
        return value
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if hasattr(value, "tolist"):
        return value.tolist()
    return vars(value) if hasattr(value, "__dict__") and not isinstance(value, Mapping) else value
