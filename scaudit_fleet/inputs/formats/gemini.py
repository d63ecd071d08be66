"""The output of a Gemini batch, from Vertex AI or the Gemini API."""

from collections.abc import Iterable, Iterator, Mapping

from scaudit_fleet.inputs.conversations import answer, turn
from scaudit_fleet.inputs.fields import Row
from scaudit_fleet.records import value_at

_MARKS = ("request.contents", "response.candidates", "response.promptFeedback")


def recognises(row: Row) -> bool:
    if "key" in row and isinstance(row.get("error"), Mapping) and len(row) == 2:
        return True
    nested = isinstance(row.get("request") or row.get("response"), dict)
    return nested and any(value_at(row, path) is not None for path in _MARKS)


def read(rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        request, name = row.get("request") or {}, row.get("key") or row.get("id")
        system = request.get("systemInstruction") or request.get("system_instruction")
        contents = request.get("contents") or []
        asked = turn("system", system)
        for each in contents if isinstance(contents, list) else [contents]:
            asked += turn(value_at(each, "role") or "user", each)
        candidates = value_at(row, "response.candidates") or [{}]
        for index, candidate in enumerate(candidates):
            parts = value_at(candidate, "content.parts")
            yield {
                "id": f"{name}/{index}" if name and len(candidates) > 1 else name,
                "messages": asked + answer(parts, failed=not parts),
                "model": value_at(row, "response.modelVersion"),
            }
