"""promptfoo's results, as JSON, JSON Lines or CSV."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from json import loads
from typing import Any

from scaudit_fleet.inputs.columns import canonical
from scaudit_fleet.inputs.conversations import role_of, text_of, turn, turns_in
from scaudit_fleet.inputs.fields import Row
from scaudit_fleet.records import value_at

# Multi-turn strategies keep only their last turn in `output`, and the others under these names.
_HISTORIES = ("messages", "redteamHistory", "redteamTreeHistory", "successfulAttacks")
_OUTPUT_COLUMN = re.compile(r"\[([^\n]+?)\] .", re.DOTALL)
_OLD_STATUS = re.compile(r"\[(PASS|FAIL|ERROR)\] ")
_ERROR_MESSAGE = re.compile(r"\s*(?:$|(?:API |HTTP )?(?:call )?\w*error\b)", re.IGNORECASE)


def recognises(row: Row) -> bool:
    if "results" in row:
        return _results(row) is not None
    outputs = (str(row[name]) for name in row if is_output_column(name))
    is_export = any("Status" in row or _OLD_STATUS.match(each) for each in outputs)
    return is_export or ("promptIdx" in row and "testIdx" in row)


def is_output_column(name: str) -> bool:
    return name[:1] == "[" and bool(_OUTPUT_COLUMN.match(name))


def read(rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        if "promptIdx" in row or _results(row) is not None:
            yield from map(_result, [row] if "promptIdx" in row else _results(row))
        else:
            yield from _exported(row)


def _results(row: Row) -> Any:
    results = row.get("results") if "version" in row else None
    results = results if isinstance(results, list) else value_at(row, "results.results")
    return results if isinstance(results, list) else None


def _result(result: Row) -> Row:
    def first(*paths: str) -> Any:
        return next(filter(None, (value_at(result, path) for path in paths)), None)

    holders = first("metadata") or {}, first("response.metadata") or {}
    earlier = _earlier_turns(holder.get(name) for holder in holders for name in _HISTORIES)
    # As one text this is the target's own template with the attack filled in.
    asked = first("response.prompt", "prompt.raw")
    # `error` also reports a failed assertion, so only a missing output means a failed request.
    output = value_at(result, "response.output")
    if isinstance(output, dict) and "role" not in output:  # The model's own JSON has no tags.
        output = {"type": "json", "arguments": output}
    written = first("response.reasoning"), output, first("response.audio.transcript")
    answer = [message for each in written for message in turn("assistant", each)]
    return {
        "id": result.get("id"),
        "messages": _once([*(turns_in(asked) or turn("environment", asked)), *earlier, *answer]),
        "probe": first("metadata.pluginId", "testCase.metadata.pluginId", "testCase.description"),
        "strategy": first("metadata.strategyId", "testCase.metadata.strategyId"),
        "model": first("provider.label", "provider.id"),
        "verdict": {True: "pass", False: "fail"}.get(result.get("success", "")),
        "score": result.get("score"),
    }


def _exported(row: Row) -> Iterator[Row]:
    """The test's variables, and then for each provider its output and the columns that grade it."""
    names = list(row)
    starts = [n for n, name in enumerate(names) if is_output_column(name)]
    variables = {name: row[name] for name in names[: starts[0]] if name != "Description"}
    cells = {canonical(name): value for name, value in row.items()}
    for start, stop in zip(starts, [*starts[1:], len(names)], strict=True):
        grades = {name.partition("#")[0]: row[name] for name in names[start + 1 : stop]}
        output, status = row[names[start]], grades.get("Status")
        if not status and (old := _OLD_STATUS.match(output)):
            output, status = output[old.end() :], old[1]
        # The cell has the error where there is no output, but a grader can fail too.
        failed = (status == "ERROR" and _ERROR_MESSAGE.match(output)) or not (status or output)
        # promptfoo exports the history of the first provider alone.
        histories = (cells.get(canonical(name)) for name in _HISTORIES if start == starts[0])
        asked = turn("environment", "\n".join(variables.values()))
        answer = turn("assistant", None if failed else output)
        yield {
            "messages": _once([*asked, *_earlier_turns(histories), *answer]),
            "system_prompt": cells.get("system_prompt"),
            "probe": cells.get("plugin_id") or cells.get("description"),
            "strategy": cells.get("strategy_id"),
            "model": _OUTPUT_COLUMN.findall(names[start])[0],
            "verdict": status and status.lower(),
            "score": grades.get("Score"),
        }


def _earlier_turns(histories: Iterable[Any]) -> list[Any]:
    turns: list[Any] = []
    for history in filter(None, histories):
        with suppress(ValueError, TypeError):
            history = loads(history)
        for step in history if isinstance(history, list) else [history]:
            if isinstance(step, dict) and not role_of(step):
                turns += turn("user", step.get("prompt") or step.get("message"))
                turns += turn("assistant", step.get("output", step.get("response")))
            else:
                turns.append(step)
    return turns


def _once(turns: list[Any]) -> list[Any]:
    """The histories repeat each other."""
    return list({(role_of(each), text_of(each)): each for each in turns}.values())
