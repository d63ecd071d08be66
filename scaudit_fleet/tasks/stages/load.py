"""load (gpu): settle which model, revision and threshold the whole job uses."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from scaudit_fleet.clustering.near_copies import NEAR_COPY_BLEU
from scaudit_fleet.config import Settings
from scaudit_fleet.errors import ModelError
from scaudit_fleet.profiles import threshold_for
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.keeping import kept

if TYPE_CHECKING:
    from scaudit_fleet.metrics.encoder import Encoder

_UNIT_SECONDS = 2


@dataclass(frozen=True)
class Everything:
    """The input of a stage that is a single unit."""


@dataclass(frozen=True)
class Model:
    name: str
    signature: str
    threshold: float
    device: str
    unit_tokens: int
    """About how many tokens make a unit's worth of encoding."""

    @property
    def clustering_signature(self) -> str:
        return f"{self.signature}|bleu:{NEAR_COPY_BLEU}|f1:{self.threshold}"


def plan(context: Context) -> list[Everything]:
    return [Everything()]


def run(context: Context, unit: Everything) -> Model:
    spec = context.status.spec
    name = spec.model or context.settings.worker_model
    threshold = 0 if spec.kind == "score" else threshold_for(name, spec.layer, spec.threshold)
    encoder = worker_encoder(context.settings, name, spec.layer, spec.window)
    unit_tokens = int(encoder.tokens_per_second * _UNIT_SECONDS)
    return Model(name, encoder.signature, threshold, encoder.runs_on, unit_tokens)


def model_of(context: Context) -> Model:
    return kept("model", context.status.tag, lambda: context.output("load", Model))


def job_encoder(context: Context) -> "Encoder":
    model, spec = model_of(context), context.status.spec
    encoder = worker_encoder(context.settings, model.name, spec.layer, spec.window)
    if encoder.signature != model.signature:
        raise ModelError(
            f"The gpu workers hold different models: {model.signature} and {encoder.signature}. "
            "Give them all the same copy."
        )
    return encoder


def worker_encoder(
    settings: Settings, model: str, layer: int | None, window: int | None
) -> "Encoder":
    if not settings.allows(model):
        raise ModelError(
            f"The gpu worker does not serve {model!r}. "
            "Start it with that --model, or add the model to its allowed_models."
        )
    from scaudit_fleet.metrics.encoder import load_encoder

    return load_encoder(
        model, layer=layer, window=window, device=settings.device, precision=settings.precision
    )
