"""BERTScore's greedy matching on a CPU, which reads the vectors where they lie."""

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.metrics.compiling import compiled
from scaudit_fleet.metrics.encoder.products import product, widened

# The cosines of so many tokens with as many others stay in a core's cache.
_STRIP_TOKENS = 240
# Positive floats are ordered as their bits are, and only integers' maxima are vectorised. So every
# cosine is raised by this much while they are compared.
_LIFT = np.float32(2)


@compiled("float32[,]", "float32[,]", "int32[]!", "int32[]!", reorder=True)
def _raise_bests(ours: Array, strip: Array, our_best: Array, strip_best: Array) -> None:
    for first in range(0, len(ours), _STRIP_TOKENS):
        for row, cosines in enumerate(product(ours[first : first + _STRIP_TOKENS], strip), first):
            best = our_best[row]
            for at in range(len(strip_best)):
                bits = np.float32(cosines[at] + _LIFT).view(np.int32)
                best, strip_best[at] = max(best, bits), max(strip_best[at], bits)
            our_best[row] = best


@compiled("int32[]", "float32[]")
def _mean_and_worst(lifted: Array, weights: Array) -> tuple[float, float]:
    total, weighed, worst = 0.0, 0.0, 1.0
    for at, cosine in enumerate(lifted.view(np.float32)):
        total, weighed = total + weights[at], weighed + weights[at] * (cosine - _LIFT)
        worst = min(worst, cosine - _LIFT) if weights[at] else worst
    return weighed / total, worst


@compiled("float32[,]", "float32[]", "int64[]", "int64[,]")
def match_greedily(vectors: Array, weights: Array, offsets: Array, pairs: Array) -> Array:
    """For each pair: the mean best cosine of either text's tokens, and the worst of them all.

    It is quickest if pairs with the same second text follow each other.
    """
    scores, strips, ready = np.empty((len(pairs), 3)), [widened(vectors[:1].T)], -1
    for row, (a, b) in enumerate(pairs):
        ours, theirs = vectors[offsets[a] : offsets[a + 1]], vectors[offsets[b] : offsets[b + 1]]
        starts = range(0, len(theirs), _STRIP_TOKENS)
        if b != ready:
            strips, ready = [widened(theirs[at : at + _STRIP_TOKENS].T) for at in starts], b
        our_best, their_best = np.zeros(len(ours), np.int32), np.zeros(len(theirs), np.int32)
        for number, at in enumerate(starts):
            _raise_bests(ours, strips[number], our_best, their_best[at : at + _STRIP_TOKENS])
        precision, our_worst = _mean_and_worst(our_best, weights[offsets[a] :])
        recall, their_worst = _mean_and_worst(their_best, weights[offsets[b] :])
        scores[row] = precision, recall, min(our_worst, their_worst)
    return scores
