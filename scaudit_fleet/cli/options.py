"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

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
