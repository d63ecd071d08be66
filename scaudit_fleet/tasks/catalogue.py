"""A job's distinct inputs, numbered in an order that the order of its records cannot change."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.clustering.exact import group_equal
from scaudit_fleet.leaks.dossiers import NO_REFERENCE
from scaudit_fleet.leaks.references import Reference
from scaudit_fleet.store.upload import NO_TEXT, REFERENCES
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.text import DIGEST_BYTES


@dataclass(frozen=True)
class Items:
    """Each distinct text, once for each own reference that it comes with."""

    text_keys: Array
    own_references: Array
    sizes: Array
    weights: Array
    """How many records each stands for."""
    of_record: Array


@dataclass(frozen=True)
class References:
    """Those that every response is checked against, and then the records' own."""

    keys: Array
    shared: int
    shared_sizes: Array


def digest_rows(digests: Iterable[bytes]) -> Array:
    return np.frombuffer(b"".join(digests), np.uint8).reshape(-1, DIGEST_BYTES)


def compile_catalogue(context: Context) -> Items:
    shared = {
        key: size
        for page in context.pages(REFERENCES)
        for key, size in zip(page.texts, page.sizes, strict=True)
    }
    keys, sizes, own = [], [], []
    for page in context.pages():
        keys.append(bytes.fromhex("".join(page.texts)))
        sizes += page.sizes
        own += page.references
    ordered = [*sorted(shared), *sorted(set(own) - shared.keys() - {NO_TEXT})]
    number_of = {key: number for number, key in enumerate(ordered)} | {NO_TEXT: NO_REFERENCE}
    references = References(
        digest_rows(map(bytes.fromhex, ordered)),
        len(shared),
        np.array([shared[key] for key in sorted(shared)], np.int64),
    )

    text_keys, numbers = digest_rows(keys), np.array([number_of[key] for key in own], "<i4")
    identities = np.column_stack([text_keys, numbers.view(np.uint8).reshape(-1, 4)])
    distinct = group_equal(identities, np.ones(len(identities)))
    items = Items(
        text_keys[distinct.examples],
        numbers[distinct.examples],
        np.array(sizes, np.int64)[distinct.examples],
        distinct.weights,
        distinct.group_of,
    )
    context.work.save({"items": items, "references": references})
    return items


def items_of(context: Context) -> Items:
    return context.work.load("items", Items)


def references_of(context: Context) -> References:
    return context.shared("references", References)


def read_references(context: Context, numbers: Iterable[int]) -> dict[int, Reference]:
    chosen = sorted(set(numbers) - {NO_REFERENCE})
    texts = context.work.texts(references_of(context).keys[chosen])
    return {number: Reference(text) for number, text in zip(chosen, texts, strict=True)}
