"""What is left to compare once exact copies and near-copies are set aside."""

import hmac
from dataclasses import dataclass

import numpy as np

from scaudit_fleet.pipeline.engine import Job, Output
from scaudit_fleet.pipeline.stages.catalogue import Texts
from scaudit_fleet.pipeline.stages.precluster import Copies, NearCopies
from scaudit_fleet.pipeline.tables import ByGroup, ByHead
from scaudit_fleet.pipeline.upload import finding_key_of


@dataclass(frozen=True)
class Candidates:
    """All that embedding, shortlisting and scoring need to know of the heads."""

    text_keys: ByHead
    sizes: ByHead
    weights: ByHead
    partitions: ByHead
    texts: ByHead
    """The number of the text that stands for each."""
    new_count: int
    """So many come first. The rest have their cluster already."""


@dataclass(frozen=True)
class Heads(Candidates):
    groups: ByHead
    cluster_ids: ByHead
    """What a cluster is called if this head represents it."""
    partition_keys: ByHead
    templates: ByHead
    head_of_group: ByGroup
    bleu: ByGroup
    """Against its head."""


def choose_heads(
    job: Job, texts: Output[Texts], grouped: Output[Copies], near_copies: Output[NearCopies]
) -> Heads:
    copies, near = grouped.whole, near_copies.whole
    row_of, groups = np.argsort(near.groups), np.unique(near.followed)
    groups = groups[np.argsort(copies.known[groups], kind="stable")]
    numbers = np.zeros(len(row_of), np.int64)
    numbers[groups] = np.arange(len(groups))
    head_of_group, examples = numbers[near.followed[row_of]], copies.example_texts[groups]
    return Heads(
        text_keys=texts.whole.keys[examples],
        sizes=texts.whole.sizes[examples],
        weights=np.bincount(head_of_group, copies.weights).astype(np.int64),
        partitions=copies.partitions[groups],
        texts=examples,
        new_count=len(groups) - copies.known.sum(),
        groups=groups,
        cluster_ids=_cluster_ids(job, copies, groups),
        partition_keys=copies.partition_keys[groups],
        templates=near.templates[row_of[groups]],
        head_of_group=head_of_group,
        bleu=near.bleu[row_of],
    )


def _cluster_ids(job: Job, copies: Copies, groups: ByHead) -> ByHead:
    """A plain hash of a text with a secret in it would let a result's reader test guesses."""
    key = finding_key_of(job.store, job.status.upload)
    hashes = (
        hmac.digest(key, row.tobytes(), "sha256") if holds_a_secret else row.tobytes()
        for row, holds_a_secret in zip(
            copies.digests[groups], copies.partition_keys[groups], strict=True
        )
    )
    return np.array([f"c{each[:8].hex()}" for each in hashes], str)


def every_record(job: Job, texts: Output[Texts]) -> Candidates:
    rows = texts.whole.text_of_record
    ones = np.ones(len(rows), np.int64)
    return Candidates(
        texts.whole.keys[rows], texts.whole.sizes[rows], ones, 0 * ones, rows, len(rows)
    )
