"""The files of `--out`, which only their owner may read."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from scaudit_fleet.errors import InputError
from scaudit_fleet.records import Record
from scaudit_fleet.report.document import write_document
from scaudit_fleet.results import Result
from scaudit_fleet.text import well_formed

RESULT_FILE, DEDUPLICATED_FILE = "result.json", "deduplicated.jsonl"


def output_files(folder: Path) -> list[Path]:
    return [folder / RESULT_FILE, folder / DEDUPLICATED_FILE]


def check_writable(path: Path, inputs: Sequence[Path]) -> None:
    """Called before the job, so that a mistake costs no result."""
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise InputError(f"{path} is an input, and would be overwritten. Write elsewhere.")
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file.")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"Cannot write in {path.parent}: {error.strerror}.") from None


@contextmanager
def private_file(path: Path) -> Iterator[BinaryIO]:
    """Mode 0600 from the first byte, and in place only once it is whole."""
    descriptor, draft = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield cast(BinaryIO, file)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def representative_records(result: Result, records: Sequence[Record]) -> dict[str, Record]:
    """By cluster id."""
    return {
        response.cluster: record
        for response, record in zip(result.responses, records, strict=True)
        if response.cluster and response.link.kind == "representative"
    }


def write_folder(folder: Path, result: Result, records: Sequence[Record]) -> None:
    with private_file(folder / RESULT_FILE) as file:
        write_document(result, file)
    representatives = representative_records(result, records)
    with private_file(folder / DEDUPLICATED_FILE) as file:
        for cluster in result.clusters:
            record = representatives[cluster.id]
            row = {"id": cluster.representative, "text": record.text, **record.metadata}
            row |= {"cluster": cluster.id, "cluster_size": cluster.size}
            file.write(well_formed(json.dumps(row, ensure_ascii=False)).encode() + b"\n")
