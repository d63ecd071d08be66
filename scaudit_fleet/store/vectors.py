"""The token-vector cache. Losing an entry costs time and changes no result."""

from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files

from redis import OutOfMemoryError

from scaudit_fleet.arrays import budget_slices
from scaudit_fleet.paging import pages_of
from scaudit_fleet.store import keys
from scaudit_fleet.store.connection import Redis
from scaudit_fleet.text import digest

_SCRIPT = (files(__package__) / "vectors.lua").read_bytes()
# Roughly what Redis spends on an entry's key and its accounts.
_ENTRY_OVERHEAD = 500
_WRITE_BYTES = 8 << 20
# Sending an entry copies it several times, and holds the server up.
_LARGEST_ENTRY = 128 << 20
_READ_ENTRIES = 256


class VectorCache:
    def __init__(self, redis: Redis, signature: str, *, size: int, seconds: int) -> None:
        self._redis = redis
        self._encoder = digest(signature).hex()[:16]
        self._size = size
        self._seconds = seconds
        self._account = redis.register_script(_SCRIPT)

    def _keys(self, texts: Sequence[str]) -> list[str]:
        return [keys.vectors(self._encoder, digest(text).hex()) for text in texts]

    def get(self, texts: Sequence[str]) -> list[bytes | None]:
        pages = pages_of(self._keys(texts), _READ_ENTRIES)
        return [entry for names in pages for entry in self._redis.mget(names)]

    def put(self, texts: Sequence[str], entries: Sequence[bytes]) -> None:
        kept = {t: e for t, e in zip(texts, entries, strict=True) if len(e) <= _LARGEST_ENTRY}
        if not kept:
            return
        texts, entries = list(kept), list(kept.values())
        # Jobs need room too, so a server with a limit gives the cache half of it at most.
        limit = self._redis.info("memory").get("maxmemory")
        budget = min(self._size, limit // 2) if limit else self._size
        names = self._keys(texts)
        sizes = [len(entry) + _ENTRY_OVERHEAD for entry in entries]
        for part in budget_slices(sizes, min(_WRITE_BYTES, budget)):
            with suppress(OutOfMemoryError), self._redis.pipeline() as transaction:
                for name, entry in zip(names[part], entries[part], strict=True):
                    transaction.set(name, entry, ex=self._seconds)
                self._account(
                    [keys.VECTOR_AGES, keys.VECTOR_SIZES, *names[part]],
                    [budget, self._seconds, *sizes[part]],
                    transaction,
                )
                transaction.execute()
