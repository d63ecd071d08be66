"""The entry point for a pipeline."""

from collections.abc import Iterable, Sequence
from typing import Any, Self, get_args

from scaudit_fleet.client.collection import Collection
from scaudit_fleet.client.job import Job, ScoreJob
from scaudit_fleet.client.session import Session
from scaudit_fleet.client.submission import submit
from scaudit_fleet.config import load_settings
from scaudit_fleet.errors import InputError
from scaudit_fleet.inputs.frames import is_frame
from scaudit_fleet.inputs.intake import Intake, checked_references, paired
from scaudit_fleet.jobs import JobStatus, Metric
from scaudit_fleet.leaks.public_labels import PublicLabels
from scaudit_fleet.profiles import threshold_for
from scaudit_fleet.results import CollectionInfo
from scaudit_fleet.store.collections import StoredCollection, collection_names
from scaudit_fleet.store.job import recent_jobs
from scaudit_fleet.workers.local import LocalFleet

METRICS: tuple[Metric, ...] = get_args(Metric)


class Fleet:
    """A fleet, reached through its Redis. Keywords are settings. Safe to share between threads."""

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
        self,
        responses: Iterable[object],
        references: Iterable[object] | None = None,
        *,
        collection: str | None = None,
        idempotency_key: str | None = None,
    ) -> Job:
        """Cluster responses, and judge them against the references."""
        settings = self._session.settings
        inherited = {} if collection is None else self.collection(collection).own_settings()
        spec = settings.job_spec(collection=collection, **inherited)
        if spec.model:
            threshold_for(spec.model, spec.layer, spec.threshold)
        secrets = checked_references(() if references is None else references)
        intake = Intake(
            responses, settings.count_by, need_references=bool(settings.min_bleu and not secrets)
        )
        labels = PublicLabels(secrets)
        job_id = submit(self._session, spec, intake, secrets, idempotency_key, labels)
        is_in_memory = isinstance(responses, Sequence) or is_frame(responses)
        return Job(self._session, job_id, labels.coded, Intake(responses) if is_in_memory else ())

    def score(
        self,
        candidates: Iterable[object],
        references: Iterable[str] | None = None,
        *,
        metrics: Sequence[Metric] = METRICS,
        tokenize: str = "13a",
        idempotency_key: str | None = None,
    ) -> ScoreJob:
        """Score each candidate against its reference: from the list, or else from its record."""
        from scaudit_fleet.metrics.tokenisers import tokeniser_named

        tokeniser_named(tokenize)
        if not metrics or not set(metrics) <= set(METRICS):
            raise InputError(f"Expected metrics to be a list of {' and '.join(METRICS)}.")
        spec = self._session.settings.job_spec(
            kind="score", metrics=tuple(metrics), tokenize=tokenize
        )
        intake = Intake(paired(candidates, references))
        return ScoreJob(self._session, submit(self._session, spec, intake, (), idempotency_key))

    def job(self, job_id: str) -> Job:
        """Attach to a job that any process submitted."""
        job = Job(self._session, job_id)
        job.status()
        return job

    def score_job(self, job_id: str) -> ScoreJob:
        return ScoreJob(self._session, self.job(job_id).id)

    def jobs(self, limit: int = 50) -> list[JobStatus]:
        """Newest first."""
        with self._session.explained():
            return list(recent_jobs(self._session.redis, limit))

    def collection(self, name: str) -> Collection:
        return Collection(self._session, name)

    def collections(self) -> list[CollectionInfo]:
        redis = self._session.redis
        with self._session.explained():
            found = (StoredCollection(redis, name).info() for name in collection_names(redis))
            return list(filter(None, found))
