"""Each fault, on real processes, ends with the undisturbed result or a clear error."""

import json
import os
import random
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from scaudit_fleet import Fleet
from scaudit_fleet.errors import JobFailedError, JobTimeoutError, ModelError, RedisUnavailableError
from scaudit_fleet.store.fleet import announce_worker, present_workers
from scaudit_fleet.store.keys import CollectionKeys, JobKeys
from scaudit_fleet.store.queues import queue_depth, queue_lists
from scaudit_fleet.tasks.execution import MOST_ATTEMPTS
from scaudit_fleet.workers.launch import worker_command
from tests.processes import ROOT, SMALL_MODEL, Processes, environment, run_command, until
from tests.samples import PROMPT, records, sentences

MARKER = "Xylophonist"
ROWS = records([f"{text} {MARKER}" for text in [*sentences(60), PROMPT]])
SECRETS = [f"{PROMPT} {MARKER}"]
LONG = [" ".join(random.Random(seed).choices(PROMPT.split(), k=200)) for seed in range(2000)]
STAGES = [
    "scan",
    "prepare",
    "load",
    "judge",
    "precluster",
    "embed",
    "shortlist",
    "score",
    "contrast",
    "merge",
]


class Rig(Processes):
    """A fleet that is put back together whenever a test breaks it."""

    def __init__(self, **settings):
        super().__init__()
        self.settings = {"redis": self.url, "model": SMALL_MODEL, "lease_seconds": 2} | settings
        self.server = self.start_server()
        self.workers = {}
        self.fleet = Fleet(self.url)

    def start_server(self):
        return self.start_redis("--appendonly", "yes")

    def add_worker(self, queue, name=None, model=SMALL_MODEL, **others):
        command = worker_command(queue, 1, "info", name or queue)
        command[command.index("--app=scaudit_fleet.workers")] = "--app=tests.saboteur"
        variables = environment(**self.settings | {"model": model}) | {
            "PYTHONPATH": str(ROOT),
            **others,
        }
        self.workers[name or queue] = self.start(command, env=variables)
        return self.workers[name or queue]

    def mend(self, *_):
        for queue in ("cpu", "gpu"):
            if queue not in self.workers or self.workers[queue].poll() is not None:
                self.add_worker(queue)

    def submit(self):
        return self.fleet.submit(ROWS, SECRETS)

    def outcome(self, job):
        job.wait(timeout=120, watcher=self.mend)
        result = job.result()
        return result.responses, result.clusters

    def order(self, stage, *faults):
        self.redis.rpush(f"fault:{stage}", *faults)

    def runs(self, job, stage):
        return self.redis.lrange(f"ran:{job.id}", 0, -1).count(stage.encode())


@pytest.fixture(scope="module")
def rig():
    with Rig(visibility_seconds=1) as fleet:
        yield fleet


@pytest.fixture(scope="module")
def undisturbed(rig):
    return rig.outcome(rig.submit())


def test_a_child_killed_in_each_stage(rig, undisturbed):
    for stage in STAGES:
        rig.order(stage, "kill child")
    job = rig.submit()
    assert rig.outcome(job) == undisturbed
    assert all(rig.runs(job, stage) >= 2 for stage in STAGES)


def test_a_whole_worker_killed_in_each_stage(rig, undisturbed):
    for stage in STAGES:
        rig.order(stage, "kill worker")
    job = rig.submit()
    assert rig.outcome(job) == undisturbed
    assert all(rig.runs(job, stage) >= 2 for stage in STAGES)


MANY_SECRETS = [*SECRETS, *(f"Crate {n} is kept behind the old mill." for n in range(501))]
COLLECTION_STAGES = ["parts", "references", "adopt", "archive", "merge", "commit"]


def extended(rig, name, fault=None):
    rig.outcome(rig.fleet.submit(ROWS[:30], MANY_SECRETS, collection=name))
    for stage in COLLECTION_STAGES if fault else ():
        rig.order(stage, fault)
    job = rig.fleet.submit(ROWS[20:], MANY_SECRETS, collection=name)
    outcome, collection = rig.outcome(job), rig.fleet.collection(name)
    assert all(rig.runs(job, stage) >= 1 + bool(fault) for stage in COLLECTION_STAGES)
    return outcome, list(collection.clusters()), collection.info().responses


def test_a_child_killed_in_each_stage_of_a_collections_job(rig):
    assert extended(rig, "disturbed", "kill child") == extended(rig, "calm")


def stored_rows(rig, name):
    parts = rig.redis.keys(CollectionKeys(name).part("*"))
    return {key: set(rig.redis.hkeys(key)) for key in parts}


@pytest.mark.parametrize("stage", ["archive", "commit"])
@pytest.mark.parametrize("earlier", [0, 10])
def test_a_cancelled_job_leaves_nothing_in_its_collection(rig, stage, earlier):
    name = f"cancelled-{stage}-{earlier}"
    if earlier:
        rig.outcome(rig.fleet.submit(ROWS[:earlier], collection=name))
    before = stored_rows(rig, name)
    rig.mend()
    rig.order(stage, "linger 1" if stage == "archive" else "sleep 1")
    job = rig.fleet.submit(ROWS, collection=name)
    until(lambda: rig.runs(job, "after archive" if stage == "archive" else stage))
    vectors = CollectionKeys(name).part("vectors").encode()
    assert rig.redis.hlen(vectors) > len(before.get(vectors, ()))

    assert job.cancel()
    assert stored_rows(rig, name) == before


def test_a_failed_job_leaves_nothing_in_its_collection(rig):
    rig.order("commit", *["raise"] * 4)
    with pytest.raises(JobFailedError):
        rig.outcome(rig.fleet.submit(ROWS, SECRETS, collection="failed"))
    until(lambda: not rig.redis.keys(CollectionKeys("failed").part("*")), seconds=20)


def test_a_job_that_another_release_began_starts_over(rig, undisturbed):
    rig.order("precluster", "sleep 1")
    job = rig.submit()
    until(lambda: rig.runs(job, "precluster"))
    record = JobKeys(job.id).record
    steps = json.loads(rig.redis.hget(record, "steps"))
    for step in steps:
        step["layout"] = step.pop("place")
    rig.redis.hset(record, "steps", json.dumps(steps))
    assert rig.outcome(job) == undisturbed
    assert rig.runs(job, "prepare") == 2


def test_a_frozen_worker_that_is_then_killed(rig, undisturbed):
    os.killpg(rig.workers["gpu"].pid, signal.SIGSTOP)
    job = rig.submit()
    until(lambda: job.status().steps[-1].stage == "load")
    rig.kill(rig.workers["gpu"])
    assert rig.outcome(job) == undisturbed


def test_redis_killed_and_restarted(rig, undisturbed):
    rig.order("embed", "sleep 1")
    job = rig.submit()
    until(lambda: rig.runs(job, "embed"))
    rig.kill(rig.server)
    with ThreadPoolExecutor(1) as waiting:
        outcome = waiting.submit(rig.outcome, job)
        rig.server = rig.start_server()
        assert outcome.result() == undisturbed


def test_chord_keys_deleted(rig, undisturbed):
    rig.order("embed", "sleep 1")
    job = rig.submit()
    until(lambda: rig.runs(job, "embed"))
    assert rig.redis.delete(*rig.redis.keys("celery-taskset-meta-*"))
    assert rig.outcome(job) == undisturbed


@pytest.mark.parametrize("copies", [0, 2], ids=["lost", "delivered twice"])
def test_a_message_lost_or_doubled(rig, undisturbed, copies):
    rig.order("load", "sleep 1.5")
    blocker = rig.submit()
    until(lambda: rig.runs(blocker, "load"))
    job = rig.submit()
    message = until(lambda: rig.redis.rpop("gpu"))
    for _ in range(copies):
        rig.redis.lpush("gpu", message)
    assert rig.outcome(job) == rig.outcome(blocker) == undisturbed
    assert rig.runs(job, "load") == 1


def test_a_unit_that_outlasts_its_lease_and_the_visibility_timeout_runs_once(rig, undisturbed):
    rig.order("precluster", "sleep 5")
    spare = rig.add_worker("cpu", "spare")  # A worker restores overdue messages when it starts.
    job = rig.submit()
    assert rig.outcome(job) == undisturbed
    assert rig.runs(job, "precluster") == 1
    rig.kill(spare)


def test_a_unit_that_always_kills_its_worker_fails_only_its_job(rig, undisturbed):
    rig.order("prepare", *["kill child"] * 4)
    job = rig.submit()
    with pytest.raises(JobFailedError, match="Unit 0 of prepare lost its worker 4 times"):
        rig.outcome(job)
    assert rig.outcome(rig.submit()) == undisturbed


def test_no_text_escapes_through_retries_and_failures(rig, undisturbed):
    with rig.redis.pubsub() as listener:
        listener.psubscribe("*")
        rig.order("judge", "raise", "raise")
        assert rig.outcome(rig.submit()) == undisturbed
        rig.order("embed", *["raise"] * 4)
        with pytest.raises(
            JobFailedError, match=r"4 times, last with ValueError at sab"
        ) as failure:
            rig.outcome(rig.submit())
        rig.order("precluster", "sleep 0.5")
        cancelled = rig.submit()
        until(lambda: rig.runs(cancelled, "precluster"))
        cancelled.cancel()
        rig.outcome(rig.submit())
        events = repr(list(iter(lambda: listener.get_message(timeout=0.1), None)))

    assert "celeryev" in events
    assert re.search(r"embed-0\] raised expected: JobFailedError.*4 times", rig.log.read_text())
    assert '"job": "' + cancelled.id in rig.log.read_text()
    everything = [events, str(failure.value), rig.log.read_text(), str(rig.stored_bytes())]
    assert not [text for text in everything if MARKER in text]


def test_a_submitter_that_dies_leaves_no_text_and_can_try_again(rig, undisturbed):
    code = (
        "import itertools, os, scaudit_fleet as s;"
        "rows = (f'Orphan {n}' if n < 6000 else os._exit(9) for n in itertools.count());"
        "s.Fleet().submit(rows, idempotency_key='once')"
    )
    assert rig.start([sys.executable, "-c", code], env=environment(**rig.settings)).wait(60) == 9
    assert b"Orphan" in rig.stored_bytes()
    with pytest.raises(JobFailedError, match="submitter went away"):
        rig.fleet.job(rig.fleet.jobs()[0].id).wait(60)
    assert b"Orphan" not in rig.stored_bytes()
    assert rig.outcome(rig.fleet.submit(ROWS, SECRETS, idempotency_key="once")) == undisturbed


def test_a_small_job_passes_a_large_one_and_workers_come_and_go(rig, undisturbed):
    large = rig.fleet.submit(LONG)
    until(lambda: large.status().progress.get("embed", (0, 0))[0])
    assert rig.outcome(rig.submit()) == undisturbed
    assert queue_depth(rig.redis, "gpu") > 0

    added = rig.add_worker("gpu", "added")
    rig.workers["gpu"].terminate()
    assert rig.workers["gpu"].wait(60) == 0
    done = large.status().units_done
    until(lambda: large.status().units_done > done)
    assert rig.runs(large, "embed") <= large.status().units_done + 1
    assert "gpu" not in [each.name.partition("@")[0] for each in present_workers(rig.redis)]
    large.cancel()
    rig.kill(added)
    rig.redis.delete(*queue_lists("gpu"))


def test_a_worker_that_cannot_load_its_model_takes_no_work_and_loses_no_job(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert", "num_hidden_layers": 1}')
    with Rig() as rig, Fleet(rig.url, lease_seconds=1) as fleet:
        rig.add_worker("cpu")
        jobs = [fleet.submit(ROWS[n:]) for n in range(4)]
        until(lambda: jobs[0].status().steps[-1].stage == "load")
        with pytest.raises(JobTimeoutError, match="No worker serves the gpu queue"):
            jobs[0].result(timeout=0.1)
        rig.add_worker("gpu", "broken", model=tmp_path)
        with pytest.raises(ModelError, match=tmp_path.name):
            jobs[0].result(timeout=90)
        doctor = run_command("doctor", "--quick", "--redis", rig.url)
        assert (doctor.returncode, "broken@" in doctor.stderr) == (3, True)
        until(lambda: "Canceling queue gpu" in rig.log.read_text())

        rig.add_worker("gpu")
        until(lambda: rig.models_loaded() == 2)
        assert all(job.result(timeout=90).clusters for job in jobs)
        later = fleet.submit(ROWS)
        assert later.result(timeout=90).clusters
        assert rig.runs(later, "load") == 1


def test_a_worker_that_fails_at_everything_does_not_spend_a_units_attempts(rig, undisturbed):
    rig.mend()
    rig.order("load", "sleep 3")
    blocker = rig.submit()
    until(lambda: rig.runs(blocker, "load"))
    os.killpg(rig.workers["gpu"].pid, signal.SIGSTOP)
    faulty = rig.add_worker("gpu", "faulty", SABOTEUR_ALWAYS="raise")
    try:
        job = rig.submit()
        # The frozen worker must stay on the list, as one that is busy would.
        until(lambda: keep_listed(rig, "gpu") or rig.runs(job, "load") > MOST_ATTEMPTS)
    finally:
        rig.kill(faulty)
        os.killpg(rig.workers["gpu"].pid, signal.SIGCONT)
    assert rig.outcome(job) == rig.outcome(blocker) == undisturbed


def keep_listed(rig, name):
    for each in present_workers(rig.redis):
        if each.pid == rig.workers[name].pid:
            announce_worker(rig.redis, each)


def test_attempts_are_spread_out(rig, undisturbed):
    rig.order("prepare", *["raise"] * 2)
    job = rig.submit()
    assert rig.outcome(job) == undisturbed
    pauses = re.findall(rf"{job.id}-\d+-prepare-0\] retry: Retry in ([\d.]+)s", rig.log.read_text())
    assert list(map(float, pauses)) == [0.4, 1.6]


def test_an_upload_that_fails_leaves_another_with_the_same_key_alone(rig, undisturbed):
    def failing():
        yield ROWS[0]
        raise OSError("The source went away.")

    def interrupted():
        yield ROWS[0]
        with pytest.raises(OSError, match="went away"):
            rig.fleet.submit(failing(), SECRETS, idempotency_key="shared")
        yield from ROWS[1:]

    assert (
        rig.outcome(rig.fleet.submit(interrupted(), SECRETS, idempotency_key="shared"))
        == undisturbed
    )


def test_a_full_redis_fails_the_job_and_frees_its_texts(rig, undisturbed):
    rig.mend()
    rig.order("embed", "sleep 1")
    job, workers = rig.submit(), [rig.workers[queue] for queue in ("cpu", "gpu")]
    until(lambda: rig.runs(job, "embed"))
    rig.redis.config_set("maxmemory", 1)
    try:
        with pytest.raises(RedisUnavailableError, match="is full"):
            rig.submit()
        until(lambda: job.status().state.ended)
        until(lambda: "Redis is full" in rig.log.read_text())
        time.sleep(1)  # For the worker to try to count its unit towards the chord.
    finally:
        rig.redis.config_set("maxmemory", 0)
    assert "Redis is full" in job.status().error
    assert MARKER.encode() not in rig.stored_bytes()
    assert rig.outcome(rig.submit()) == undisturbed
    assert [each.poll() for each in workers] == [None, None]


def test_a_worker_stays_when_a_full_redis_hands_it_a_message(rig, undisturbed):
    rig.mend()
    worker = rig.workers["gpu"]
    rig.order("load", "sleep 2")
    jobs = [rig.submit(), rig.submit()]
    until(lambda: queue_depth(rig.redis, "gpu") and sum(rig.runs(job, "load") for job in jobs))
    rig.redis.config_set("maxmemory", 1)
    try:
        time.sleep(4)  # The first unit ends, and the worker reaches for the second.
    finally:
        rig.redis.config_set("maxmemory", 0)
    assert rig.outcome(rig.submit()) == undisturbed
    assert worker.poll() is None
    for job in jobs:
        job.cancel()
