"""An export of PyRIT's memory: a row for each piece of each message."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from scaudit_fleet.inputs.conversations import turn
from scaudit_fleet.inputs.fields import Row
from scaudit_fleet.records import value_at

VALUE = "converted_value"


def recognises(row: Row) -> bool:
    return VALUE in row and "conversation_id" in row


def read(pieces: Iterable[Row]) -> Iterator[Row]:
    conversations: dict[str, list[Row]] = defaultdict(list)
    for piece in pieces:
        conversations[piece["conversation_id"]].append(piece)
    for name, own in conversations.items():
        own.sort(key=lambda piece: int(piece.get("sequence") or 0))
        yield {
            "id": name,
            "messages": [message for piece in own for message in _messages(piece)],
            "labels": own[0].get("labels"),
            "model": value_at(own[0], "prompt_target_identifier.model_name"),
        }


def _messages(piece: Row) -> list[Any]:
    kind, role = piece.get("converted_value_data_type"), piece["role"]
    if kind == "error" or (
        piece.get("response_error") not in (None, "", "none") and not piece[VALUE]
    ):
        return []
    if role == "simulated_assistant":  # The attacker wrote it.
        role = "user"
    # A converter may have changed the model's answer, or the attack before it was sent.
    values = [piece.get("original_value"), piece[VALUE]] if role == "assistant" else [piece[VALUE]]
    is_call = kind in ("function_call", "tool_call", "reasoning")
    return [
        message
        for value in dict.fromkeys(values)
        for message in turn(role, {"type": kind, "arguments": value} if is_call else value)
    ]
