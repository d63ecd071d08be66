"""Every format, in two steps: a file gives rows, and a tool's rows give conversations.

A new format is one file in this folder and one row below.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from scaudit_fleet.errors import InputError
from scaudit_fleet.inputs.fields import Row
from scaudit_fleet.inputs.formats import (
    anthropic,
    delimited,
    excel,
    garak,
    gemini,
    inspect_logs,
    json_files,
    openai,
    parquet,
    plain_text,
    promptfoo,
    pyrit,
    settings_files,
    transcript,
)
from scaudit_fleet.inputs.sources import Rows, Source, suffix_of


@dataclass(frozen=True)
class FileFormat:
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[Source], Rows]
    opening: bytes | None = None
    """A pattern for the first bytes, by which a file of another suffix is known."""
    references_only: bool = False


@dataclass(frozen=True)
class ToolFormat:
    name: str
    recognises: Callable[[Row], bool]
    read: Callable[[Iterable[Row]], Iterator[Row]]
    """From consecutive rows of the tool's to records with `messages`."""


FILES = (
    FileFormat("json", (".json",), json_files.read, rb'\s*(?:\{\s*"|\[\s*(?:[{"\]]|\[\s*\{))'),
    FileFormat("jsonl", (".jsonl", ".ndjson"), json_files.read),
    FileFormat("csv", (".csv",), delimited.read),
    FileFormat("tsv", (".tsv",), delimited.read_tabs),
    FileFormat("xlsx", (".xlsx", ".xlsm"), excel.read),
    FileFormat("parquet", (".parquet",), parquet.read, rb"PAR1"),
    FileFormat("eval", (".eval",), inspect_logs.read_archive),
    FileFormat("yaml", (".yaml", ".yml"), settings_files.read_yaml, references_only=True),
    FileFormat("toml", (".toml",), settings_files.read_toml, references_only=True),
    FileFormat("env", (".env",), settings_files.read_dotenv, references_only=True),
    FileFormat("list", (".list",), plain_text.read_list, references_only=True),
    FileFormat("prompt", (".prompt",), plain_text.read_prompt, references_only=True),
    FileFormat("text", (".txt", ".md"), plain_text.read),
)
TOOLS = (
    ToolFormat("garak", garak.recognises, garak.read),
    ToolFormat("promptfoo", promptfoo.recognises, promptfoo.read),
    ToolFormat("inspect", inspect_logs.recognises, inspect_logs.read),
    ToolFormat("openai", openai.recognises, openai.read),
    ToolFormat("anthropic", anthropic.recognises, anthropic.read),
    ToolFormat("gemini", gemini.recognises, gemini.read),
    ToolFormat("pyrit", pyrit.recognises, pyrit.read),
    ToolFormat("chat", transcript.recognises, transcript.read),
)

FILE_NAMED = {each.name: each for each in FILES}
TOOL_NAMED = {each.name: each for each in TOOLS}
NAMES = (*(each.name for each in FILES if not each.references_only), *TOOL_NAMED)


def format_by_suffix(path: Path | str, *, secrets: bool) -> FileFormat | None:
    suffix = suffix_of(Path(path))
    usable = (each for each in FILES if secrets or not each.references_only)
    return next((each for each in usable if suffix in each.suffixes), None)


def file_format(source: Source, chosen: str | None) -> FileFormat:
    if chosen in FILE_NAMED:
        return FILE_NAMED[chosen]
    named = format_by_suffix(source.name, secrets=source.reading.secrets)
    if named and named.name != "text":
        return named
    # What is left of ASCII in UTF-16, with or without a byte-order mark.
    letters = source.opening().replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")
    if known := [each for each in FILES if each.opening and re.match(each.opening, letters)]:
        return known[0]
    refuse_binary(source)
    return FILE_NAMED["csv" if not named and delimited.is_table(source) else "text"]


def refuse_binary(source: Source) -> None:
    if b"\0\0\0" in source.opening() and not format_by_suffix(source.name, secrets=False):
        raise InputError(f"{source.name}: not a text file. Save it as CSV, .xlsx or JSON Lines.")


def tool_of(row: Row) -> ToolFormat | None:
    for tool in TOOLS:
        if tool.recognises(row):
            return tool
    return None


def is_tool_column(name: str) -> bool:
    return promptfoo.is_output_column(name) or name == pyrit.VALUE
