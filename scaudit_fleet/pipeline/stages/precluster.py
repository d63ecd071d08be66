"""Groups exact copies, and then joins the groups that are near-copies by BLEU."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.clustering.exact import group_equal
from scaudit_fleet.clustering.near_copies import join_near_copies
from scaudit_fleet.clustering.shards import shards
from scaudit_fleet.clustering.wording import gist_of, wording_of
from scaudit_fleet.leaks.values import find_values, masked
from scaudit_fleet.metrics.tokenisers import TOKENISERS
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.stages.catalogue import Texts
from scaudit_fleet.pipeline.stages.judge import Judged
from scaudit_fleet.pipeline.stages.prepare import Prepared
from scaudit_fleet.pipeline.stages.supplied import Sighted
from scaudit_fleet.pipeline.tables import ByGroup, ByText, digest_rows
from scaudit_fleet.stamps import without_stamps
from scaudit_fleet.text import digest, normalise

EMPTY, FILTERED = -1, -2


@dataclass(frozen=True)
class Copies:
    """The groups, in priority order."""

    group_of_text: ByText
    """EMPTY or FILTERED for a text that is in none."""
    example_texts: ByGroup
    digests: ByGroup
    """Of each one's text and verdict."""
    weights: ByGroup
    partitions: ByGroup
    """Groups that differ in their verdict or their secret-like values never share a cluster."""
    partition_keys: ByGroup
    """The same as hashes, which mean the same in every job."""
    value_sets: ByGroup
    known: ByGroup
    """Whether it has its cluster already."""


@dataclass(frozen=True)
class Shard:
    groups: ByGroup
    text_keys: ByGroup
    partitions: ByGroup
    has_values: ByGroup


@dataclass(frozen=True)
class NearCopies:
    groups: ByGroup
    followed: ByGroup
    """The group at the head of each."""
    bleu: ByGroup
    templates: ByGroup
    """Equal for heads that are near-copies but for their values."""


def group_copies(
    job: Job, sighted: Sighted, prepared: Output[Prepared], judged: Output[Judged]
) -> Copies:
    texts, features = sighted.texts, prepared.whole
    findings = np.zeros_like(features.digests)
    for text, sightings in sighted.by_text().items():
        exposed = sorted(f"{each.type} {each.value}" for each in sightings)
        findings[text] = digest_rows([digest("\n".join(exposed))])
    if judged.ran:
        findings ^= judged.whole.finding_digests
    digests, kept = features.digests ^ findings, np.flatnonzero(features.clustered)
    exact = group_equal(digests[kept], texts.whole.weights[kept])
    group_of_text = np.where(features.filtered, FILTERED, EMPTY)
    group_of_text[kept] = exact.group_of
    examples = kept[exact.examples]
    partition_keys = findings.view("<u8")[examples, 0] ^ features.value_sets[examples]
    return Copies(
        group_of_text=group_of_text,
        example_texts=examples,
        digests=digests[examples],
        weights=exact.weights,
        partitions=np.unique(partition_keys, return_inverse=True)[1],
        partition_keys=partition_keys,
        value_sets=features.value_sets[examples],
        known=np.zeros(len(examples), dtype=bool),
    )


@dataclass(frozen=True)
class Precluster(Stage[Shard, NearCopies], name="precluster", queue="cpu"):
    texts: Output[Texts]
    prepared: Output[Prepared]
    copies: Output[Copies]

    def plan(self, job: Job) -> list[Shard]:
        copies, prepared = self.copies.whole, self.prepared.whole
        examples = copies.example_texts
        keys = self.texts.whole.keys[examples]
        parts = shards(prepared.least_hashes[examples], prepared.token_counts[examples])
        return [
            Shard(part, keys[part], copies.partitions[part], copies.value_sets[part] != 0)
            for part in parts or [np.arange(0)]
        ]

    def run(self, job: Job, unit: Shard) -> NearCopies:
        # Tokenising again is quicker than passing the tokens through Redis.
        texts, tokenise = list(map(normalise, job.texts(unit.text_keys))), TOKENISERS["auto"]
        # BLEU cannot tell a synonym from an opposite, so any change of substance is the model's.
        gists = np.array([gist_of(wording_of(text)) for text in texts], np.uint64)
        partitions = np.unique(gists ^ unit.partitions.astype(np.uint64), return_inverse=True)[1]
        near = join_near_copies(tokenise(texts), partitions)
        heads, templates = np.unique(near.heads), unit.groups.copy()
        if unit.has_values[heads].any():
            blanked = tokenise(
                masked(texts[n], find_values(without_stamps(texts[n])))
                if unit.has_values[n]
                else texts[n]
                for n in heads
            )
            templates[heads] = unit.groups[heads[join_near_copies(blanked, 0 * heads).heads]]
        return NearCopies(unit.groups, unit.groups[near.heads], near.scores, templates)
