"""Takes a job from records to its first message."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from uuid import uuid4

from redis import RedisError

from scaudit_fleet.client.session import Session
from scaudit_fleet.errors import InputError, JobCancelledError, JobFailedError
from scaudit_fleet.finding_key import finding_key
from scaudit_fleet.inputs.intake import Intake
from scaudit_fleet.jobs import JobSpec
from scaudit_fleet.leaks.public_labels import PublicLabels
from scaudit_fleet.pipeline.storage import Area
from scaudit_fleet.pipeline.upload import REFERENCES, RESPONSES, Upload
from scaudit_fleet.records import Record
from scaudit_fleet.store.job import StoredJob
from scaudit_fleet.store.renewal import renewing
from scaudit_fleet.store.server import check_server
from scaudit_fleet.text import digest, well_formed

_ID_LENGTH = 16
# A submitter that is silent for this many leases has died.
_UPLOAD_LEASES = 2


class _SharedUpload(Upload):
    """Another submitter with the same idempotency key may see the job through at any moment."""

    def __init__(self, job: StoredJob, labels: PublicLabels) -> None:
        super().__init__(job, labels)
        self._job, self._needed = job, not job.status().upload

    def _write(self, area: Area, fields: dict[Any, str]) -> None:
        try:
            if self._needed:
                self._job.write(area, fields)
        except JobCancelledError:
            if not self._job.status().upload:
                raise
            self._needed = False


def submit(
    session: Session,
    spec: JobSpec,
    responses: Intake,
    references: Sequence[Record] = (),
    idempotency_key: str | None = None,
    labels: PublicLabels | None = None,
) -> str:
    """Returns the job's id. On any error nothing is enqueued, and no text is left."""
    keyed = digest(well_formed(idempotency_key)).hex() if idempotency_key else uuid4().hex
    job = StoredJob(session.redis, keyed[:_ID_LENGTH])
    seconds = math.ceil(_UPLOAD_LEASES * session.settings.lease_seconds)
    with session.explained():
        check_server(session.address)
        job.create(spec, seconds)
        upload = _SharedUpload(job, labels or PublicLabels())
        upload.fingerprint.update(repr(spec).encode())
        try:
            with renewing(job.keep_alive, seconds):
                if spec.kind == "cluster":
                    upload.add_finding_key(finding_key(session.settings))
                upload.add(REFERENCES, references)
                count = upload.add(RESPONSES, responses, responses.count_by)
            fingerprint = upload.fingerprint.hexdigest()
            job.start(upload.token, fingerprint, spec, count, responses.failed_requests)
        except BaseException:
            with suppress(RedisError):
                job.abandon()
            raise
        status = job.status()
        if not status.upload:
            raise JobFailedError(f"Job {job.id} failed. {status.error}")
        if status.fingerprint != fingerprint:
            raise InputError(f"The idempotency key is that of job {job.id}, whose input differs.")
        if status.upload == upload.token:
            session.enqueue(status)
    return job.id
