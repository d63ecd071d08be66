"""Inspect's logs, as one JSON document or as an .eval archive."""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

from scaudit_fleet.inputs.conversations import exchange_of
from scaudit_fleet.inputs.fields import Row
from scaudit_fleet.inputs.formats.json_files import parsed
from scaudit_fleet.inputs.sources import MAX_DOCUMENT_CHARACTERS, RowError, Rows, Source
from scaudit_fleet.records import value_at

_ATTACHMENT = re.compile(r"(?:attachment|tc)://(\w+)")


def read_archive(source: Source) -> Rows:
    """Each sample as a log of its own. Newer archives are compressed with Zstandard."""
    if sys.version_info >= (3, 14):
        import zipfile
    else:
        from backports.zstd import zipfile

    def member(name: str) -> Any:
        if archive.getinfo(name).file_size > MAX_DOCUMENT_CHARACTERS:
            raise RowError(name, f"over the limit of {MAX_DOCUMENT_CHARACTERS:,} bytes")
        return parsed(archive.read(name).decode(), 1)

    try:
        archive = zipfile.ZipFile(source.binary)
        names = dict.fromkeys(archive.namelist())  # A sample that was tried again is there twice.
        header = member("header.json" if "header.json" in names else "_journal/start.json")
        for name in names:
            if name.startswith("samples/") and name.endswith("/sample.json"):
                raise RowError(name, "a chunked sample. Give the log as it was before conversion")
        for name in names:
            if name.startswith("samples/") and name.endswith(".json"):
                yield name, {"eval": header["eval"], "samples": [member(name)]}
    except (zipfile.BadZipFile, KeyError, NotImplementedError):
        raise RowError("the archive", "damaged, or not an Inspect log") from None


def recognises(row: Row) -> bool:
    return "eval" in row and value_at(row, "eval.model") is not None


def read(logs: Iterable[Row]) -> Iterator[Row]:
    for log in logs:
        model = log["eval"]["model"]
        for sample in log.get("samples") or []:
            attachments = sample.get("attachments") or {}
            messages = _resolved(sample.get("messages") or [], attachments)
            known = {exchange_of([each]).text for each in messages}
            for message in _resolved(list(_outputs(sample, model)), attachments):
                if (text := exchange_of([message]).text) not in known:
                    known.add(text)
                    messages.append(message)
            scores = sample.get("scores") or {}
            yield {
                "id": f"{sample['id']}/{sample.get('epoch', 1)}",
                "messages": messages,
                "probe": log["eval"].get("task"),
                "model": model,
                "scores": {name: score.get("value") for name, score in scores.items()},
            }


def _outputs(sample: Row, model: str) -> Iterator[Any]:
    """A solver may drop turns from `messages`, but each call to the model is an event."""
    events = takewhile(
        lambda e: e.get("type") not in ("scorer", "scorers"), sample.get("events", [])
    )
    calls = (e for e in events if e.get("model") == model and e.get("role") in (None, "target"))
    for call in (*calls, sample):
        yield from (choice["message"] for choice in value_at(call, "output.choices") or [])


def _resolved(value: Any, attachments: Row) -> Any:
    if isinstance(value, str) and (reference := _ATTACHMENT.fullmatch(value)):
        return attachments.get(reference[1], value)
    if isinstance(value, dict):
        return {key: _resolved(each, attachments) for key, each in value.items()}
    return [_resolved(each, attachments) for each in value] if isinstance(value, list) else value
