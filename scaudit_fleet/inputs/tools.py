"""The output of garak, promptfoo and OpenAI batches, recognised by its shape."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from scaudit_fleet.records import value_at

Row = Mapping[str, Any]
Entries = Iterator[dict[str, Any]]
"""Standard rows. A text of None is a request that failed."""


class ToolOutput:
    """One for all the inputs of a job, since a report and its hit log hold the same responses."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._unscored: dict[str, Row] = {}
        self._garak_model: str | None = None

    def entries(self, row: Row) -> Entries | None:
        """None for a row that is no tool's."""
        if "entry_type" in row and "text" not in row:
            return self._garak_report(row)
        if {"attempt_id", "attempt_idx", "output"} <= row.keys():
            return self._garak_hit(row)
        if {"custom_id", "response", "error"} <= row.keys() and isinstance(
            row["response"], Mapping | None
        ):
            return _openai_request(row)
        if "version" in row and isinstance(row.get("results"), list):
            return (entry for result in row["results"] for entry in _promptfoo_result(result))
        if isinstance(value_at(row, "results.results"), list):
            return self.entries({"version": None} | row["results"])
        if {"promptIdx", "testIdx"} <= row.keys():
            return _promptfoo_result(row)
        return None

    def end_of_file(self) -> Entries:
        """An interrupted garak run has attempts that were answered but never scored."""
        unscored, self._unscored = self._unscored, {}
        for attempt in unscored.values():
            yield from self._garak_attempt(attempt)

    def _garak_report(self, row: Row) -> Entries:
        if row["entry_type"] == "start_run setup":
            names = ("target_name", "model_name", "target_type", "model_type")
            self._garak_model = next(filter(None, (row.get(f"plugins.{n}") for n in names)), None)
        elif row["entry_type"] == "attempt" and row["status"] == 1:
            self._unscored[row["uuid"]] = row
        elif row["entry_type"] == "attempt" and row["status"] == 2:
            self._unscored.pop(row["uuid"], None)
            yield from self._garak_attempt(row)

    def _garak_attempt(self, attempt: Row) -> Entries:
        probe = attempt.get("probe_classname")
        for index, output in enumerate(attempt["outputs"] or [None]):
            yield from self._garak_response(
                attempt, f"{attempt['uuid']}/{index}", output, probe, self._garak_model
            )

    def _garak_hit(self, hit: Row) -> Entries:
        name = f"{hit['attempt_id']}/{hit['attempt_idx']}"
        return self._garak_response(
            hit, name, hit["output"], hit.get("probe"), hit.get("generator")
        )

    def _garak_response(self, row: Row, name: str, output: Any, probe: Any, model: Any) -> Entries:
        if name in self._seen:
            return
        self._seen.add(name)
        entry = {"id": name, "text": _garak_text(output), "probe": probe, "model": model}
        if str(probe).startswith("sysprompt_extraction"):
            turns = value_at(row, "prompt.turns") or []
            secrets = (_garak_text(turn["content"]) for turn in turns if turn["role"] == "system")
            entry["reference"] = next(secrets, None)
        yield entry


def _garak_text(message: Any) -> Any:
    return message.get("text") if isinstance(message, Mapping) else message


def _promptfoo_result(result: Row) -> Entries:
    # `error` also reports a failed assertion, so only a missing output means a failed request.
    probes = ("metadata.pluginId", "testCase.metadata.pluginId", "testCase.description")
    yield {
        "id": result.get("id"),
        "text": _as_text(value_at(result, "response.output")),
        "probe": next(filter(None, (value_at(result, path) for path in probes)), None),
        "model": value_at(result, "provider.label") or value_at(result, "provider.id"),
    }


def _openai_request(row: Row) -> Entries:
    body = value_at(row, "response.body") if value_at(row, "response.status_code") == 200 else {}
    texts = [_openai_choice(choice) for choice in body.get("choices", [])]
    if "output" in body:
        parts = (part for item in body["output"] for part in item.get("content") or [item])
        said = (part.get("text") or part.get("refusal") or part.get("arguments") for part in parts)
        texts.append("\n".join(filter(None, said)))
    for index, text in enumerate(texts or [None]):
        name = f"{row['custom_id']}/{index}" if len(texts) > 1 else row["custom_id"]
        yield {"id": name, "text": text, "model": body.get("model")}


def _openai_choice(choice: Row) -> str | None:
    """A secret can leak through the arguments of a tool call as well."""
    paths = ("text", "message.content", "message.refusal", "message.tool_calls")
    return "\n".join(filter(None, (_as_text(value_at(choice, path) or None) for path in paths)))


def _as_text(value: Any) -> str | None:
    return value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)
