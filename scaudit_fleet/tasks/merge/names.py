"""What the result calls records and references."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import TypeVar

from scaudit_fleet.results import OWN_REFERENCE_PREFIX
from scaudit_fleet.store.upload import REFERENCES
from scaudit_fleet.tasks.catalogue import Items, references_of
from scaudit_fleet.tasks.context import Context

K = TypeVar("K", bound=Hashable)


def unique_ids(given: Iterable[str]) -> list[str]:
    """The second record with an id becomes `id#2`, so that a link names exactly one record."""
    ids = list(given)
    taken, uses = set(ids), Counter[str]()
    if len(taken) == len(ids):
        return ids
    for position, record_id in enumerate(ids):
        uses[record_id] += 1
        if uses[record_id] > 1:
            while f"{record_id}#{uses[record_id]}" in taken:
                uses[record_id] += 1
            ids[position] = f"{record_id}#{uses[record_id]}"
    return ids


def least_ids(keys: Iterable[K], ids: Iterable[str]) -> dict[K, str]:
    """The least id speaks for all that share its key, whatever the order of the input."""
    least: dict[K, str] = {}
    for key, record_id in zip(keys, ids, strict=True):
        least[key] = min(record_id, least.get(key, record_id))
    return least


def reference_names(context: Context, items: Items, ids: list[str]) -> list[str]:
    """By number. A record's own reference is named after it, since a hash could be guessed."""
    references, pages = references_of(context), list(context.pages(REFERENCES))
    shared = least_ids(
        (key for page in pages for key in page.texts),
        unique_ids(each for page in pages for each in page.ids),
    )
    holders = least_ids(items.own_references[items.of_record].tolist(), ids)
    own = range(references.shared, len(references.keys))
    return [
        *map(shared.__getitem__, sorted(shared)),
        *(OWN_REFERENCE_PREFIX + holders[n] for n in own),
    ]
