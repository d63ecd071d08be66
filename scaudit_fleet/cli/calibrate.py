"""`scaudit-fleet calibrate`: the threshold for a model, from the user's own labels."""

import json
from pathlib import Path
from typing import Annotated

import typer

from scaudit_fleet.cli import options
from scaudit_fleet.cli.printing import show_rows


def calibrate(
    inputs: Annotated[
        list[Path],
        typer.Argument(help='Texts with a "group", or pairs "a" and "b" with a label "same".'),
    ],
    model: options.Model = None,
    group_field: Annotated[str, typer.Option(help="The field that holds the group.")] = "group",
    text_field: options.TextField = None,
    encoding: options.Encoding = None,
    device: options.Device = None,
    as_json: options.Json = False,
) -> None:
    """Find the --threshold that best fits labelled groups or pairs. Each file counts equally."""
    from scaudit_fleet import calibration
    from scaudit_fleet.config import load_settings
    from scaudit_fleet.inputs.labels import read_labels

    settings = load_settings(model=model, device=device)
    reader = options.reader(encoding, text=text_field)
    files = [read_labels(reader, path, group_field) for path in inputs]
    fit, nearby = calibration.calibrate(files, settings)
    columns = ["threshold", "precision", "recall", "f1"]
    best, *around = ({n: round(getattr(each, n), 3) for n in columns} for each in (fit, *nearby))
    if as_json:
        print(json.dumps({"format": 1, "model": settings.worker_model, **best, "around": around}))
    else:
        show_rows(around, columns, as_json=False)
        print(f"\nWith {settings.worker_model}, use --threshold {best['threshold']}")
