"""A worker whose stages misbehave on request: `celery -A tests.saboteur worker`.

A fault is a list in Redis, `fault:<stage>`, and each run of that stage takes one order from it.
"""

import os
import signal
import time

import redis

from scaudit_fleet.pipeline import plans
from scaudit_fleet.pipeline.engine import STAGES
from scaudit_fleet.store.job import StoredJob
from scaudit_fleet.store.keys import JobKeys

_orders = redis.Redis.from_url(os.environ["SCAUDIT_FLEET_REDIS"])


def _sabotaged(stage, run, job_id):
    def run_badly(*arguments):
        name = job_id(*arguments)
        _orders.rpush(f"ran:{name}", stage)
        order = (
            os.environ.get("SABOTEUR_ALWAYS") or (_orders.lpop(f"fault:{stage}") or b"").decode()
        )
        if order == "raise":
            int(b" ".join(_orders.hvals(JobKeys(name).area("texts"))).decode())
        if order.startswith("sleep"):
            time.sleep(float(order.split()[1]))
        # A commit ends its job, so its fault comes first: with all its rows written.
        outcome = None if stage == "commit" and order.startswith("kill") else run(*arguments)
        if order.startswith("linger"):
            _orders.rpush(f"ran:{name}", f"after {stage}")
            time.sleep(float(order.split()[1]))
        if order == "kill child":
            os.kill(os.getpid(), signal.SIGKILL)
        if order == "kill worker":
            os.killpg(0, signal.SIGKILL)
        return outcome

    return run_badly


for _name, _stage in STAGES.items():
    _stage.run = _sabotaged(_name, _stage.run, lambda _, job, unit: job.status.id)
plans.write_result = _sabotaged("merge", plans.write_result, lambda job, *_: job.status.id)
StoredJob.commit = _sabotaged("commit", StoredJob.commit, lambda job, *_: job.id)

from scaudit_fleet.workers.celery import app  # noqa: E402, F401
