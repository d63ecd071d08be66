"""What is left to compare once exact copies and near-copies are set aside."""

from dataclasses import dataclass

from scaudit_fleet.arrays import Array
from scaudit_fleet.tasks.context import Context

EMPTY, FILTERED = -1, -2


@dataclass(frozen=True)
class Groups:
    """Groups of exact copies with the same verdict."""

    of_item: Array
    """EMPTY or FILTERED for a text that is in none."""
    heads: Array
    """The number among the heads of the one that each group follows."""
    scores: Array
    digests: Array
    """Of each one's text and verdict."""


@dataclass(frozen=True)
class Heads:
    groups: Array
    items: Array
    cluster_ids: Array
    """What a cluster is called if this head represents it."""
    text_keys: Array
    sizes: Array
    weights: Array
    partitions: Array
    """Heads that differ in their verdict or their secret-like values never share a cluster."""
    partition_keys: Array
    """The same as hashes, which mean the same in every job."""
    value_sets: Array
    templates: Array
    """Equal for heads that are near-copies but for their values."""
    new_count: int
    """So many come first. The job's collection holds the texts of the rest already."""


def groups_of(context: Context) -> Groups:
    return context.work.load("groups", Groups)


def heads_of(context: Context) -> Heads:
    return context.shared("heads", Heads)
