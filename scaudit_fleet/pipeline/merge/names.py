"""What the result calls records and references."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from scaudit_fleet.own_references import OWN_SECRET
from scaudit_fleet.pipeline.engine import Job
from scaudit_fleet.pipeline.stages.catalogue import References, Texts
from scaudit_fleet.pipeline.upload import REFERENCES
from scaudit_fleet.records import unique_names

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class ReferenceNames:
    by_number: list[str]
    listed: list[tuple[str, int, int]]
    """Each name, its reference's number, and the responses checked. Two may name one text."""


def least_ids(keys: Iterable[K], ids: Iterable[str]) -> dict[K, str]:
    """The least id stands for all that share its key, whatever the order of the input."""
    least: dict[K, str] = {}
    for key, record_id in zip(keys, ids, strict=True):
        least[key] = min(record_id, least.get(key, record_id))
    return least


def reference_names(
    job: Job, texts: Texts, references: References, ids: list[str]
) -> ReferenceNames:
    pages = list(job.pages(REFERENCES))
    keys = [key.tobytes().hex() for key in references.keys]
    given: dict[str, str] = {}
    neutral: dict[str, str] = {}
    for page in job.pages() if len(keys) > references.shared else ():
        given |= {key: min(name, given.get(key, name)) for key, name in page.given_names.items()}
        neutral |= page.neutral_names
    of_record = texts.own_references[texts.text_of_record]
    # Equal names are numbered by their holders' ids, which say nothing about a secret.
    own = sorted(
        range(references.shared, len(keys)), key=least_ids(of_record.tolist(), ids).__getitem__
    )
    shared_keys = [key for page in pages for key in page.texts]
    names = unique_names(
        [name for page in pages for name in page.ids]
        + [given.get(keys[n]) or neutral.get(keys[n], OWN_SECRET) for n in own]
    )
    name_of = least_ids([*shared_keys, *(keys[n] for n in own)], names)
    holders = np.bincount(of_record[of_record >= 0], minlength=len(keys))
    checked = [len(ids)] * len(shared_keys) + holders[own].tolist()
    number_of = references.numbers_by_key()
    numbers = [*map(number_of.__getitem__, shared_keys), *own]
    return ReferenceNames(
        [name_of[key] for key in keys], list(zip(names, numbers, checked, strict=True))
    )
