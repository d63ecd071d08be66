"""score (gpu): BERTScore F1 of the shortlisted pairs."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from scaudit_fleet.arrays import Array, joined
from scaudit_fleet.clustering.locality import neighbourly_batches
from scaudit_fleet.clustering.shortlist import unseen_pairs
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.heads import heads_of
from scaudit_fleet.tasks.model import job_encoder, model_of
from scaudit_fleet.tasks.standings import Scored, Shortlisted, scored_pairs
from scaudit_fleet.tasks.vectors import Embedded, cache_of, fetch_vectors

# Encoding one token takes about as long as this many cells of a similarity matrix.
_CELLS_PER_TOKEN = 15_000
# A unit holds the vectors of this many encoding units, which also bounds its time if the cache has
# lost them all. The cap is 3 GB of a GPU's memory at the default model's width.
_MOST_ENCODING_UNITS, _MOST_TOKENS = 4, 1 << 21


@dataclass(frozen=True)
class Pairs:
    heads: Array
    text_keys: Array
    pairs: Array
    """Positions in `heads`."""


def plan(context: Context) -> list[Pairs]:
    if context.status.steps[-1].stage != "shortlist":
        return []
    latest = joined(context.outputs("shortlist", Shortlisted, slice(-1, None)))
    unit_tokens, text_keys = model_of(context).unit_tokens, heads_of(context).text_keys
    batches = neighbourly_batches(
        unseen_pairs(latest.pairs, scored_pairs(context).pairs),
        context.output("embed", Embedded).lengths,
        most_cells=unit_tokens * _CELLS_PER_TOKEN,
        most_tokens=min(unit_tokens * _MOST_ENCODING_UNITS, _MOST_TOKENS),
    )
    numbered = (np.unique(batch, return_inverse=True) for batch in batches)
    return [Pairs(heads, text_keys[heads], pairs) for heads, pairs in numbered]


def run(context: Context, unit: Pairs) -> Scored:
    from scaudit_fleet.metrics.encoder import find_matches

    encoder, threshold = job_encoder(context), model_of(context).threshold
    # A job that is run again plans the very same units.
    cache = cache_of(context, encoder, f"|f1:{threshold}")
    name = sha256(unit.text_keys.tobytes() + unit.pairs.tobytes()).hexdigest()
    if cache is not None and (earlier := cache.get([name])[0]):
        return Scored(unit.heads[unit.pairs], np.frombuffer(earlier), np.zeros(1, np.int64))

    fetched = fetch_vectors(context, encoder, unit.text_keys)
    f1 = find_matches(fetched.vectors, unit.pairs, encoder.device, threshold)
    if cache is not None:
        cache.put([name], [f1.tobytes()])
    return Scored(unit.heads[unit.pairs], f1, fetched.tokens_encoded.sum(keepdims=True))
