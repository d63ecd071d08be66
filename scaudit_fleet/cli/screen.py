"""`scaudit-fleet screen`: which documents copy each other?"""

from pathlib import Path
from typing import Annotated

import typer

from scaudit_fleet.cli import options
from scaudit_fleet.cli.output import Output
from scaudit_fleet.cli.printing import show_rows
from scaudit_fleet.errors import InputError
from scaudit_fleet.report import files


def screen(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Each file in it is a document.")],
    lexical_only: Annotated[
        bool, typer.Option("--lexical-only", help="Load no model, and so find no paraphrase.")
    ] = False,
    out: options.Out = None,
    redact: options.Redact = False,
    as_json: options.Json = False,
    json_file: options.JsonFile = None,
    fail_on_risk: options.FailOnRisk = False,
    jobs: Annotated[
        int, typer.Option("--jobs", "-j", min=1, help="Processes to compare with.")
    ] = 1,
    model: options.Model = None,
    threshold: options.Threshold = None,
    encoding: options.Encoding = None,
) -> None:
    """Find the documents that share content or a template."""
    from scaudit_fleet import screening
    from scaudit_fleet.inputs.sources import files_in
    from scaudit_fleet.report.html import write_screening_page

    if not folder.is_dir() or not (paths := files_in(folder)):
        raise InputError(f"{folder}: expected a folder with text files in it.")
    reader = options.reader(encoding)
    documents = {str(path.relative_to(folder)): reader.document(path) for path in paths}
    output = Output(out, as_json, json_file, redact, fail_on_risk)
    output.check([folder])
    found = screening.screen(
        documents, lexical_only=lexical_only, jobs=jobs, model=model, threshold=threshold
    )

    output.write_json(found)
    if out:
        with files.private_file(out / files.REPORT) as file:
            write_screening_page(file, found, documents, redact=redact)
    red = sum(pair.signal == "RED" for pair in found.pairs)
    if not as_json:
        from scaudit_fleet.report.wording import counted

        print(
            f"{counted(found.documents, 'document')}: {red:,} RED and {len(found.pairs) - red:,} "
            f"YELLOW pairs, {counted(len(found.chains), 'chain warning')}"
        )
        columns = ["signal", "a", "b", "mask", "pattern"]
        rows = [{name: getattr(pair, name) for name in columns} for pair in found.pairs[:20]]
        show_rows(rows, columns, as_json=False)
    output.finish(red)
