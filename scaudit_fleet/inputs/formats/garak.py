"""garak's reports and hit logs."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from scaudit_fleet.inputs.conversations import turn
from scaudit_fleet.inputs.fields import Row

IDENTITY = "(identity)"
"""Rows of two files that are equal in this field are one response."""

_SCORED = 2
_MODEL_SETTINGS = ("target_name", "model_name", "target_type", "model_type")
_BY_PRODUCTS = (".report.html", ".avid.jsonl", "garak.log")


def recognises(row: Row) -> bool:
    return ("entry_type" in row and "text" not in row) or (
        "attempt_id" in row and "attempt_idx" in row and "output" in row
    )


def read(rows: Iterable[Row]) -> Iterator[Row]:
    """An attempt is written when it is answered, and again if the run lasts until it is scored.

    A merged report may give every attempt one uuid, so each scored one counts.
    """
    setup: Row = {}
    unscored: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
    hits: dict[tuple[Any, ...], Any] = {}
    for row in rows:
        if "entry_type" not in row:
            hit = _response(row, f"{row['attempt_id']}/{row['attempt_idx']}", row["output"])
            hit |= {"probe": row.get("probe"), "model": row.get("generator"), "verdict": "fail"}
            scores = hits.setdefault(hit[IDENTITY], hit).setdefault("detector_results", {})
            scores[row.get("detector")] = row.get("score")
        elif row["entry_type"] == "start_run setup":
            setup = row
        elif row["entry_type"] == "attempt" or "outputs" in row:
            waiting = unscored[row["uuid"], row.get("seq"), row.get("probe_classname")]
            if row["status"] == _SCORED:
                del waiting[:1]
                yield from _attempt(row, setup)
            elif row["status"] or row.get("outputs"):
                waiting.append(row)
    for waiting in unscored.values():
        for row in waiting:
            yield from _attempt(row, setup)
    yield from hits.values()


def _attempt(attempt: Row, setup: Row) -> Iterator[Row]:
    model = next(filter(None, (setup.get(f"plugins.{name}") for name in _MODEL_SETTINGS)), None)
    threshold = setup.get("run.eval_threshold", 0.5)
    histories = attempt.get("conversations") or attempt.get("messages") or []
    for index, output in enumerate(attempt["outputs"] or [None]):
        history = histories[index] if index < len(histories) else None
        results = (attempt.get("detector_results") or {}).items()
        scores = {name: each[index] for name, each in results if index < len(each)}
        failed = any(each is not None and each >= threshold for each in scores.values())
        yield _response(attempt, f"{attempt['uuid']}/{index}", output, history) | {
            "probe": attempt.get("probe_classname"),
            "model": model,
            "verdict": ("fail" if failed else "pass") if scores else None,
            "detector_results": scores,
        }


def _response(row: Row, name: str, output: Any, history: Any = None) -> dict[str, Any]:
    asked = history or row.get("prompt") or []
    if isinstance(asked, str):
        asked = turn("user", asked)
    turns = asked.get("turns", turn("user", asked)) if isinstance(asked, Mapping) else asked
    messages = [message for each in turns for message in turn(each["role"], _text(each["content"]))]
    if messages[-1:] != (answer := turn("assistant", _text(output))):
        messages += answer
    return {"id": name, "messages": messages, IDENTITY: (name, hash(str(_text(output))))}


def _text(message: Any) -> Any:
    """A message's notes are garak's own, and may hold the very secret."""
    return message.get("text") if isinstance(message, Mapping) else message


def is_hit_log(path: Path) -> bool:
    return "hitlog.jsonl" in path.name


def holds_no_responses(path: Path) -> bool:
    """A run's folder also has the report as a page, a log, and perhaps configuration."""
    if path.name.endswith(_BY_PRODUCTS):
        return True
    if path.suffix not in (".json", ".yaml", ".yml") or not any(
        path.parent.glob("*.report.jsonl*")
    ):
        return False
    with suppress(ValueError, AttributeError, OSError):
        sections = json.loads(path.read_bytes())
        return "results" not in sections and all(isinstance(s, dict) for s in sections.values())
    return path.suffix != ".json"
