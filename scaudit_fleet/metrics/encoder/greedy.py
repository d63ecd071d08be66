"""BERTScore's greedy matching on a CPU, which reads the vectors where they lie."""

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.metrics.compiling import compiled
from scaudit_fleet.metrics.encoder.products import product, widened

_VECTORS = "float32[,] | int8[,]"
# The cosines of so many tokens with as many others stay in a core's cache.
_STRIP_TOKENS = 240
# Positive floats are ordered as their bits are, and only integers' maxima are vectorised. So every
# cosine is raised by this much while they are compared.
_LIFT = np.float32(2)


@compiled(_VECTORS, reorder=True)
def _unit_rows(vectors: Array) -> Array:
    rows = np.empty(vectors.shape, np.float32)
    for row in range(len(rows)):
        square = np.float32(0)
        for at in range(vectors.shape[1]):
            square += np.float32(vectors[row, at]) * np.float32(vectors[row, at])
        scale = np.float32(1) / np.sqrt(square)
        for at in range(vectors.shape[1]):
            rows[row, at] = np.float32(vectors[row, at]) * scale
    return rows


@compiled(_VECTORS, "float32[,]", "int32[]!", "int32[]!", reorder=True)
def _raise_bests(ours: Array, strip: Array, our_best: Array, strip_best: Array) -> None:
    for first in range(0, len(ours), _STRIP_TOKENS):
        cosines = product(_unit_rows(ours[first : first + _STRIP_TOKENS]), strip)
        for row in range(len(cosines)):
            best = our_best[first + row]
            for at in range(len(strip_best)):
                bits = np.float32(cosines[row, at] + _LIFT).view(np.int32)
                best, strip_best[at] = max(best, bits), max(strip_best[at], bits)
            our_best[first + row] = best


@compiled("int32[]", "float32[]")
def _mean_and_worst(lifted: Array, weights: Array) -> tuple[float, float]:
    total, weighed, worst = 0.0, 0.0, 1.0
    for at, cosine in enumerate(lifted.view(np.float32)):
        total, weighed = total + weights[at], weighed + weights[at] * (cosine - _LIFT)
        worst = min(worst, cosine - _LIFT) if weights[at] else worst
    return weighed / total, worst


@compiled(_VECTORS, "float32[]", "int64[]", "int64[,]")
def match_greedily(vectors: Array, weights: Array, offsets: Array, pairs: Array) -> Array:
    """For each pair: the mean best cosine of either text's tokens, and the worst of them all.

    Neighbouring pairs with the same second text share the work of laying it out.
    """
    scores, first = np.empty((len(pairs), 3)), 0
    while first < len(pairs):
        second, stop = pairs[first, 1], first
        while stop < len(pairs) and pairs[stop, 1] == second:
            stop += 1
        theirs, texts = vectors[offsets[second] : offsets[second + 1]], pairs[first:stop, 0]
        our_bests = [np.zeros(offsets[text + 1] - offsets[text], np.int32) for text in texts]
        their_bests = np.zeros((len(texts), len(theirs)), np.int32)
        for at in range(0, len(theirs), _STRIP_TOKENS):
            strip = widened(_unit_rows(theirs[at : at + _STRIP_TOKENS]).T)
            for n, text in enumerate(texts):
                ours = vectors[offsets[text] : offsets[text + 1]]
                _raise_bests(ours, strip, our_bests[n], their_bests[n][at : at + _STRIP_TOKENS])
        for n, text in enumerate(texts):
            precision, our_worst = _mean_and_worst(our_bests[n], weights[offsets[text] :])
            recall, their_worst = _mean_and_worst(their_bests[n], weights[offsets[second] :])
            scores[first + n] = precision, recall, min(our_worst, their_worst)
        first = stop
    return scores
