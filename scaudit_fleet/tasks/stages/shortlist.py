"""shortlist (cpu): find the pairs of heads that are worth scoring.

The first round pairs each head with its nearest heads. A head with more close neighbours than
that is then paired with its nearest representatives, round after round, until no pair is new.
"""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices, joined
from scaudit_fleet.clustering.cells import Cells
from scaudit_fleet.clustering.shortlist import cosine_floor, needs_cells, search_costs, shortlist
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.heads import heads_of
from scaudit_fleet.tasks.model import model_of
from scaudit_fleet.tasks.standings import Shortlisted, free_heads, new_representatives
from scaudit_fleet.tasks.vectors import pooled_vectors

_UNIT_COSINES = 50_000_000
# Each unit's input lists all the targets.
_MOST_UNITS = 128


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
    elif needs_cells(partitions[targets]):
        context.work.save({"cells": Cells.around(pooled_vectors(context, "embed"))})
    if not len(queries):
        return []
    rivals = np.bincount(partitions[targets], minlength=partitions.max() + 1)[partitions[queries]]
    costs = search_costs(rivals, heads_of(context).new_count)
    parts = budget_slices(costs, max(_UNIT_COSINES, costs.sum() / _MOST_UNITS))
    return [Search(queries[part], targets) for part in parts]


def run(context: Context, unit: Search) -> Shortlisted:
    partitions, floor = heads_of(context).partitions, cosine_floor(model_of(context).threshold)
    cells = context.shared("cells", Cells) if needs_cells(partitions[unit.targets]) else None
    pooled = pooled_vectors(context, "embed")
    return Shortlisted(*shortlist(pooled, partitions, unit.queries, unit.targets, floor, cells))
