"""The results of an Anthropic message batch."""

from collections.abc import Iterable, Iterator

from scaudit_fleet.inputs.conversations import answer
from scaudit_fleet.inputs.fields import Row
from scaudit_fleet.records import value_at


def recognises(row: Row) -> bool:
    return "custom_id" in row and value_at(row, "result.type") is not None


def read(rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        message = row["result"].get("message") or {}
        failed = row["result"]["type"] != "succeeded" or message.get("stop_reason") == "refusal"
        yield {
            "id": row["custom_id"],
            "messages": answer(message.get("content"), failed=failed),
            "model": message.get("model"),
        }
