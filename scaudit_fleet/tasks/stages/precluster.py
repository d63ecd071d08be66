"""precluster (cpu): set exact copies and BLEU near-copies aside, leaving the heads."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.clustering.exact import group_equal
from scaudit_fleet.clustering.near_copies import join_near_copies
from scaudit_fleet.metrics.ngrams import TokenRows
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.stages.load import Everything
from scaudit_fleet.tasks.stages.prepare import Prepared, items_of

NO_GROUP = -1


@dataclass(frozen=True)
class Groups:
    """Groups of exact copies."""

    of_item: Array
    """NO_GROUP for an empty text."""
    heads: Array
    """The number among the heads of the one that each group follows."""
    scores: Array


@dataclass(frozen=True)
class Heads:
    groups: Array
    digests: Array
    text_keys: Array
    sizes: Array
    weights: Array
    partitions: Array
    """Heads of different partitions never share a cluster."""


def run(context: Context, unit: Everything) -> Groups:
    items, prepared = items_of(context), context.output("prepare", Prepared)
    filled = np.flatnonzero(prepared.token_counts)
    exact = group_equal(prepared.digests[filled], items.weights[filled])
    examples = filled[exact.examples]
    partitions = np.zeros(len(examples), np.int64)
    tokens = TokenRows(prepared.token_hashes, prepared.token_counts).take(examples)
    near = join_near_copies(tokens, partitions)

    head_groups, head_of_group = np.unique(near.heads, return_inverse=True)
    head_items = examples[head_groups]
    heads = Heads(
        groups=head_groups,
        digests=prepared.digests[head_items],
        text_keys=items.text_keys[head_items],
        sizes=items.sizes[head_items],
        weights=np.bincount(head_of_group, exact.weights).astype(np.int64),
        partitions=partitions[head_groups],
    )
    context.work.save({"heads": heads})
    group_of_item = np.full(len(items.weights), NO_GROUP)
    group_of_item[filled] = exact.group_of
    return Groups(group_of_item, head_of_group, near.scores)


def heads_of(context: Context) -> Heads:
    return context.work.load("heads", Heads)
