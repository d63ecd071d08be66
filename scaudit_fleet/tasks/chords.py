"""Celery's result backends, except that a chord which cannot be counted does not end the worker.

The job's record is the truth, so the reconciler sends the callback that such a chord owes.
"""

from contextlib import suppress
from typing import Any

from celery.backends import redis as backends
from redis import RedisError


class _Forgiving:
    def on_chord_part_return(self, *arguments: Any, **options: Any) -> None:
        with suppress(RedisError):
            super().on_chord_part_return(*arguments, **options)  # type: ignore[misc]


class RedisBackend(_Forgiving, backends.RedisBackend):  # type: ignore[misc]
    pass


class SentinelBackend(_Forgiving, backends.SentinelBackend):  # type: ignore[misc]
    pass
