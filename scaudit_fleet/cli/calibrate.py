"""`scaudit-fleet calibrate`: the threshold for a model, from the user's own labels."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scaudit_fleet.cli import options
from scaudit_fleet.errors import InputError
from scaudit_fleet.inputs import Reader
from scaudit_fleet.inputs.fields import RESPONSE_NAMES, Fields

if TYPE_CHECKING:
    from scaudit_fleet.calibration import Curve
    from scaudit_fleet.config import Settings

_PAIR_FIELDS = (("a", "b"), ("text1", "text2"), ("text_a", "text_b"), ("sentence1", "sentence2"))
_TRUTHS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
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
    reader = options.reader(text_field, encoding)
    curve = Curve.mean([_curve_of(path, reader, group_field, settings) for path in inputs])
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
        options.show_rows(around, list(columns), as_json=False)
        print(f"\nWith {settings.worker_model}, use --threshold {best['threshold']}")


def _curve_of(path: Path, reader: Reader, group_field: str, settings: "Settings") -> "Curve":
    from scaudit_fleet.calibration import curve_of_groups, curve_of_pairs
    from scaudit_fleet.metrics import bertscore

    fields = Fields(RESPONSE_NAMES, reader.text_field)
    findable = Fields((*RESPONSE_NAMES, *(first for first, _ in _PAIR_FIELDS), group_field.lower()))
    rows = [
        (
            place,
            {name.lower(): value for name, value in row.items()}
            if isinstance(row, Mapping)
            else {},
        )
        for place, row in reader.rows(path, findable)
    ]
    how = settings.encoder_options
    pair = next((p for p in _PAIR_FIELDS if rows and set(p) <= rows[0][1].keys()), None)
    if pair:
        texts = ([_required(place, row, name) for place, row in rows] for name in pair)
        same = [_truth(place, row) for place, row in rows]
        return curve_of_pairs(bertscore(*texts, model=settings.worker_model, **how).f1, same)

    groups = [_required(place, row, group_field.lower()) for place, row in rows]
    members = [str(fields.standardised(row)["text"] or "") for _, row in rows]
    from scaudit_fleet.metrics.encoder import load_encoder

    return curve_of_groups(load_encoder(settings.worker_model, **how), members, groups)


def _required(place: str, row: dict[str, Any], name: str) -> str:
    if row.get(name) in (None, ""):
        raise InputError(
            f'{place}: no "{name}". Expected texts with a group, or pairs "a" and "b".'
        )
    return str(row[name])


def _truth(place: str, row: dict[str, Any]) -> bool:
    label = str(row.get("same", row.get("label"))).lower()
    if label not in _TRUTHS:
        raise InputError(f'{place}: expected "same" to be true or false, or 1 or 0.')
    return _TRUTHS[label]
