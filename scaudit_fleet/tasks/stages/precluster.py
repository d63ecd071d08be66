"""precluster (cpu): set exact copies and BLEU near-copies aside, leaving the heads."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.clustering.exact import group_equal
from scaudit_fleet.clustering.near_copies import join_near_copies
from scaudit_fleet.clustering.shards import shards
from scaudit_fleet.leaks.values import find_values, masked
from scaudit_fleet.metrics.tokenisers import TOKENISERS
from scaudit_fleet.tasks.catalogue import items_of
from scaudit_fleet.tasks.collection import collection_of, take_turn
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.heads import EMPTY, FILTERED, Groups, Heads
from scaudit_fleet.tasks.stages.judge import Judged
from scaudit_fleet.tasks.stages.prepare import Prepared
from scaudit_fleet.text import normalise


@dataclass(frozen=True)
class _Copies:
    """Groups of exact copies, in priority order."""

    of_item: Array
    examples: Array
    digests: Array
    weights: Array
    partitions: Array
    partition_keys: Array
    value_sets: Array
    known: Array


@dataclass(frozen=True)
class Shard:
    groups: Array
    text_keys: Array
    partitions: Array
    has_values: Array


@dataclass(frozen=True)
class Joined:
    groups: Array
    followed: Array
    """The group at the head of each."""
    scores: Array
    templates: Array


def plan(context: Context) -> list[Shard]:
    if context.status.spec.collection:
        take_turn(context)
    items, prepared = items_of(context), context.output("prepare", Prepared)
    context.work.save({"copies": (copies := _exact_copies(context, prepared, items.weights))})
    examples = copies.examples
    parts = shards(prepared.least_hashes[examples], prepared.token_counts[examples])
    return [
        Shard(
            part,
            items.text_keys[examples[part]],
            copies.partitions[part],
            copies.value_sets[part] != 0,
        )
        for part in parts or [np.arange(0)]
    ]


def _exact_copies(context: Context, prepared: Prepared, weights: Array) -> _Copies:
    findings = np.zeros_like(prepared.digests)
    if context.rounds("judge"):
        findings = context.output("judge", Judged).finding_digests
    digests = prepared.digests ^ findings
    kept = np.flatnonzero(prepared.clustered)
    exact = group_equal(digests[kept], weights[kept])
    of_item = np.where(prepared.filtered, FILTERED, EMPTY)
    of_item[kept] = exact.group_of
    examples = kept[exact.examples]
    digests, value_sets = digests[examples], prepared.value_sets[examples]
    partition_keys = findings.view("<u8")[examples, 0] ^ value_sets
    partitions = np.unique(partition_keys, return_inverse=True)[1]
    known = _known(context, digests)
    # A text that the collection holds has its cluster already, so it is kept from all others.
    partitions[known] = len(partitions) + np.arange(known.sum())
    return _Copies(
        of_item, examples, digests, exact.weights, partitions, partition_keys, value_sets, known
    )


def _known(context: Context, digests: Array) -> Array:
    if not context.status.spec.collection:
        return np.zeros(len(digests), dtype=bool)
    members = collection_of(context).members([row.tobytes() for row in digests])
    return np.array([member is not None for member in members], dtype=bool)


def run(context: Context, unit: Shard) -> Joined:
    # Tokenising again is quicker than passing the tokens through Redis.
    texts, tokenise = list(map(normalise, context.work.texts(unit.text_keys))), TOKENISERS["auto"]
    near = join_near_copies(tokenise(texts), unit.partitions)
    heads, templates = np.unique(near.heads), unit.groups.copy()
    if unit.has_values[heads].any():
        blanked = tokenise(
            masked(texts[head], find_values(texts[head])) if unit.has_values[head] else texts[head]
            for head in heads
        )
        templates[heads] = unit.groups[heads[join_near_copies(blanked, 0 * heads).heads]]
    return Joined(unit.groups, unit.groups[near.heads], near.scores, templates)


def gather(context: Context) -> None:
    items, copies = items_of(context), context.work.load("copies", _Copies)
    joined = context.output("precluster", Joined)
    row_of = np.argsort(joined.groups)
    leaders = np.unique(joined.followed)
    leaders = leaders[np.argsort(copies.known[leaders], kind="stable")]
    numbers = np.zeros(len(row_of), np.int64)
    numbers[leaders] = np.arange(len(leaders))
    head_of_group, examples = numbers[joined.followed[row_of]], copies.examples[leaders]
    heads = Heads(
        groups=leaders,
        items=examples,
        cluster_ids=np.array([f"c{r.tobytes().hex()}" for r in copies.digests[leaders, :8]], str),
        text_keys=items.text_keys[examples],
        sizes=items.sizes[examples],
        weights=np.bincount(head_of_group, copies.weights).astype(np.int64),
        partitions=copies.partitions[leaders],
        partition_keys=copies.partition_keys[leaders],
        value_sets=copies.value_sets[leaders],
        templates=joined.templates[row_of[leaders]],
        new_count=len(leaders) - copies.known.sum(),
    )
    groups = Groups(copies.of_item, head_of_group, joined.scores[row_of], copies.digests)
    context.work.save({"heads": heads, "groups": groups})
