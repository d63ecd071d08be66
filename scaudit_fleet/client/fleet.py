"""The entry point for a pipeline."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields
from typing import Any, Self
from uuid import uuid4

from redis import RedisError

from scaudit_fleet.client.intake import checked_references, checked_responses
from scaudit_fleet.client.job import Job
from scaudit_fleet.client.session import Session
from scaudit_fleet.config import load_settings
from scaudit_fleet.jobs import JobSpec, State
from scaudit_fleet.profiles import threshold_for
from scaudit_fleet.store.job import StoredJob
from scaudit_fleet.store.upload import REFERENCES, RESPONSES, upload_records
from scaudit_fleet.workers.local import LocalFleet


class Fleet:
    """A fleet of workers, reached through its Redis. Keywords are settings, such as `model`."""

    def __init__(self, redis: str | None = None, **settings: Any) -> None:
        self._session = Session(load_settings(redis=redis, **settings), None)

    @classmethod
    def local(cls, **settings: Any) -> Self:
        """Start a private Redis and workers, which `close` removes."""
        fleet, chosen = cls.__new__(cls), load_settings(**settings)
        fleet._session = Session(chosen, LocalFleet(chosen))
        return fleet

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._session.close()

    def submit(
        self, responses: Iterable[object], references: Iterable[object] | None = None
    ) -> Job:
        """Upload the records and enqueue their job. On any error nothing is enqueued."""
        session, settings = self._session, self._session.settings
        if settings.model:
            threshold_for(settings.model, settings.layer, settings.threshold)
        spec = JobSpec(**settings.model_dump(include={field.name for field in fields(JobSpec)}))
        secrets = checked_references(references or ())
        records = checked_responses(responses, need_references=bool(spec.min_bleu and not secrets))
        with session.explained():
            session.address.check_server()
            stored = StoredJob(session.redis, uuid4().hex[:16])
            stored.create(spec)
            try:
                upload_records(stored, REFERENCES, secrets)
                stored.start(upload_records(stored, RESPONSES, records, settings.count_by))
                session.enqueue(stored.status())
            except BaseException:
                with suppress(RedisError):
                    stored.finish(State.CANCELLED, "The upload did not finish.")
                raise
        return Job(session, stored.id)

    def job(self, job_id: str) -> Job:
        """Attach to a job that any process submitted."""
        job = Job(self._session, job_id)
        job.status()
        return job
