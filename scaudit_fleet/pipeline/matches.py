"""What the rounds of shortlisting and scoring have found so far."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from scaudit_fleet.arrays import joined
from scaudit_fleet.clustering.pivots import ScoredPairs, choose_representatives, priority_order
from scaudit_fleet.pipeline.engine import Output
from scaudit_fleet.pipeline.stages.heads import Candidates
from scaudit_fleet.pipeline.stages.load import Model
from scaudit_fleet.pipeline.tables import ByHead, ByPair, EncoderUse, HeadNumbers


@dataclass(frozen=True)
class Scored(EncoderUse):
    pairs: ByPair
    f1: ByPair


@dataclass(frozen=True)
class Adopted(EncoderUse):
    clusters: ByHead
    """The stored cluster that each joins, or an empty string."""
    f1: ByHead


@dataclass(frozen=True)
class Matches:
    heads: Output[Candidates]
    model: Output[Model]
    adopted: Output[Adopted] | None = None
    rounds: tuple[Output[Scored], ...] = ()

    def after(self, scored: Output[Scored]) -> "Matches":
        return replace(self, rounds=(*self.rounds, scored))

    @cached_property
    def free(self) -> HeadNumbers:
        """Those that no stored cluster holds."""
        new = np.arange(self.heads.shared.new_count)
        return new[self.adopted.whole.clusters == ""] if self.adopted and self.adopted.ran else new

    @cached_property
    def scored(self) -> ScoredPairs:
        return _pairs_of(self.rounds)

    @cached_property
    def matrix(self) -> sparse.csr_array:
        return self.scored.matrix(len(self.heads.shared.weights), self.model.shared.threshold)

    @cached_property
    def is_representative(self) -> ByHead:
        # The first round alone sets the order. With it fixed, the later rounds must settle.
        first, weights = _pairs_of(self.rounds[:1]), self.heads.shared.weights
        order = priority_order(first, weights, self.model.shared.threshold)
        return choose_representatives(self.matrix, order)

    @property
    def founders(self) -> HeadNumbers:
        """The heads that represent a new cluster."""
        chosen: HeadNumbers = self.free[self.is_representative[self.free]]
        return chosen


def _pairs_of(rounds: tuple[Output[Scored], ...]) -> ScoredPairs:
    nothing = Scored(np.empty((0, 2), np.int64), np.empty(0), tokens_encoded=0)
    scored = joined([nothing, *(each.whole for each in rounds if each.ran)])
    return ScoredPairs(scored.pairs, scored.f1)
