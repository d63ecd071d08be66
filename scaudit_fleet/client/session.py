"""A client's line to one fleet."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from scaudit_fleet.config import Settings
from scaudit_fleet.jobs import JobStatus
from scaudit_fleet.store.connection import RedisAddress
from scaudit_fleet.store.job import CALLBACK
from scaudit_fleet.workers.local import LocalFleet

if TYPE_CHECKING:
    from celery import Celery

_REPLACEMENT_LEASES = 3


class Session:
    def __init__(self, settings: Settings, local: LocalFleet | None) -> None:
        self.settings = settings
        self.address = RedisAddress(local.url if local else settings.required_redis)
        # A private server never comes back, so there is nothing to wait for.
        self.redis = self.address.connect(patient=local is None)
        self._local = local
        self.seconds_to_replace_a_worker = (
            0 if local else _REPLACEMENT_LEASES * settings.lease_seconds
        )
        self._reached = False
        self._publishing = threading.Lock()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            with self.address.explained():
                if not self._reached:
                    # Only a server that has answered before is worth waiting for.
                    with self.address.connect(patient=False) as hasty:
                        self._reached = hasty.ping()
                yield
        except Exception:
            if self._local:
                self._local.check()
            raise

    @cached_property
    def _app(self) -> "Celery":
        from scaudit_fleet.tasks.broker import make_app  # Celery is slow to import.

        return make_app(self.address, self.settings, set_as_current=False)

    def enqueue(self, status: JobStatus) -> None:
        """Send a job's first message. If this fails, the reconciler sends it."""
        from kombu.exceptions import OperationalError

        from scaudit_fleet.tasks.messages import message

        # By URL, since CELERY_BROKER_URL would override the app's setting.
        with (
            self._publishing,
            suppress(OperationalError),
            self._app.connection_for_write(self.address.for_celery) as connection,
        ):
            message(self._app, status, CALLBACK).apply_async(connection=connection)

    def close(self) -> None:
        self.redis.close()
        if self._local:
            self._local.close()
