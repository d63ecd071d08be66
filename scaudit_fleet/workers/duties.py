"""What a worker does besides running tasks: be seen, reconcile, load its model, and tidy up."""

import logging
import os
import socket
import threading
import time
from contextlib import suppress
from functools import cache
from typing import Any

from celery import Celery, signals
from redis import RedisError
from threadpoolctl import threadpool_limits

from scaudit_fleet.config import Settings
from scaudit_fleet.errors import FleetError, UnknownJobError
from scaudit_fleet.pipeline.held_vectors import HeldVectors
from scaudit_fleet.pipeline.stages.load import own_encoder
from scaudit_fleet.pipeline.vectors import shares_vectors
from scaudit_fleet.store import fleet
from scaudit_fleet.store.connection import RedisAddress
from scaudit_fleet.store.job import active_jobs
from scaudit_fleet.tasks.execution import describe
from scaudit_fleet.tasks.reconciler import SWEEP_SECONDS, sweep
from scaudit_fleet.version import __version__
from scaudit_fleet.workers.memory import tune_for_encoding

_MODEL_REPORT_SECONDS = 20

logger = logging.getLogger(__name__)


def assign_duties(
    app: Celery, address: RedisAddress, settings: Settings, held: HeldVectors
) -> None:
    redis, host = address.connect(patient=False), socket.gethostname()
    stopping, watching = threading.Event(), threading.Lock()
    # A child forked while the reconciler sends a message would inherit its locks, held for ever.
    os.register_at_fork(
        before=watching.acquire, after_in_parent=watching.release, after_in_child=watching.release
    )

    @cache  # As they were at the start, whatever is paused since.
    def queues() -> list[str]:
        return sorted(app.amqp.queues.consume_from)

    def keep_watch(consumer: Any) -> None:
        name = consumer.hostname
        worker = fleet.Worker(
            name=name, host=host, pid=os.getpid(), queues=queues(), version=__version__
        )
        while not stopping.is_set():
            try:
                with watching:
                    fleet.announce_worker(redis, worker)
                    if "gpu" in worker.queues:
                        take_work_if_fit(consumer, fleet.with_model(redis, worker))
                    if fleet.take_turn_to_sweep(redis, SWEEP_SECONDS):
                        sweep(app, redis)
            except Exception as error:
                logger.warning("The reconciler will try again after %s", describe(error))
            stopping.wait(SWEEP_SECONDS)
        with suppress(RedisError):
            fleet.withdraw_worker(redis, name)

    def take_work_if_fit(consumer: Any, worker: fleet.Worker) -> None:
        is_taking = "gpu" in app.amqp.queues.consume_from
        if worker.model and is_taking == bool(worker.fault):
            change = consumer.cancel_task_queue if is_taking else consumer.add_task_queue
            consumer.call_soon(change, "gpu")

    def load_model() -> fleet.LoadedModel:
        name = settings.worker_model
        try:
            encoder = own_encoder(settings)
        except FleetError as error:
            logger.error("%s", error)
            return fleet.LoadedModel(name=name, error=str(error))
        return fleet.LoadedModel(
            name=name,
            revision=encoder.files.revision,
            device=encoder.runs_on,
            holds_vectors=not shares_vectors(settings, encoder),
        )

    def report_model() -> None:
        model = load_model()
        while True:
            with suppress(RedisError):
                fleet.announce_model(redis, host, os.getppid(), model)
            time.sleep(_MODEL_REPORT_SECONDS)
            model = load_model() if model.error else model

    def drop_vectors_of_ended_jobs() -> None:
        while not stopping.wait(SWEEP_SECONDS):
            with suppress(RedisError, UnknownJobError):
                if tags := set(held.by_job):
                    for tag in tags - {job.status().tag for job in active_jobs(redis)}:
                        del held.by_job[tag]

    def on_ready(sender: Any, **_: object) -> None:
        threading.Thread(target=keep_watch, args=[sender], daemon=True).start()

    def on_child_start(**_: object) -> None:
        # In a thread, since Celery kills a child that is slow to report.
        if "gpu" in queues():
            tune_for_encoding()
            for duty in (report_model, drop_vectors_of_ended_jobs):
                threading.Thread(target=duty, daemon=True).start()
        else:
            # There is a process for each core, and BLAS threads would spin against each other.
            threadpool_limits(1)

    signals.worker_ready.connect(on_ready, weak=False)
    signals.worker_shutting_down.connect(lambda **_: stopping.set(), weak=False)
    signals.worker_process_init.connect(on_child_start, weak=False)
