"""Celery's settings, the same for every worker and client."""

import sys
from typing import Any

from celery import Celery

from scaudit_fleet.config import Settings
from scaudit_fleet.jobs import QUEUES
from scaudit_fleet.store.connection import CONNECT_SECONDS, SOCKET_SECONDS, RedisAddress
from scaudit_fleet.store.queues import PRIORITY_SEPARATOR, PRIORITY_STEPS


def make_app(address: RedisAddress, settings: Settings, **options: Any) -> Celery:
    app = Celery("scaudit_fleet", **options)
    app.loader.override_backends = {
        "redis": "scaudit_fleet.tasks.chords:RedisBackend",
        "rediss": "scaudit_fleet.tasks.chords:RedisBackend",
        "sentinel": "scaudit_fleet.tasks.chords:SentinelBackend",
    }
    particulars = address.celery_options
    app.conf.update(
        broker_url=address.for_celery,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        # A full server refuses the note that a message was taken, which would end the worker.
        broker_channel_error_retry=True,
        broker_transport_options={
            "priority_steps": list(PRIORITY_STEPS),
            "sep": PRIORITY_SEPARATOR,
            "socket_timeout": SOCKET_SECONDS,
            "socket_connect_timeout": CONNECT_SECONDS,
            "socket_keepalive": True,
            # Leases and the reconciler do the recovering. This only clears up after them.
            "visibility_timeout": settings.visibility_seconds,
            **particulars,
        },
        result_backend=address.for_celery,
        result_backend_transport_options=particulars,
        result_expires=settings.stall_seconds,
        accept_content=["json"],
        task_queues={queue: {} for queue in QUEUES},
        task_default_queue="cpu",
        task_ignore_result=True,
        task_acks_late=True,
        task_reject_on_worker_lost=True,
        task_time_limit=settings.unit_limit_seconds,
        # A worker holds only what it is running, so one that is added gets work at once.
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_send_task_events=True,
        worker_proc_alive_timeout=60,
        # The parent never imports torch, so a fork is safe wherever the system's libraries are.
        worker_pool_start_method="fork" if sys.platform == "linux" else "spawn",
    )
    return app
