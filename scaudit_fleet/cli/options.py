"""Options that several commands share, and what they stand for.

The commands import what they need when they run, so that each starts quickly.
"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scaudit_fleet.cli.printing import note
from scaudit_fleet.inputs import Reader

RedisUrl = Annotated[
    str | None, Option("--redis", metavar="URL", help="The Redis of a standing fleet.")
]
Model = Annotated[
    str | None, Option(metavar="NAME", help="A Hugging Face encoder, by name or folder.")
]
Threshold = Annotated[
    float | None, Option(metavar="F", help="The BERTScore F1 at which two texts share a cluster.")
]
Device = Annotated[str | None, Option(help="auto, cpu, cuda, cuda:N or mps.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="Write the result files here.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON, in place of the summary.")]
JsonFile = Annotated[Path | None, Option(metavar="PATH", help="Write the result as JSON here.")]
Timeout = Annotated[float | None, Option(metavar="SECONDS", min=0, help="Give up after this long.")]
Inputs = Annotated[
    list[Path],
    Argument(
        help="JSON Lines, JSON, CSV, TSV, Parquet or text, a folder, or - for standard input."
    ),
]
References = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="Secrets or prompts to check every response against."),
]
TextField = Annotated[str | None, Option(metavar="PATH", help="The field or column of the text.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The inputs' encoding.")]
CountBy = Annotated[
    list[str] | None, Option(metavar="FIELD", help="Count each cluster's members by this field.")
]
MinBleu = Annotated[
    float | None, Option(metavar="F", help="Leave out of the clusters what has less BLEU.")
]
MinLength = Annotated[
    int | None, Option(metavar="N", help="Leave out of the clusters what has fewer characters.")
]
Redact = Annotated[bool, Option("--redact", help="Leave all text out, for sharing.")]
CollectionName = Annotated[
    str | None, Option(metavar="NAME", help="Extend this collection's clusters.")
]
FailOnRisk = Annotated[bool, Option("--fail-on-risk", help="Exit with status 1 on any RED.")]


def reader(text_field: str | None, encoding: str | None) -> Reader:
    return Reader(text_field=text_field, encoding=encoding, note=note)


def field_names(given: list[str] | None) -> list[str] | None:
    """An option may be repeated, or hold several names with commas."""
    return [name.strip() for each in given for name in each.split(",")] if given else None
