"""load (gpu): settle which model, revision and threshold the whole job uses."""

from dataclasses import dataclass

from scaudit_fleet.profiles import threshold_for
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.model import Model, worker_encoder

_UNIT_SECONDS = 2


@dataclass(frozen=True)
class Everything:
    """The input of a stage that is a single unit."""


def plan(context: Context) -> list[Everything]:
    return [Everything()]


def run(context: Context, unit: Everything) -> Model:
    spec = context.status.spec
    name = spec.model or context.settings.worker_model
    threshold = 0 if spec.kind == "score" else threshold_for(name, spec.layer, spec.threshold)
    encoder = worker_encoder(context.settings, name, spec.layer, spec.window)
    unit_tokens = int(encoder.tokens_per_second * _UNIT_SECONDS)
    return Model(name, encoder.signature, threshold, encoder.runs_on, unit_tokens)
