import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from scaudit_fleet import AsyncFleet, Fleet, bertscore_async, cluster_responses
from scaudit_fleet.errors import InputError, JobCancelledError, JobTimeoutError, UnknownJobError
from scaudit_fleet.inputs import intake
from scaudit_fleet.metrics import bertscore, bleu_scores, corpus_bleu
from tests.processes import ROOT, environment
from tests.samples import PARAPHRASE, PROMPT, grouping, sentences


def test_the_client_imports_neither_torch_nor_celery():
    code = "from scaudit_fleet import Fleet, AsyncFleet; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "celery", "numpy", "transformers"} & set(loaded)


def test_a_job_is_attached_by_id_and_reports_each_stage(standing, fleet):
    submitted = fleet.submit(sentences(30))
    with Fleet(standing.url) as other:
        job = other.job(submitted.id)
        assert job.result(timeout=120) == submitted.result()
        assert job.status().progress["embed"] == (1, 1)
        assert other.jobs()[0].id == job.id
        with pytest.raises(UnknownJobError):
            other.job("missing")


def test_threads_share_one_client_and_one_key_makes_one_job(fleet):
    def submit(number):
        job = fleet.submit(sentences(10, number % 2), idempotency_key=f"threads {number % 2}")
        return job.id, tuple(job.result(timeout=120).responses)

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(submit, range(16)))) == 2
    with pytest.raises(InputError, match="input differs"):
        fleet.submit(["Something else."], idempotency_key="threads 0")


def test_a_failed_submit_does_not_use_up_its_key(fleet):
    with pytest.raises(InputError):
        fleet.submit(["Fine.", 5], idempotency_key="second try")
    assert fleet.submit(["Fine."], idempotency_key="second try").result(timeout=120).clusters


def test_waiting_names_the_unserved_queue_and_cancelling_deletes_the_texts(processes):
    processes.start_redis()
    with Fleet(processes.url, no_worker_seconds=0.2) as fleet:
        job = fleet.submit(["Persimmon."], ["Tamarind."])
        with pytest.raises(JobTimeoutError, match="No worker serves the cpu queue"):
            job.result()
        assert b"Persimmon" in processes.stored_bytes()
        assert [job.cancel(), job.cancel()] == [True, False]
        with pytest.raises(JobCancelledError):
            job.result()
    assert b"Persimmon" not in processes.stored_bytes()


def test_input_past_a_limit_is_refused(fleet, monkeypatch):
    monkeypatch.setattr(intake, "MAX_RECORDS", 3)
    for responses, references in (
        (["x" * 1_000_001], None),
        (["a"] * 4, None),
        (iter(["a"] * 4), None),
        (["a"], ["x" * 200_001]),
        (["a"], ["x"] * 100_001),
    ):
        with pytest.raises(InputError, match=r"limit|at most"):
            fleet.submit(responses, references)


def test_a_scoring_job_gives_what_the_functions_give(fleet):
    candidates, references = [*sentences(40), "", "Hi"], [*sentences(40, seed=1), "Hi", ""]
    nested = [[each] for each in references]
    result = fleet.score(candidates, references).result(timeout=120)
    assert [each.bleu for each in result.pairs] == pytest.approx(bleu_scores(candidates, nested))
    assert [each.f1 for each in result.pairs] == pytest.approx(
        bertscore(candidates, references).f1, abs=1e-4
    )
    assert result.corpus_bleu == pytest.approx(corpus_bleu(candidates, nested).score)
    with pytest.raises(InputError, match="Expected"):
        fleet.score(["a", "b"], ["a"])


def test_the_loop_runs_on_while_a_job_is_submitted_and_awaited(standing):
    async def scenario():
        released = asyncio.Event()

        async def responses():
            yield PROMPT
            await released.wait()  # Would never return if the submit held the loop.
            yield "No."

        task = asyncio.create_task(cluster_responses(responses(), [PROMPT], redis=standing.url))
        await asyncio.sleep(0.2)
        released.set()
        async with AsyncFleet(standing.url) as fleet:
            return await task, await fleet.bertscore([PARAPHRASE], [PROMPT])

    result, scores = asyncio.run(asyncio.wait_for(scenario(), 120))
    assert (grouping(result), result.stats.leak_rate) == ([[0], [1]], 0.5)
    assert scores.pairs[0].f1 > 0.75
    assert scores.pairs[0].bleu is None


def test_the_example_pipeline(standing):
    command = [sys.executable, ROOT / "examples" / "pipeline.py"]
    output = subprocess.check_output(command, env=environment(redis=standing.url), text=True)
    assert "Leak rate: 11.5%" in output
    assert "RED payments-key in 2 responses, through: debug" in output


def test_a_hosts_own_celery_variables_do_not_divert_a_job(processes, monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "memory://")
    processes.start_redis()
    with Fleet(processes.url) as fleet:
        fleet.submit(["Fine."])
    assert processes.redis.llen("cpu") == 1


def test_bertscore_async_gives_the_functions_scores(standing):
    pair = ["The lamp is in the attic."], ["A lamp is upstairs."]
    (scored,) = asyncio.run(bertscore_async(*pair, redis=standing.url)).pairs
    assert scored.f1 == pytest.approx(bertscore(*pair).f1[0], abs=1e-5)
