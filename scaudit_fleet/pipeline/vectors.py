"""Token vectors for a unit's texts: from the cache or this process, or else from the encoder."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices
from scaudit_fleet.config import Settings
from scaudit_fleet.errors import ModelError
from scaudit_fleet.jobs import NO_HOLDER
from scaudit_fleet.pipeline.engine import Job
from scaudit_fleet.pipeline.held_vectors import this_holder
from scaudit_fleet.pipeline.stages.load import Model, worker_encoder
from scaudit_fleet.pipeline.storage import Cache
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
class SomeTexts:
    text_keys: Array


def estimated_tokens(sizes: Array) -> Array:
    return np.ceil(sizes / _BYTES_PER_TOKEN) + _SPECIAL_TOKENS


def encoding_units(keys: Array, sizes: Array, model: Model) -> list[SomeTexts]:
    return [SomeTexts(keys[n]) for n in budget_slices(estimated_tokens(sizes), model.unit_tokens)]


def shares_vectors(settings: Settings, encoder: "Encoder") -> bool:
    """Through the cache in Redis. Otherwise each process holds those that it makes."""
    outruns_redis = encoder.tokens_per_second * encoder.width > _MOST_CACHED_BYTES_PER_SECOND
    return not outruns_redis if settings.cache_size is None else settings.cache_size > 0


class VectorSource:
    """One for each unit, since it counts what the unit had to encode."""

    def __init__(self, job: Job, model: Model) -> None:
        self._job, self.tokens_encoded, self.cache_hits = job, 0, 0
        self.encoder = worker_encoder(job.settings, model.name, job.spec.layer, job.spec.window)
        if self.encoder.signature != model.signature:
            raise ModelError(
                f"The gpu workers hold different models: {model.signature} and "
                f"{self.encoder.signature}. Give them all the same copy."
            )
        self.holder = NO_HOLDER if shares_vectors(job.settings, self.encoder) else this_holder()

    def of_keys(self, keys: Array) -> "TokenVectors":
        return self.of_texts(self._job.texts(keys))

    def of_texts(self, originals: Iterable[str]) -> "TokenVectors":
        """Fresh vectors are rounded as stored ones are, so the cache changes no score."""
        from scaudit_fleet.metrics.encoder import TokenVectors

        texts, encoder = list(map(normalise, originals)), self.encoder
        job = self._job
        cache = self.cache() or job.memo.vectors.of(job.status.tag, job.settings.held_size)
        cached = cache.get(texts)
        known = dict(zip(texts, cached, strict=True))
        missing = [text for text, entry in known.items() if entry is None]
        cache.put(missing, fresh := encoder.encode_texts(missing, rounded=True).packed())
        known.update(zip(missing, fresh, strict=True))
        self.tokens_encoded += sum(map(len, fresh)) // (encoder.width + 1)
        self.cache_hits += (hits := len(texts) - cached.count(None))
        job.store.count("cache:hit", hits)
        job.store.count("cache:miss", len(missing))
        entries = [known[text] or b"" for text in texts]
        return TokenVectors.unpacked(entries, encoder.width, encoder.device)

    def cache(self, shelf: str = "") -> Cache | None:
        """Token vectors are on the shelf with no name. All shelves share one budget."""
        size, encoder = self._job.settings.cache_size, self.encoder
        if self.holder != NO_HOLDER:
            return None
        return self._job.store.cache(
            f"{encoder.signature}|{encoder.runs_on}|{__version__}{shelf}",
            size=size or _USUAL_CACHE_BYTES,
            seconds=self._job.settings.cache_seconds,
        )
