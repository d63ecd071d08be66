"""prepare (cpu): normalise, hash and tokenise each distinct text."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices
from scaudit_fleet.clustering.exact import group_equal
from scaudit_fleet.metrics.ngrams import TokenRows
from scaudit_fleet.metrics.tokenisers import TOKENISERS
from scaudit_fleet.store.upload import record_pages
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.text import DIGEST_BYTES, digest, normalise

_UNIT_BYTES = 4_000_000
# What a text costs however short it is, in bytes' worth of time.
_TEXT_COST = 100


@dataclass(frozen=True)
class Items:
    """The distinct inputs of a job, in an order that does not depend on the records' order."""

    text_keys: Array
    sizes: Array
    weights: Array
    """How many records each stands for."""
    of_record: Array


@dataclass(frozen=True)
class Texts:
    keys: Array


@dataclass(frozen=True)
class Prepared:
    digests: Array
    """Of the normalised texts."""
    token_hashes: Array
    token_counts: Array


def plan(context: Context) -> list[Texts]:
    keys, sizes = [], []
    for page in record_pages(context.job):
        keys.append(bytes.fromhex("".join(page.texts)))
        sizes.extend(page.sizes)
    text_keys = digest_rows(keys)
    distinct = group_equal(text_keys, np.ones(len(text_keys)))
    items = Items(
        text_keys[distinct.examples],
        np.array(sizes, np.int64)[distinct.examples],
        distinct.weights,
        distinct.group_of,
    )
    context.work.save({"items": items})
    parts = list(budget_slices(items.sizes + _TEXT_COST, _UNIT_BYTES)) or [slice(0)]
    return [Texts(items.text_keys[part]) for part in parts]


def run(context: Context, unit: Texts) -> Prepared:
    texts = [normalise(text) for text in context.work.texts(unit.keys)]
    tokens = TokenRows.from_texts(texts, TOKENISERS["auto"])
    return Prepared(digest_rows(map(digest, texts)), tokens.hashes, tokens.lengths)


def items_of(context: Context) -> Items:
    return context.work.load("items", Items)


def digest_rows(digests: Iterable[bytes]) -> Array:
    return np.frombuffer(b"".join(digests), np.uint8).reshape(-1, DIGEST_BYTES)
