"""Finds the pairs of heads that are worth scoring.

The first round pairs each head with its nearest heads. A head with more close neighbours than
that is paired with its nearest representatives in each later round.
"""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import budget_slices
from scaudit_fleet.clustering.cells import Cells
from scaudit_fleet.clustering.shortlist import cosine_floor, needs_cells, search_costs, shortlist
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.matches import Matches
from scaudit_fleet.pipeline.stages.embed import Embedded
from scaudit_fleet.pipeline.tables import ByPair, HeadNumbers

_UNIT_COSINES = 50_000_000
# Each unit's input lists all the targets.
_MOST_UNITS = 128


@dataclass(frozen=True)
class Search:
    queries: HeadNumbers
    targets: HeadNumbers


@dataclass(frozen=True)
class Shortlisted:
    pairs: ByPair
    crowded: HeadNumbers


def train_cells(job: Job, matches: Matches, embedded: Output[Embedded]) -> Cells:
    if needs_cells(matches.heads.shared.partitions[matches.free]):
        return Cells.around(embedded.shared.pooled)
    return Cells(np.empty(0), np.empty(0))


@dataclass(frozen=True)
class Shortlist(Stage[Search, Shortlisted], name="shortlist", queue="cpu"):
    matches: Matches
    embedded: Output[Embedded]
    cells: Output[Cells]
    first_round: Output[Shortlisted] | None = None

    def plan(self, job: Job) -> list[Search]:
        heads, free = self.matches.heads.shared, self.matches.free
        partitions = heads.partitions
        queries = targets = free[np.bincount(partitions[free])[partitions[free]] > 1]
        if self.first_round:
            queries, targets = self.first_round.whole.crowded, self.matches.founders
        if not len(queries):
            return []
        rivals = np.bincount(partitions[targets], minlength=partitions.max() + 1)
        costs = search_costs(rivals[partitions[queries]], heads.new_count)
        parts = budget_slices(costs, max(_UNIT_COSINES, costs.sum() / _MOST_UNITS))
        return [Search(queries[part], targets) for part in parts]

    def run(self, job: Job, unit: Search) -> Shortlisted:
        partitions, pooled = self.matches.heads.shared.partitions, self.embedded.shared.pooled
        floor = cosine_floor(self.matches.model.shared.threshold)
        asking = pooled[unit.queries], partitions[unit.queries]
        pairs, crowded = shortlist(
            *asking, pooled, partitions, unit.targets, floor, self.cells.shared
        )
        pairs[:, 0] = unit.queries[pairs[:, 0]]
        return Shortlisted(pairs, unit.queries[crowded])
