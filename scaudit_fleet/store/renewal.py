"""Keeps a lease alive for as long as its holder is."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from redis import RedisError


@contextmanager
def renewing(renew: Callable[[], object], lease_seconds: float) -> Iterator[None]:
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(lease_seconds / 5):
            with suppress(RedisError):
                renew()

    threading.Thread(target=repeat, name="lease", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
