"""shortlist (cpu): find the pairs of heads that are worth scoring.

The first round pairs each head with its nearest heads. A head with more close neighbours than
that is then paired with its nearest representatives, round after round, until no pair is new.
"""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices, joined
from scaudit_fleet.clustering.shortlist import cosine_floor, shortlist
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.stages.load import model_of
from scaudit_fleet.tasks.stages.precluster import heads_of
from scaudit_fleet.tasks.standings import Shortlisted, free_heads, new_representatives
from scaudit_fleet.tasks.vectors import Embedded

_UNIT_COSINES = 200_000_000


@dataclass(frozen=True)
class Search:
    queries: Array
    targets: Array


def plan(context: Context) -> list[Search]:
    partitions = heads_of(context).partitions
    free = free_heads(context)
    queries = targets = free[np.bincount(partitions[free])[partitions[free]] > 1]
    if context.rounds("shortlist"):
        queries = joined(context.outputs("shortlist", Shortlisted, slice(1))).crowded
        targets = new_representatives(context)
    costs = np.bincount(partitions[targets], minlength=partitions.max(initial=0) + 1)[
        partitions[queries]
    ]
    return [Search(queries[part], targets) for part in budget_slices(costs, _UNIT_COSINES)]


def run(context: Context, unit: Search) -> Shortlisted:
    pooled = context.output("embed", Embedded).pooled.astype(np.float32)
    floor = cosine_floor(model_of(context).threshold)
    partitions = heads_of(context).partitions
    return Shortlisted(*shortlist(pooled, partitions, unit.queries, unit.targets, floor))
