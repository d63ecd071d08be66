"""What a worker does besides running tasks: be seen, reconcile, and load its model early."""

import logging
import threading
from typing import Any

from celery import Celery, signals

from scaudit_fleet.config import Settings
from scaudit_fleet.errors import FleetError
from scaudit_fleet.store.connection import RedisAddress
from scaudit_fleet.store.fleet import announce_worker, take_turn_to_sweep, withdraw_worker
from scaudit_fleet.tasks.execution import describe
from scaudit_fleet.tasks.reconciler import SWEEP_SECONDS, sweep
from scaudit_fleet.tasks.stages.load import worker_encoder

logger = logging.getLogger(__name__)


def assign_duties(app: Celery, address: RedisAddress, settings: Settings) -> None:
    redis = address.connect(patient=False)
    stopping = threading.Event()

    def queues() -> list[str]:
        return sorted(app.amqp.queues.consume_from)

    def keep_watch(name: str) -> None:
        while not stopping.is_set():
            try:
                announce_worker(redis, name, queues())
                if take_turn_to_sweep(redis, SWEEP_SECONDS):
                    sweep(app, redis)
            except Exception as error:
                logger.warning("The reconciler will try again after %s", describe(error))
            stopping.wait(SWEEP_SECONDS)
        withdraw_worker(redis, name)

    def load_model() -> None:
        try:
            worker_encoder(settings, settings.worker_model, settings.layer, settings.window)
        except FleetError as error:
            logger.error("%s", error)

    def on_ready(sender: Any, **_: object) -> None:
        threading.Thread(target=keep_watch, args=[sender.hostname], daemon=True).start()

    def on_child_start(**_: object) -> None:
        # In a thread, since Celery kills a child that is slow to report.
        if "gpu" in queues():
            threading.Thread(target=load_model, daemon=True).start()

    signals.worker_ready.connect(on_ready, weak=False)
    signals.worker_shutting_down.connect(lambda **_: stopping.set(), weak=False)
    signals.worker_process_init.connect(on_child_start, weak=False)
