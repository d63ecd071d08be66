"""What is known about each model. A score means nothing without its model's profile."""

from dataclasses import dataclass

from scaudit_fleet.errors import InputError

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@dataclass(frozen=True, kw_only=True)
class Profile:
    layer: int | None = None
    """How many blocks to run. None is all of them."""
    window: int | None = None
    """Tokens encoded at a time, special ones included. None is the model's limit."""
    threshold: float | None = None
    """The F1 at which two texts say the same thing."""
    firm_threshold: float | None = None
    """The F1 at which they do so even with no words in common. None is the same as `threshold`."""
    calibrated: bool = False
    """Whether the threshold, and the error of half precision, were measured on this model."""
    int8_layers: tuple[int, ...] = ()
    """Those at which integer products were measured to move no score by more than 0.01."""
    multilingual: bool = False
    """Whether a sentence and its translations were measured to have close pooled vectors."""
    baseline: tuple[float, float, float] | None = None
    """Mean precision, recall and F1 of unrelated English sentences at this layer."""


# Layers and baselines of models that are not sentence-trained are those of bert-score 0.3.13.
PROFILES = {
    DEFAULT_MODEL: Profile(
        layer=12,
        window=128,
        threshold=0.72,
        firm_threshold=0.75,
        calibrated=True,
        int8_layers=(12,),
        multilingual=True,
    ),
    "sentence-transformers/all-MiniLM-L6-v2": Profile(
        layer=6, window=128, threshold=0.665, calibrated=True
    ),
    "FacebookAI/roberta-base": Profile(
        layer=10, threshold=0.92, calibrated=True, baseline=(0.8146725, 0.8146619, 0.814463)
    ),
    "FacebookAI/roberta-large": Profile(
        layer=17, threshold=0.925, calibrated=True, baseline=(0.83150584, 0.8314941, 0.83122575)
    ),
    "microsoft/deberta-base": Profile(
        layer=9, threshold=0.88, baseline=(0.6282066, 0.62825406, 0.6269483)
    ),
    "FacebookAI/xlm-roberta-base": Profile(layer=9, baseline=(0.81658614, 0.8165717, 0.81639785)),
    "distilbert/distilroberta-base": Profile(layer=5, baseline=(0.84732, 0.84759504, 0.8473319)),
    "distilbert/distilbert-base-uncased": Profile(
        layer=5, baseline=(0.6666034, 0.66660464, 0.66620487)
    ),
    "google-bert/bert-base-multilingual-cased": Profile(
        layer=9, baseline=(0.6320527, 0.6320019, 0.63146895)
    ),
}

_FULL_NAMES = {name.partition("/")[2]: name for name in PROFILES}


def full_name(model: str) -> str:
    """A profiled model may be named without its publisher."""
    return _FULL_NAMES.get(model, model)


def profile_of(model: str) -> Profile:
    return PROFILES.get(full_name(model), Profile())


def profiled_threshold(model: str, layer: int | None) -> float | None:
    """A profile's threshold holds at its own layer only."""
    profile = profile_of(model)
    return profile.threshold if layer in (None, profile.layer) else None


def firm_threshold(model: str, layer: int | None) -> float | None:
    threshold = profiled_threshold(model, layer)
    return threshold and (profile_of(model).firm_threshold or threshold)


def threshold_for(model: str, layer: int | None, chosen: float | None) -> float:
    if chosen is not None:
        return chosen
    if (threshold := profiled_threshold(model, layer)) is None:
        at_layer = "" if layer is None else f" at layer {layer}"
        raise InputError(
            f"Model {model!r}{at_layer} has no profile for clustering, and scores do not carry "
            "between models. Give --threshold: the F1 at which two texts say the same thing."
        )
    return threshold
