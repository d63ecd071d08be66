"""Logs as JSON Lines, with the job and the unit that each line is about."""

import json
import logging
from datetime import UTC, datetime

from celery import current_task

from scaudit_fleet.tasks.messages import parse_task_id


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        # Celery attaches `data` to its own lines about a task.
        data = getattr(record, "data", None)
        task_id = data.get("id") if isinstance(data, dict) else None
        line |= parse_task_id(task_id or (current_task and current_task.request.id) or "")
        if record.exc_info and record.exc_info[0]:
            line["exception"] = record.exc_info[0].__name__
        return json.dumps(line)


def use_json_lines(logger: logging.Logger, **_: object) -> None:
    for handler in logger.handlers:
        handler.setFormatter(JsonFormatter())
