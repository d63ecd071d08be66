"""The model that a job settled on, and a worker's encoder for it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from scaudit_fleet.clustering.near_copies import NEAR_COPY_BLEU
from scaudit_fleet.config import Settings
from scaudit_fleet.errors import ModelError
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.keeping import kept

if TYPE_CHECKING:
    from scaudit_fleet.metrics.encoder import Encoder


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
