"""Token vectors for a unit's texts: from the cache, or else from the encoder."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.store.fleet import count
from scaudit_fleet.store.vectors import VectorCache
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.text import normalise

if TYPE_CHECKING:
    from scaudit_fleet.metrics.encoder import Encoder, TokenVectors


# Near enough for English and for Japanese in UTF-8.
_BYTES_PER_TOKEN = 4.5
_SPECIAL_TOKENS = 2


@dataclass(frozen=True)
class Texts:
    keys: Array


@dataclass(frozen=True)
class Embedded:
    pooled: Array
    lengths: Array
    tokens_encoded: Array


@dataclass(frozen=True)
class Fetched:
    vectors: "TokenVectors"
    entries: list[bytes]
    """Their stored form."""
    encoded: Array
    """Which texts the cache did not have."""

    @property
    def tokens_encoded(self) -> Array:
        counts: Array = self.vectors.lengths * self.encoded
        return counts


def estimated_tokens(sizes: Array) -> Array:
    return np.ceil(sizes / _BYTES_PER_TOKEN) + _SPECIAL_TOKENS


def fetch_vectors(context: Context, encoder: "Encoder", keys: Array) -> Fetched:
    """Fresh vectors pass through their stored form too, so a warm cache changes no score."""
    from scaudit_fleet.metrics.encoder import TokenVectors

    texts = [normalise(text) for text in context.work.texts(keys)]
    cache = VectorCache(
        context.job.redis,
        f"{encoder.signature}|{encoder.runs_on}",
        size=context.settings.cache_size,
        seconds=context.settings.cache_seconds,
    )
    cached = cache.get(texts)
    missing = [text for text, entry in zip(texts, cached, strict=True) if entry is None]
    fresh = encoder.encode(encoder.tokenise(missing)).packed()
    cache.put(missing, fresh)
    count(context.job.redis, "cache:hit", len(texts) - len(missing))
    count(context.job.redis, "cache:miss", len(missing))

    unused = iter(fresh)
    entries = [next(unused) if entry is None else entry for entry in cached]
    vectors = TokenVectors.unpacked(entries, encoder.width, encoder.device)
    return Fetched(vectors, entries, np.array([entry is None for entry in cached], dtype=bool))
