"""YAML, TOML and .env files of references. Each value is kept as it was typed."""

import io
import re
import tomllib
from typing import Any

from scaudit_fleet.inputs.sources import MAX_LINE_CHARACTERS, WHOLE_FILE, RowError, Rows, Source
from scaudit_fleet.records import unique_names

_PADDED = re.compile(r"(?=(?:.{4}){2,}$)[A-Za-z0-9+/]+=+|[^=]+==+")


def is_padded_key(line: str) -> bool:
    """Base32 and base64 end in `=`, where an assignment would split them."""
    return bool(_PADDED.fullmatch(line.strip()))


def read_dotenv(source: Source) -> Rows:
    from dotenv.parser import parse_stream  # `dotenv_values` drops repeats and faulty lines.

    for binding in parse_stream(io.StringIO(source.text(MAX_LINE_CHARACTERS))):
        typed, number = binding.original
        number += typed[: len(typed) - len(typed.lstrip())].count("\n")
        if binding.error:
            raise RowError(f"line {number}", "not NAME=value. A quotation mark may be missing")
        if binding.key and (binding.value is None or is_padded_key(typed)):
            secret = binding.key if binding.value is None else typed.strip()
            yield f"line {number}", {"id": f"{source.file_name}:{number}", "text": secret}
        elif binding.key:
            yield WHOLE_FILE, {binding.key: binding.value}


def read_toml(source: Source) -> Rows:
    as_typed: Any = str
    try:
        yield WHOLE_FILE, tomllib.loads(source.text(MAX_LINE_CHARACTERS), parse_float=as_typed)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"line \d+", str(error))
        raise RowError(line[0] if line else "the last line", "not valid TOML") from None


def read_yaml(source: Source) -> Rows:
    import yaml

    seen: set[int] = set()

    def plain(node: yaml.Node) -> Any:
        """From nodes, since YAML would make 0123 a number and keep one of two equal keys."""
        if id(node) in seen:  # An alias, whose anchor has been read.
            return []
        seen.add(id(node))
        if isinstance(node, yaml.MappingNode):
            names = unique_names(str(plain(key)) for key, _ in node.value)
            return dict(zip(names, (plain(value) for _, value in node.value), strict=True))
        return list(map(plain, node.value)) if isinstance(node, yaml.SequenceNode) else node.value

    try:
        nodes = list(yaml.compose_all(source.text(MAX_LINE_CHARACTERS), yaml.BaseLoader))
        documents = list(map(plain, nodes))
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise RowError(f"line {mark.line + 1 if mark else 1}", "not valid YAML") from None
    for document in filter(None, documents):
        if isinstance(document, str):
            raise RowError(WHOLE_FILE, "expected `name: value` lines, or a list with dashes")
        if isinstance(document, list):
            yield from ((f"item {n}", item) for n, item in enumerate(document, 1) if item != [])
        else:
            yield WHOLE_FILE, document
