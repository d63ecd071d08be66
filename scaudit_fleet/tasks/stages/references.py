"""references (gpu): embed a job's many references, so that `judge` can shortlist them."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices
from scaudit_fleet.leaks.dossiers import FEW_REFERENCES
from scaudit_fleet.tasks.catalogue import read_references, references_of
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.model import model_of
from scaudit_fleet.tasks.vectors import Texts, estimated_tokens


@dataclass(frozen=True)
class Searchable:
    numbers: Array


def plan(context: Context) -> list[Texts]:
    references = references_of(context)
    if references.shared <= FEW_REFERENCES:
        return []
    shared = read_references(context, range(references.shared))
    prose = np.flatnonzero([each.is_prose for each in shared.values()])
    context.work.save({"searchable": Searchable(prose)})
    costs = estimated_tokens(references.shared_sizes[prose])
    parts = budget_slices(costs, model_of(context).unit_tokens)
    return [Texts(references.keys[prose[part]]) for part in parts]
