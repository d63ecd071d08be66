"""Numbers a job's distinct inputs, in an order that the order of its records cannot change."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.clustering.exact import group_equal
from scaudit_fleet.leaks.dossiers import NO_REFERENCE, Lookout
from scaudit_fleet.leaks.index import ReferenceIndex
from scaudit_fleet.leaks.references import Reference
from scaudit_fleet.pipeline.engine import Job, Output
from scaudit_fleet.pipeline.tables import ByRecord, ByReference, ByText, digest_rows
from scaudit_fleet.pipeline.upload import NO_TEXT, REFERENCES

NOTHING_SUPPLIED = -1


@dataclass(frozen=True)
class References:
    keys: ByReference
    shared: int
    """So many come first, and every response is checked against them. The rest are records' own."""

    def numbers_by_key(self) -> dict[str, int]:
        return {key.tobytes().hex(): number for number, key in enumerate(self.keys)}

    def read(self, job: Job, numbers: Iterable[int]) -> dict[int, Reference]:
        chosen = sorted(set(numbers) - {NO_REFERENCE})
        return dict(zip(chosen, map(Reference, job.texts(self.keys[chosen])), strict=True))

    def lookout(self, job: Job, own: Iterable[int]) -> Lookout:
        """A process indexes the shared ones once, for all the jobs that have the same."""
        shared = self.keys[: self.shared].tobytes()
        index = job.memo.keep(
            ReferenceIndex,
            shared,
            lambda: (
                ReferenceIndex([*self.read(job, range(self.shared)).values()]) if shared else None
            ),
        )
        return Lookout(index, self.read(job, (number for number in own if number >= self.shared)))


@dataclass(frozen=True)
class Echoing:
    """The prompts that hold some of a reference, which their responses may be repeating."""

    prompt_keys: Array


@dataclass(frozen=True)
class Texts:
    keys: ByText
    own_references: ByText
    prompt_keys: ByText
    """Zeros unless the prompt is echoing."""
    sizes: ByText
    weights: ByText
    """How many records each stands for."""
    scan_rows: ByText
    """Its row in the output of `scan`."""
    supplied_rows: ByText
    """Its row in the output of `supplied`, or NOTHING_SUPPLIED."""
    text_of_record: ByRecord

    def taken(self, rows: Array, text_of_record: ByRecord) -> "Texts":
        columns = {
            name: each[rows] for name, each in vars(self).items() if name != "text_of_record"
        }
        weights = np.bincount(text_of_record, minlength=len(rows))
        return Texts(**columns | {"weights": weights}, text_of_record=text_of_record)


def number_references(job: Job) -> References:
    shared = {key for page in job.pages(REFERENCES) for key in page.texts}
    own = {key for page in job.pages() for key in page.references} - shared - {NO_TEXT}
    return References(digest_rows(map(bytes.fromhex, sorted(shared) + sorted(own))), len(shared))


def number_texts(
    job: Job, references: Output[References], echoing: Output[Echoing] | None = None
) -> Texts:
    number_of = references.shared.numbers_by_key()
    wanted = (
        {key.tobytes().hex() for key in echoing.whole.prompt_keys}
        if echoing and echoing.ran
        else set()
    )
    digests, sizes, own, prompts = [], [], list[int](), dict[int, str]()
    for page in job.pages():
        prompts |= {row: key for row, key in enumerate(page.prompts, len(own)) if key in wanted}
        digests.append(bytes.fromhex("".join(page.texts)))
        sizes += page.sizes
        own += [number_of.get(key, NO_REFERENCE) for key in page.references]
    keys, numbers = digest_rows(digests), np.array(own, "<i4")
    prompt_keys = np.zeros_like(keys)
    prompt_keys[list(prompts)] = digest_rows(map(bytes.fromhex, prompts.values()))
    identities = [keys, numbers.view(np.uint8).reshape(-1, 4), *[prompt_keys] * bool(prompts)]
    distinct = group_equal(np.column_stack(identities), np.ones(len(keys)))
    return Texts(
        keys[distinct.examples],
        numbers[distinct.examples],
        prompt_keys[distinct.examples],
        np.array(sizes, np.int64)[distinct.examples],
        distinct.weights,
        np.arange(len(distinct.examples)),
        np.full(len(distinct.examples), NOTHING_SUPPLIED),
        distinct.group_of,
    )
