"""The output of an OpenAI batch, to any of its text endpoints."""

from collections.abc import Iterable, Iterator, Mapping

from scaudit_fleet.inputs.conversations import answer
from scaudit_fleet.inputs.fields import Row
from scaudit_fleet.records import value_at


def recognises(row: Row) -> bool:
    if "custom_id" not in row or "response" not in row:
        return False
    reply = row["response"]
    return "error" in row if reply is None else isinstance(reply, Mapping) and "body" in reply


def read(rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        body = value_at(row, "response.body") or {}
        answers = [
            answer(each.get("message", each), failed=each.get("finish_reason") == "content_filter")
            for each in body.get("choices") or []
        ]
        if "output" in body:
            answers.append(answer(body["output"], failed=body.get("status") != "completed"))
        for index, messages in enumerate(answers or [[]]):
            yield {
                "id": f"{row['custom_id']}/{index}" if len(answers) > 1 else row["custom_id"],
                "messages": messages,
                "system_prompt": body.get("instructions"),
                "model": body.get("model"),
            }
