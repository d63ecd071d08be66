"""Token vectors for a unit's texts: from the cache, or else from the encoder."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.store.fleet import count
from scaudit_fleet.store.vectors import VectorCache
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.keeping import kept
from scaudit_fleet.text import normalise
from scaudit_fleet.version import __version__

if TYPE_CHECKING:
    from scaudit_fleet.metrics.encoder import Encoder, TokenVectors


# Near enough for English and for Japanese in UTF-8.
_BYTES_PER_TOKEN = 4.5
_SPECIAL_TOKENS = 2
_USUAL_CACHE_BYTES = 2 << 30
# An encoder that is rated to make vectors faster than this outruns Redis, and would swamp it.
_MOST_CACHED_BYTES_PER_SECOND = 64e6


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
    encoded: Array
    """Which texts the cache did not have."""

    @property
    def tokens_encoded(self) -> Array:
        counts: Array = self.vectors.lengths * self.encoded
        return counts


def estimated_tokens(sizes: Array) -> Array:
    return np.ceil(sizes / _BYTES_PER_TOKEN) + _SPECIAL_TOKENS


def pooled_vectors(context: Context, stage: str) -> Array:
    """Those of all the stage's units, in half precision."""
    return kept(
        "pooled", (context.status.tag, stage), lambda: context.output(stage, Embedded).pooled
    )


def fetch_vectors(context: Context, encoder: "Encoder", keys: Array) -> Fetched:
    return vectors_of(context, encoder, context.work.texts(keys))


def vectors_of(context: Context, encoder: "Encoder", originals: list[str]) -> Fetched:
    """Fresh vectors are rounded as stored ones are, so the cache changes no score."""
    texts = list(map(normalise, originals))
    if (cache := cache_of(context, encoder)) is not None:
        fetched = _through_cache(cache, encoder, texts)
    else:
        fetched = Fetched(encoder.encode_texts(texts).rounded(), np.ones(len(texts), dtype=bool))
    count(context.job.redis, "cache:hit", int((~fetched.encoded).sum()))
    count(context.job.redis, "cache:miss", int(fetched.encoded.sum()))
    return fetched


def cache_of(context: Context, encoder: "Encoder", shelf: str = "") -> VectorCache | None:
    """Token vectors are on the shelf with no name. All shelves share one budget."""
    size, seconds = context.settings.cache_size, context.settings.cache_seconds
    outruns_redis = encoder.tokens_per_second * encoder.width > _MOST_CACHED_BYTES_PER_SECOND
    if size == 0 or (size is None and outruns_redis):
        return None
    signature = f"{encoder.signature}|{encoder.runs_on}|{__version__}{shelf}"
    return VectorCache(
        context.job.redis, signature, size=size or _USUAL_CACHE_BYTES, seconds=seconds
    )


def _through_cache(cache: VectorCache, encoder: "Encoder", texts: list[str]) -> Fetched:
    from scaudit_fleet.metrics.encoder import TokenVectors

    cached = cache.get(texts)
    missing = [text for text, entry in zip(texts, cached, strict=True) if entry is None]
    fresh = encoder.encode_texts(missing).packed() if missing else []
    cache.put(missing, fresh)
    unused = iter(fresh)
    entries = [next(unused) if entry is None else entry for entry in cached]
    vectors = TokenVectors.unpacked(entries, encoder.width, encoder.device)
    return Fetched(vectors, np.array([entry is None for entry in cached], dtype=bool))
