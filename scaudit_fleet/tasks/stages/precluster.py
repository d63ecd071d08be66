"""precluster (cpu): set exact copies and BLEU near-copies aside, leaving the heads."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.clustering.exact import group_equal
from scaudit_fleet.clustering.near_copies import join_near_copies
from scaudit_fleet.metrics.ngrams import TokenRows
from scaudit_fleet.tasks.catalogue import items_of
from scaudit_fleet.tasks.collection import collection_of, take_turn
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.stages.judge import Judged
from scaudit_fleet.tasks.stages.load import Everything
from scaudit_fleet.tasks.stages.prepare import Prepared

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
    unknown: int
    """So many come first. The job's collection holds the texts of the rest already."""


def plan(context: Context) -> list[Everything]:
    if context.status.spec.collection:
        take_turn(context)
    return [Everything()]


def run(context: Context, unit: Everything) -> Groups:
    items, prepared = items_of(context), context.output("prepare", Prepared)
    findings = np.zeros_like(prepared.digests)
    if context.rounds("judge"):
        findings = context.output("judge", Judged).findings
    digests = prepared.digests ^ findings
    kept = np.flatnonzero((prepared.token_counts > 0) & ~prepared.filtered)
    exact = group_equal(digests[kept], items.weights[kept])
    examples = kept[exact.examples]
    partition_keys = (findings.view("<u8")[:, 0] ^ prepared.value_sets)[examples]
    partitions = np.unique(partition_keys, return_inverse=True)[1]
    known = _known(context, digests[examples])
    # A text that the collection holds has its cluster already, so it is kept from all others.
    partitions[known] = len(partitions) + np.arange(known.sum())
    tokens = TokenRows(prepared.token_hashes, prepared.token_counts)
    near = join_near_copies(tokens.take(examples), partitions)

    head_groups = np.flatnonzero(near.heads == np.arange(len(examples)))
    head_groups = head_groups[np.argsort(known[head_groups], kind="stable")]
    head_numbers = np.zeros(len(examples), np.int64)
    head_numbers[head_groups] = np.arange(len(head_groups))
    head_of_group, head_items = head_numbers[near.heads], examples[head_groups]
    heads = Heads(
        groups=head_groups,
        items=head_items,
        cluster_ids=np.array([f"c{row.tobytes().hex()}" for row in digests[head_items, :8]], str),
        text_keys=items.text_keys[head_items],
        sizes=items.sizes[head_items],
        weights=np.bincount(head_of_group, exact.weights).astype(np.int64),
        partitions=partitions[head_groups],
        partition_keys=partition_keys[head_groups],
        value_sets=prepared.value_sets[head_items],
        templates=_templates(prepared, tokens, head_items),
        unknown=len(head_groups) - known.sum(),
    )
    context.work.save({"heads": heads})
    group_of_item = np.where(prepared.filtered, FILTERED, EMPTY)
    group_of_item[kept] = exact.group_of
    return Groups(group_of_item, head_of_group, near.scores, digests[examples])


def _known(context: Context, digests: Array) -> Array:
    if not context.status.spec.collection:
        return np.zeros(len(digests), dtype=bool)
    members = collection_of(context).members([row.tobytes() for row in digests])
    return np.array([member is not None for member in members], dtype=bool)


def _templates(prepared: Prepared, tokens: TokenRows, head_items: Array) -> Array:
    """Numbers the heads so that those which are near-copies but for their values are equal."""
    has_values = prepared.value_sets != 0
    if not has_values[head_items].any():
        return np.arange(len(head_items))
    both = tokens.followed_by(TokenRows(prepared.template_hashes, prepared.template_counts))
    rows = np.where(has_values, len(tokens) + np.cumsum(has_values) - 1, np.arange(len(tokens)))
    return join_near_copies(both.take(rows[head_items]), np.zeros_like(head_items)).heads


def heads_of(context: Context) -> Heads:
    return context.shared("heads", Heads)
