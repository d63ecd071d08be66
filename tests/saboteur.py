"""A worker whose stages misbehave on request: `celery -A tests.saboteur worker`.

A fault is a list in Redis, `fault:<stage>`, and each run of that stage takes one order from it.
"""

import os
import signal
import time
from dataclasses import replace

import redis

from scaudit_fleet.tasks import plan

_orders = redis.Redis.from_url(os.environ["SCAUDIT_FLEET_REDIS"])


def _sabotaged(stage, run):
    def run_badly(context, *arguments):
        _orders.rpush(f"ran:{context.job.id}", stage)
        order = (_orders.lpop(f"fault:{stage}") or b"").decode()
        if order == "raise":
            int(b" ".join(_orders.hvals(context.job.keys.texts)).decode())
        if order.startswith("sleep"):
            time.sleep(float(order.split()[1]))
        outcome = (
            run(context, *arguments) if stage != "merge" or not order.startswith("kill") else None
        )
        if order == "kill child":
            os.kill(os.getpid(), signal.SIGKILL)
        if order == "kill worker":
            os.killpg(0, signal.SIGKILL)
        return outcome

    return run_badly


for _name, _stage in plan.STAGES.items():
    plan.STAGES[_name] = replace(_stage, run=_sabotaged(_name, _stage.run))
_pipeline = plan.PIPELINES["cluster"]
plan.PIPELINES["cluster"] = replace(_pipeline, merge=_sabotaged("merge", _pipeline.merge))

from scaudit_fleet.workers.celery import app  # noqa: E402, F401
