"""A job's stages called one after another in this process, with dictionaries in place of Redis."""

import time
from collections import defaultdict
from dataclasses import replace
from unittest.mock import patch

from scaudit_fleet.client.submission import spec_of
from scaudit_fleet.config import load_settings
from scaudit_fleet.inputs.intake import Intake
from scaudit_fleet.jobs import MERGE, UPLOAD, JobStatus, State, Step
from scaudit_fleet.results import Result, Summary
from scaudit_fleet.store import results
from scaudit_fleet.store.keys import JobKeys
from scaudit_fleet.store.upload import REFERENCES, RESPONSES, Upload
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.merge import merge
from scaudit_fleet.tasks.plan import STAGES, plan_next


class _Job:
    id = "direct"
    keys = JobKeys(id)

    def __init__(self) -> None:
        self.redis, self._hashes = self, defaultdict(dict)

    def write(self, key, fields) -> None:
        self._hashes[key] |= {k: v.encode() if isinstance(v, str) else v for k, v in fields.items()}

    def read(self, key, fields):
        return map(self._hashes[key].__getitem__, fields)

    def time(self) -> tuple[float, int]:
        return time.time(), 0

    def hincrby(self, *_) -> None:
        """Counters are for Prometheus."""

    finish = hincrby


class _Cache(dict):
    def get(self, texts):
        return [dict.get(self, text) for text in texts]

    def put(self, texts, entries) -> None:
        self.update(zip(texts, entries, strict=True))


def run_directly(rows: list) -> Result:
    job, cache, settings = _Job(), _Cache(), load_settings()
    steps = [Step(stage=UPLOAD, queue="cpu", units=0, started=time.time())]
    upload = Upload(job, needed=True)
    upload.add(REFERENCES, [])
    status = JobStatus(
        id=job.id,
        state=State.RUNNING,
        spec=spec_of(settings),
        upload=upload.token,
        fingerprint="",
        records=upload.add(RESPONSES, Intake(rows)),
        failed_requests=0,
        steps=steps,
        units_done=0,
        error=None,
    )
    context = Context(job, status, settings)
    with patch("scaudit_fleet.tasks.vectors.VectorCache", lambda *_, **__: cache):
        while steps[-1].stage != MERGE:
            stage, queue, units = plan_next(context)
            steps.append(Step(stage=stage, queue=queue, units=len(units), started=time.time()))
            context = replace(context, status=replace(status, steps=steps))
            for number, unit in enumerate(units):
                context.save_output(number, STAGES[stage].run(context, unit))
    merge(context)
    return Result(
        **vars(results.read_summary(job, Summary)),
        responses=list(results.RESPONSES.read(job)),
        clusters=list(results.CLUSTERS.read(job)),
        templates=list(results.TEMPLATES.read(job)),
        chains=list(results.CHAINS.read(job)),
    )
