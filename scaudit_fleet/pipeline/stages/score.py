"""Gives the BERTScore F1 of the shortlisted pairs."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.clustering.locality import neighbourly_batches, pair_holders
from scaudit_fleet.clustering.shortlist import unseen_pairs
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.matches import Matches, Scored
from scaudit_fleet.pipeline.stages.embed import Embedded
from scaudit_fleet.pipeline.stages.shortlist import Shortlisted
from scaudit_fleet.pipeline.tables import ByPair, HeadNumbers
from scaudit_fleet.pipeline.vectors import VectorSource

# Encoding one token takes about as long as this many cells of a similarity matrix.
_CELLS_PER_TOKEN = 15_000
# A unit holds the vectors of this many encoding units, which also bounds its time if the cache has
# lost them all. The cap is 3 GB of a GPU's memory at the default model's width.
_MOST_ENCODING_UNITS, _MOST_TOKENS = 4, 1 << 21
# A larger pair could outlast a unit's time limit and fail the job. Its texts just stay apart.
_MOST_CELLS_OF_A_PAIR = 10**11


@dataclass(frozen=True)
class ToScore:
    heads: HeadNumbers
    text_keys: Array
    pairs: ByPair
    """Positions in `heads` and `text_keys`."""
    holder: int


@dataclass(frozen=True)
class Measured(Scored):
    worst_tokens: ByPair
    """The cosine of the token that is matched worst."""


@dataclass(frozen=True)
class Score(Stage[ToScore, Measured], name="score", queue="gpu"):
    matches: Matches
    embedded: Output[Embedded]
    shortlisted: Output[Shortlisted]
    however_long: bool = False

    def plan(self, job: Job) -> list[ToScore]:
        if not self.shortlisted.ran:
            return []
        tokens, keys = self.matches.model.shared.unit_tokens, self.matches.heads.shared.text_keys
        pairs = unseen_pairs(self.shortlisted.whole.pairs, self.matches.scored.pairs)
        lengths, units = self.embedded.shared.lengths, []
        pairs = pairs[self.however_long | (lengths[pairs].prod(axis=1) <= _MOST_CELLS_OF_A_PAIR)]
        holders = pair_holders(pairs, self.embedded.shared.holders, lengths)
        for holder in np.unique(holders).tolist():
            for batch in neighbourly_batches(
                pairs[holders == holder],
                lengths,
                most_cells=tokens * _CELLS_PER_TOKEN,
                most_tokens=min(tokens * _MOST_ENCODING_UNITS, _MOST_TOKENS),
            ):
                heads, places = np.unique(batch, return_inverse=True)
                units.append(ToScore(heads, keys[heads], places, holder))
        return units

    def run(self, job: Job, unit: ToScore) -> Measured:
        from scaudit_fleet.metrics.encoder import find_matches

        source = VectorSource(job, model := self.matches.model.shared)
        # A job that is run again plans the very same units.
        cache = source.cache(f"|f1:{model.threshold}")
        name = sha256(unit.text_keys.tobytes() + unit.pairs.tobytes()).hexdigest()
        if cache is None or not (found := cache.get([name])[0]):
            vectors, device = source.of_keys(unit.text_keys), source.encoder.device
            found = find_matches(vectors, unit.pairs, device, model.threshold).tobytes()
            if cache is not None:
                cache.put([name], [found])
        f1, worst = np.frombuffer(found).reshape(-1, 2).T
        return Measured(unit.heads[unit.pairs], f1, worst, tokens_encoded=source.tokens_encoded)
