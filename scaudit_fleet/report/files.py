"""Output files, which only their owner may read."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from scaudit_fleet.errors import InputError

RESULT, REPORT = "result.json", "report.html"
RESPONSES, BASELINE = "responses.csv", "baseline.json"
SARIF, JUNIT, MARKDOWN = "findings.sarif", "junit.xml", "summary.md"
DEDUPLICATED, RECOVERED = "deduplicated.jsonl", "recovered.jsonl"
WITH_TEXT = DEDUPLICATED, RECOVERED
ALL = RESULT, REPORT, RESPONSES, BASELINE, SARIF, JUNIT, MARKDOWN, *WITH_TEXT


def check_writable(path: Path, inputs: Sequence[Path] = ()) -> None:
    """Called before the job, so that a mistake costs no result."""
    for each in filter(Path.exists, inputs):
        if path.exists() and path.samefile(each):
            raise InputError(f"{path} is an input, and would be overwritten. Write elsewhere.")
        if each.is_dir() and path.resolve().is_relative_to(each.resolve()):
            raise InputError(f"{path} is inside the input {each}, and a later run would read it.")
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
