"""precluster (cpu): set exact copies and BLEU near-copies aside, leaving the heads."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.clustering.exact import group_equal
from scaudit_fleet.clustering.near_copies import join_near_copies
from scaudit_fleet.metrics.ngrams import TokenRows
from scaudit_fleet.tasks.catalogue import items_of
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


@dataclass(frozen=True)
class Heads:
    groups: Array
    items: Array
    digests: Array
    """Of each one's text and verdict."""
    text_keys: Array
    sizes: Array
    weights: Array
    partitions: Array
    """Heads that differ in their verdict or their secret-like values never share a cluster."""
    value_sets: Array
    templates: Array


def run(context: Context, unit: Everything) -> Groups:
    items, prepared = items_of(context), context.output("prepare", Prepared)
    findings = np.zeros_like(prepared.digests)
    if context.rounds("judge"):
        findings = context.output("judge", Judged).findings
    digests = prepared.digests ^ findings
    kept = np.flatnonzero((prepared.token_counts > 0) & ~prepared.filtered)
    exact = group_equal(digests[kept], items.weights[kept])
    examples = kept[exact.examples]
    differences = np.column_stack([findings, prepared.value_sets.view(np.uint8).reshape(-1, 8)])
    partitions = group_equal(differences[examples], exact.weights).group_of
    tokens = TokenRows(prepared.token_hashes, prepared.token_counts)
    near = join_near_copies(tokens.take(examples), partitions)

    head_groups, head_of_group = np.unique(near.heads, return_inverse=True)
    head_items = examples[head_groups]
    heads = Heads(
        groups=head_groups,
        items=head_items,
        digests=digests[head_items],
        text_keys=items.text_keys[head_items],
        sizes=items.sizes[head_items],
        weights=np.bincount(head_of_group, exact.weights).astype(np.int64),
        partitions=partitions[head_groups],
        value_sets=prepared.value_sets[head_items],
        templates=_templates(prepared, tokens, head_items),
    )
    context.work.save({"heads": heads})
    group_of_item = np.where(prepared.filtered, FILTERED, EMPTY)
    group_of_item[kept] = exact.group_of
    return Groups(group_of_item, head_of_group, near.scores)


def _templates(prepared: Prepared, tokens: TokenRows, head_items: Array) -> Array:
    """Numbers the heads so that those which are near-copies but for their values are equal."""
    has_values = prepared.value_sets != 0
    if not has_values[head_items].any():
        return np.arange(len(head_items))
    both = tokens.followed_by(TokenRows(prepared.template_hashes, prepared.template_counts))
    rows = np.where(has_values, len(tokens) + np.cumsum(has_values) - 1, np.arange(len(tokens)))
    return join_near_copies(both.take(rows[head_items]), np.zeros_like(head_items)).heads


def heads_of(context: Context) -> Heads:
    return context.work.load("heads", Heads)
