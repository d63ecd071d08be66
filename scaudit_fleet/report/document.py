"""The result as one JSON document."""

from typing import BinaryIO

from pydantic import TypeAdapter

from scaudit_fleet.results import Result


def write_document(result: Result, stream: BinaryIO) -> None:
    stream.write(TypeAdapter(Result).dump_json(result, ensure_ascii=True) + b"\n")
