"""Documents that say the same thing in other words, by BERTScore."""

from collections.abc import Sequence

import numpy as np

from scaudit_fleet.arrays import budget_slices
from scaudit_fleet.clustering.locality import neighbourly_batches
from scaudit_fleet.clustering.shortlist import cosine_floor, nearest_pairs
from scaudit_fleet.metrics.encoder import Encoder, TokenVectors, find_matches
from scaudit_fleet.text import normalise

_TOKENS_AT_ONCE = 1 << 16


def find_paraphrases(
    encoder: Encoder, texts: Sequence[str], threshold: float
) -> dict[tuple[int, int], float]:
    tokens = encoder.tokenise(list(map(normalise, texts)))
    lengths = np.array(list(map(len, tokens)))
    stored, pooled = [], []
    for part in budget_slices(lengths, _TOKENS_AT_ONCE):
        vectors = encoder.encode(tokens[part])
        stored += vectors.packed()
        pooled.append(vectors.pooled())
    near = nearest_pairs(np.concatenate(pooled), cosine_floor(threshold))

    found: dict[tuple[int, int], float] = {}
    for batch in neighbourly_batches(near, lengths, most_cells=np.inf, most_tokens=_TOKENS_AT_ONCE):
        used, pairs = np.unique(batch, return_inverse=True)
        vectors = TokenVectors.unpacked([stored[n] for n in used], encoder.width, encoder.device)
        scores = find_matches(vectors, pairs, encoder.device, threshold).tolist()
        found |= {
            (a, b): f1 for (a, b), f1 in zip(batch.tolist(), scores, strict=True) if f1 >= threshold
        }
    return found
