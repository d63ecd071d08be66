import pytest

from scaudit_fleet.errors import JobCancelledError
from scaudit_fleet.jobs import JobSpec, State
from scaudit_fleet.store.job import StoredJob
from scaudit_fleet.store.vectors import VectorCache
from tests.processes import until


@pytest.fixture
def redis(processes):
    processes.start_redis()
    return processes.redis


def started_job(redis, stall_seconds=60):
    job = StoredJob(redis, "j")
    spec = JobSpec(result_seconds=60, stall_seconds=stall_seconds)
    job.create(spec, 60)
    job.start("upload", "fingerprint", spec, 0, 0)
    return job


def test_the_cache_keeps_the_newest_entries_within_its_budget(redis):
    cache = VectorCache(redis, "model", size=35_000, seconds=60)
    texts = [f"text {number}" for number in range(10)]
    for text in texts:
        cache.put([text, text], [bytes(10_000)] * 2)
    assert [entry is not None for entry in cache.get(texts)] == [False] * 7 + [True] * 3
    assert VectorCache(redis, "other", size=35_000, seconds=60).get(texts[-1:]) == [None]


def test_the_cache_expires_without_a_trace(redis):
    VectorCache(redis, "model", size=10_000, seconds=1).put(["text"], [b"vectors"])
    assert redis.keys()
    until(lambda: not redis.keys(), seconds=10)


def test_a_late_write_cannot_revive_an_ended_job(redis):
    job = started_job(redis)
    job.finish(State.CANCELLED)
    with pytest.raises(JobCancelledError):
        job.write("texts", {"key": "text"})
    assert not redis.exists(job.keys.area("texts"))


def test_a_unit_has_one_holder_and_counts_once(redis):
    job = started_job(redis)
    assert [job.claim(0, 0, token, 60) for token in "aab"] == [1, 1, 0]
    job.complete(0, 0)
    job.complete(0, 0)
    assert job.claim(0, 0, "c", 60) == -1
    assert job.status().units_done == 1


def test_an_abandoned_jobs_texts_expire_with_no_worker_alive(redis):
    job = started_job(redis, stall_seconds=2)
    job.write("texts", {"key": "text"})
    until(lambda: not redis.exists(job.keys.area("texts")), seconds=10)
    assert job.status().state is State.FAILED
