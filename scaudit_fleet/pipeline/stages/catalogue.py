"""Numbers a job's distinct inputs, in an order that the order of its records cannot change."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from scaudit_fleet.clustering.exact import group_equal
from scaudit_fleet.leaks.dossiers import NO_REFERENCE
from scaudit_fleet.leaks.references import Reference
from scaudit_fleet.pipeline.engine import Job, Output
from scaudit_fleet.pipeline.tables import ByRecord, ByReference, ByText, digest_rows
from scaudit_fleet.pipeline.upload import NO_TEXT, REFERENCES


@dataclass(frozen=True)
class References:
    keys: ByReference
    shared: int
    """So many come first, and every response is checked against them. The rest are records' own."""

    def read(self, job: Job, numbers: Iterable[int]) -> dict[int, Reference]:
        chosen = sorted(set(numbers) - {NO_REFERENCE})
        return dict(zip(chosen, map(Reference, job.texts(self.keys[chosen])), strict=True))


@dataclass(frozen=True)
class Texts:
    keys: ByText
    own_references: ByText
    sizes: ByText
    weights: ByText
    """How many records each stands for."""
    text_of_record: ByRecord


def number_references(job: Job) -> References:
    shared = {key for page in job.pages(REFERENCES) for key in page.texts}
    own = {key for page in job.pages() for key in page.references} - shared - {NO_TEXT}
    return References(digest_rows(map(bytes.fromhex, sorted(shared) + sorted(own))), len(shared))


def number_texts(job: Job, references: Output[References]) -> Texts:
    number_of = {key.tobytes().hex(): number for number, key in enumerate(references.shared.keys)}
    digests, sizes, own = [], [], []
    for page in job.pages():
        digests.append(bytes.fromhex("".join(page.texts)))
        sizes += page.sizes
        own += [number_of.get(key, NO_REFERENCE) for key in page.references]
    keys, numbers = digest_rows(digests), np.array(own, "<i4")
    identities = np.column_stack([keys, numbers.view(np.uint8).reshape(-1, 4)])
    distinct = group_equal(identities, np.ones(len(identities)))
    return Texts(
        keys[distinct.examples],
        numbers[distinct.examples],
        np.array(sizes, np.int64)[distinct.examples],
        distinct.weights,
        distinct.group_of,
    )
