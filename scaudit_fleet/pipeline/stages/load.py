"""Settles which model, revision and threshold the whole job uses."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from scaudit_fleet.clustering.differences import MatchRule
from scaudit_fleet.clustering.near_copies import NEAR_COPY_BLEU
from scaudit_fleet.config import Settings
from scaudit_fleet.errors import FleetError, InputError, ModelError, UnfitWorkerError
from scaudit_fleet.pipeline.engine import Job, Stage
from scaudit_fleet.profiles import firm_threshold, profiled_threshold, threshold_for

if TYPE_CHECKING:
    from scaudit_fleet.metrics.encoder import Encoder

_UNIT_SECONDS = 2


@dataclass(frozen=True)
class NoInput:
    pass


@dataclass(frozen=True)
class Model:
    name: str
    signature: str
    threshold: float
    firm_threshold: float
    device: str
    unit_tokens: int
    """About how many tokens make a unit's worth of encoding."""

    @property
    def rule(self) -> MatchRule:
        return MatchRule(threshold=self.threshold, firm_threshold=self.firm_threshold)

    @property
    def clustering_signature(self) -> str:
        return f"{self.signature}|bleu:{NEAR_COPY_BLEU}|f1:{self.threshold}"


@dataclass(frozen=True)
class Load(Stage[NoInput, Model], name="load", queue="gpu"):
    clusters: bool = True
    """Whether the job needs a threshold."""

    def plan(self, job: Job) -> list[NoInput]:
        return [NoInput()]

    def run(self, job: Job, unit: NoInput) -> Model:
        spec, name = job.spec, job.spec.model or job.settings.worker_model
        encoder = worker_encoder(job.settings, name, spec.layer, spec.window)
        try:
            threshold = threshold_for(name, spec.layer, spec.threshold) if self.clusters else 0
        except InputError as error:
            if spec.model:
                raise
            raise ModelError(str(error)) from None  # Another worker's own model may have one.
        unit_tokens = int(encoder.tokens_per_second * _UNIT_SECONDS)
        # Whoever sets a threshold below the profile's wants looser matches, on F1 alone.
        is_looser = threshold < (profiled_threshold(name, spec.layer) or 0)
        firm = threshold if is_looser else max(firm_threshold(name, spec.layer) or 0, threshold)
        return Model(name, encoder.signature, threshold, firm, encoder.runs_on, unit_tokens)


def worker_encoder(
    settings: Settings, model: str, layer: int | None, window: int | None
) -> "Encoder":
    if not settings.allows(model):
        raise ModelError(
            f"The gpu worker does not serve {model!r}. "
            "Start it with that --model, or add the model to its allowed_models."
        )
    try:
        return _encoder(settings, model, layer, window)
    except FleetError:
        own_encoder(settings)  # If this fails too, the fault is the worker's.
        raise


def own_encoder(settings: Settings) -> "Encoder":
    try:
        return _encoder(settings, settings.worker_model, settings.layer, settings.window)
    except FleetError as error:
        raise UnfitWorkerError(str(error)) from None


def _encoder(settings: Settings, model: str, layer: int | None, window: int | None) -> "Encoder":
    from scaudit_fleet.metrics.encoder import load_encoder

    return load_encoder(
        model,
        layer=layer,
        window=window,
        device=settings.device,
        precision=settings.precision,
        revision=settings.revision_of(model),
    ).fastest
