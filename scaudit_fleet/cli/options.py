"""Options that several commands share, and what they stand for.

The commands import what they need when they run, so that each starts quickly.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from scaudit_fleet.cli.printing import note

if TYPE_CHECKING:
    from scaudit_fleet.inputs.reader import Reader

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
JobId = Annotated[str, Argument(metavar="JOB", help="The id that `submit` printed.")]
Inputs = Annotated[
    list[Path],
    Argument(help="Files or folders of responses, or - for standard input."),
]
References = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="Secrets or prompts to check every response against."),
]


def _about_input(metavar: str, help_text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help_text, rich_help_panel="Reading the input")


TextField = Annotated[
    list[str] | None, _about_input("PATH", "A field that the model wrote. May be repeated.")
]
IdField = Annotated[str | None, _about_input("PATH", "The field of the id.")]
PromptField = Annotated[str | None, _about_input("PATH", "The field of what was asked.")]
ReferenceField = Annotated[str | None, _about_input("PATH", "The field of a row's own secret.")]
TargetField = Annotated[str | None, _about_input("PATH", "The field of the system under test.")]
Format = Annotated[
    str | None, _about_input("NAME", "The responses' format, such as csv or garak.", "--format")
]
Sheet = Annotated[list[str] | None, _about_input("NAME", "Read only this sheet of a workbook.")]
Encoding = Annotated[str | None, _about_input("NAME", "The encoding of every input.")]
CountBy = Annotated[
    list[str] | None,
    Option(metavar="FIELD", help="Give leak rates and clusters' counts by this field."),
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
FailOnRisk = Annotated[
    bool, Option("--fail-on-risk", help="Exit with status 1 on any RED finding that is new.")
]
Baselines = Annotated[
    list[Path] | None,
    Option(
        "--baseline",
        metavar="FILE",
        help="An earlier result.json or baseline.json, or the report's decisions.",
    ),
]


def reader(
    encoding: str | None = None,
    format_name: str | None = None,
    sheets: list[str] | None = None,
    text: list[str] | None = None,
    **fields: Any,
) -> "Reader":
    from scaudit_fleet.inputs.fields import Fields
    from scaudit_fleet.inputs.reader import Reader
    from scaudit_fleet.inputs.sources import Reading

    return Reader(
        fields=Fields(text=tuple(text or ()), **fields),
        format=format_name and format_name.lower(),
        reading=Reading(encoding=encoding, sheets=sheets or (), note=note),
    )


def field_names(given: list[str] | None) -> list[str] | None:
    """An option may be repeated, or hold several names with commas."""
    return [name.strip() for each in given for name in each.split(",")] if given else None
