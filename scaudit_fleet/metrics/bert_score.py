"""BERTScore (Zhang et al., 2020) of candidates against their references."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from scaudit_fleet.arrays import Array, offsets_of
from scaudit_fleet.errors import InputError
from scaudit_fleet.metrics.pairing import as_list, check_aligned
from scaudit_fleet.profiles import DEFAULT_MODEL, profile_of
from scaudit_fleet.version import __version__

if TYPE_CHECKING:
    from scaudit_fleet.metrics.encoder import Encoder, TokenVectors

# Texts are encoded this many batches at a time, and dropped after their last pair.
_BATCHES_PER_ROUND = 32
_MOST_TOKENS_PER_ROUND = 1 << 19
# The vectors of a longer text would take most of a gigabyte as floats, so they are kept as bytes.
_MOST_UNROUNDED_TOKENS = 400_000


@dataclass(frozen=True, kw_only=True)
class BertScores:
    """One value per candidate, in input order."""

    precision: Array
    recall: Array
    f1: Array
    signature: str


def bertscore(
    candidates: Iterable[str],
    references: Iterable[str | Iterable[str]],
    *,
    model: str = DEFAULT_MODEL,
    layer: int | None = None,
    window: int | None = None,
    idf: bool = False,
    rescale: bool = False,
    baseline: tuple[float, float, float] | None = None,
    device: str = "auto",
    precision: str = "auto",
    revision: str | None = None,
) -> BertScores:
    """Score each candidate against its reference, or its best of several.

    `layer` and `window` default to the model's profile. `rescale` uses the profile's baseline,
    and `baseline` supplies another. `precision="fp32"` turns the fast path off.
    """
    texts, pairs, group_sizes = _distinct_pairs(candidates, references)
    if rescale and baseline is None:
        baseline = _profile_baseline(model, layer)

    from scaudit_fleet.metrics.encoder import load_encoder

    encoder = load_encoder(
        str(model),
        layer=layer,
        window=window,
        device=device,
        precision=precision,
        revision=revision,
    )
    tokens = encoder.tokenise(texts)
    token_weights = _idf_weights(tokens, pairs[:, 1]) if idf and texts else None
    scores = _score_pairs(encoder, tokens, pairs, token_weights)
    scores = np.maximum.reduceat(scores, offsets_of(group_sizes)[:-1])
    if baseline is not None:
        scores = (scores - baseline) / (1 - np.array(baseline))
    return BertScores(
        precision=scores[:, 0],
        recall=scores[:, 1],
        f1=scores[:, 2],
        signature=f"{encoder.signature}|precision:{encoder.precision}|idf:{'yes' if idf else 'no'}"
        f"|baseline:{','.join(map(str, baseline)) if baseline else 'no'}|version:{__version__}",
    )


def _distinct_pairs(
    candidates: Iterable[str], references: Iterable[str | Iterable[str]]
) -> tuple[list[str], Array, list[int]]:
    candidates = as_list(candidates, "candidates", "a list of strings")
    groups = [
        [group] if isinstance(group, str) else as_list(group, "a reference", "a string or a list")
        for group in as_list(references, "references", "a list with one entry per candidate")
    ]
    check_aligned(candidates, groups)
    row_of: dict[str, int] = {}

    def row(text: str) -> int:
        if not isinstance(text, str):
            raise InputError(f"Expected every text to be a string, not {type(text).__name__}.")
        return row_of.setdefault(text, len(row_of))

    pairs = [
        (row(candidate), row(reference))
        for candidate, group in zip(candidates, groups, strict=True)
        for reference in group
    ]
    return list(row_of), np.array(pairs, np.int64).reshape(-1, 2), [len(each) for each in groups]


def _profile_baseline(model: str, layer: int | None) -> tuple[float, float, float]:
    profile = profile_of(str(model))
    if profile.baseline is None or layer not in (None, profile.layer):
        raise InputError(
            f"No baseline is known for {model} at this layer. "
            "Pass baseline=(precision, recall, f1), the means over unrelated pairs."
        )
    return profile.baseline


def _idf_weights(tokens: list[Array], references: Array) -> list[Array]:
    vocabulary = max(int(ids.max(initial=0)) for ids in tokens) + 1
    occurrences = np.concatenate([np.unique(tokens[reference]) for reference in references])
    idf = np.log((len(references) + 1) / (np.bincount(occurrences, minlength=vocabulary) + 1))
    # A text whose tokens are in every reference would weigh nothing at all.
    return [idf[ids] if idf[ids].any() else np.ones(len(ids)) for ids in tokens]


def _score_pairs(
    encoder: "Encoder", tokens: list[Array], pairs: Array, token_weights: list[Array] | None
) -> Array:
    from scaudit_fleet.metrics.encoder import match_pairs

    scores = np.zeros((len(pairs), 3))
    uses_left = np.bincount(pairs.ravel(), minlength=len(tokens))
    rounded = max(map(len, tokens), default=0) > _MOST_UNROUNDED_TOKENS
    held, held_vectors = np.empty(0, np.int64), encoder.encode([], rounded=rounded)
    slot_of = np.empty(len(tokens), np.int64)
    budget = min(encoder.device.batch_tokens * _BATCHES_PER_ROUND, _MOST_TOKENS_PER_ROUND)
    for chosen, fresh in _rounds(pairs, tokens, budget):
        vectors = encoder.encode([tokens[text] for text in fresh], rounded=rounded)
        if token_weights is not None:
            vectors = _reweighted(vectors, [token_weights[text] for text in fresh])
        held, held_vectors = np.append(held, fresh), held_vectors.followed_by(vectors)
        slot_of[held] = np.arange(len(held))
        scores[chosen] = match_pairs(held_vectors, slot_of[pairs[chosen]], encoder.device)
        np.subtract.at(uses_left, pairs[chosen].ravel(), 1)
        needed = np.flatnonzero(uses_left[held])
        held, held_vectors = held[needed], held_vectors.take(needed)
    return scores


def _rounds(pairs: Array, tokens: Sequence[Array], budget: int) -> Iterator[tuple[Array, Array]]:
    """Groups of pairs, each with the texts that it is the first to need."""
    seen: set[int] = set()
    chosen: list[int] = []
    fresh: list[int] = []
    cost = 0
    order = np.argsort(pairs[:, 1], kind="stable").tolist()
    for index in order:
        chosen.append(index)
        for text in set(pairs[index].tolist()) - seen:
            seen.add(text)
            fresh.append(text)
            cost += len(tokens[text])
        if cost >= budget or index == order[-1]:
            yield np.array(chosen), np.array(fresh, np.int64)
            chosen, fresh, cost = [], [], 0


def _reweighted(vectors: "TokenVectors", token_weights: list[Array]) -> "TokenVectors":
    weights = vectors.weights.copy()
    weights[weights > 0] = np.concatenate([[], *token_weights])
    return replace(vectors, weights=weights)
