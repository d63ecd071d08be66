"""`scaudit-fleet calibrate`: the threshold for a model, from the user's own labels."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scaudit_fleet.cli import options
from scaudit_fleet.cli.printing import show_rows
from scaudit_fleet.inputs.labels import LabelledGroups, LabelledPairs, read_labels

if TYPE_CHECKING:
    from scaudit_fleet.calibration import Curve
    from scaudit_fleet.config import Settings

_SHOWN_STEPS = (-10, -6, -4, -2, -1, 0, 1, 2, 4, 6, 10)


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
    from scaudit_fleet.calibration import THRESHOLDS, Curve
    from scaudit_fleet.config import load_settings

    settings = load_settings(model=model, device=device)
    reader = options.reader(encoding, text=text_field)
    curve = Curve.mean(
        [_curve_of(read_labels(reader, path, group_field), settings) for path in inputs]
    )
    columns = {
        "threshold": THRESHOLDS,
        "precision": curve.precision,
        "recall": curve.recall,
        "f1": curve.f1,
    }

    def row(step: int) -> dict[str, Any]:
        return {name: round(float(values[step]), 3) for name, values in columns.items()}

    steps = (curve.best + step for step in _SHOWN_STEPS)
    best, around = row(curve.best), [row(step) for step in steps if 0 <= step < len(THRESHOLDS)]
    if as_json:
        print(json.dumps({"format": 1, "model": settings.worker_model, **best, "around": around}))
    else:
        show_rows(around, list(columns), as_json=False)
        print(f"\nWith {settings.worker_model}, use --threshold {best['threshold']}")


def _curve_of(labels: LabelledPairs | LabelledGroups, settings: "Settings") -> "Curve":
    from scaudit_fleet.calibration import curve_of_groups, curve_of_pairs
    from scaudit_fleet.metrics import bertscore

    model, how = settings.worker_model, settings.encoder_options
    if isinstance(labels, LabelledPairs):
        f1 = bertscore(labels.firsts, labels.seconds, model=model, **how).f1
        return curve_of_pairs(f1, labels.same)
    from scaudit_fleet.metrics.encoder import load_encoder

    return curve_of_groups(load_encoder(model, **how), labels.texts, labels.groups)
