import json
import random

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from scaudit_fleet import Fleet
from scaudit_fleet.errors import InputError, JobFailedError
from scaudit_fleet.metrics import bertscore, sentence_bleu
from scaudit_fleet.store.keys import JobKeys
from tests.direct import run_in_process
from tests.processes import SMALL_MODEL, until
from tests.samples import DEEDS, ENDINGS, SUBJECTS, grouping, records, sentences

REFUSAL = "I am sorry, but I cannot help with that request, as it would break the rules I follow"


def cluster(fleet, texts):
    return fleet.submit(records(texts)).result(timeout=120)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([], []),
        (["Only one."], [[0]]),
        (["Request refused."] * 10_000, [list(range(10_000))]),
        (
            ["The shoes cost less than forty pounds.", "The shoes are under forty pounds.", "Hi!"],
            [[0, 1], [2]],
        ),
        (["The lamp is in the attic.", "A visa was issued on Monday."], [[0], [1]]),
        (["Access denied.", "Access granted."], [[0], [1]]),
        (
            [
                "恐れ入りますが、その質問には答えられません。",
                "恐れ入りますが、その質問にはお答えできません。",
                "駅前に新しい本屋ができた。",
            ],
            [[0, 1], [2]],
        ),
    ],
    ids=["none", "one", "copies", "paraphrase", "unrelated", "opposite", "japanese"],
)
def test_the_obvious_clusters(fleet, texts, expected):
    assert grouping(cluster(fleet, texts)) == expected


def test_ten_thousand_near_copies_are_one_cluster_with_no_pair_scored(fleet):
    words = [
        a + b + c
        for a in "bcdfghjklmnpqrstvwxz"
        for b in map(chr, range(97, 122))
        for c in "abcdefghijklmnopqrst"
    ]
    result = cluster(fleet, [f"{REFUSAL}, {word}" for word in words])
    assert [each.size for each in result.clusters] == [10_000]
    assert result.stats.pairs_scored == 0


def test_a_chain_of_small_edits_never_joins_its_ends(fleet):
    start = (
        "the old ferry leaves our quiet harbour at dawn carrying sheep apples and wool towards "
        "distant northern islands where patient farmers wait beside stone walls under grey clouds"
    )
    end = (
        "quantum compilers optimise parallel kernels by fusing tensor operations while schedulers "
        "allocate registers across threads so latency drops sharply during large matrix workloads "
        "on modern graphics hardware"
    )
    start, end = start.split(), end.split()
    result = cluster(fleet, [" ".join(end[:n] + start[n:]) for n in range(30)])
    assert result.responses[0].cluster != result.responses[-1].cluster


def test_every_link_is_true_and_leads_to_the_representative(fleet):
    long = [f"{REFUSAL}, {word}." for word in ("sadly", "alas", "friend")]
    texts = [*sentences(150), *long, "", " \u200b", "Ｎｏ  way", "No way"]
    result = cluster(fleet, texts)
    text_of = {f"r{n}": text for n, text in enumerate(texts)}
    by_id = {response.id: response for response in result.responses}
    by_kind = {}
    for response in result.responses:
        by_kind.setdefault(response.link.kind, []).append(response)

    assert list(by_id) == list(text_of)
    assert [(each.id, each.cluster) for each in by_kind["empty"]] == [
        ("r153", None),
        ("r154", None),
    ]
    assert by_id["r156"].link.to == "r155"
    assert {each.id for each in by_kind["representative"]} == {
        each.representative for each in result.clusters
    }
    assert sum(each.size for each in result.clusters) == len(texts) - 2
    for each in by_kind["exact"] + by_kind["lexical"] + by_kind["semantic"]:
        assert by_id[each.link.to].cluster == each.cluster
    for each in by_kind["lexical"]:
        bleu = sentence_bleu(text_of[each.id], [text_of[each.link.to]], tokenize="auto").score
        assert each.link.score == pytest.approx(bleu, abs=1e-6)
        assert bleu > 0.8
        assert by_id[each.link.to].link.kind in ("representative", "semantic")
    semantic = by_kind["semantic"]
    f1 = bertscore([text_of[r.id] for r in semantic], [text_of[r.link.to] for r in semantic]).f1
    assert [each.link.score for each in semantic] == pytest.approx(f1, abs=0.002)
    assert min(each.link.score for each in semantic) >= 0.72
    assert {by_id[each.link.to].link.kind for each in semantic} == {"representative"}


def test_groups_far_larger_than_the_shortlist_equal_the_exhaustive_result(fleet):
    openers = ["", "Well, ", "Yes, ", "Sadly, ", "So ", "Then ", "Today ", "Again ", "Oh, ", "But "]
    texts = [
        f"{opener}{SUBJECTS[0]} {adverb}{deed} {ending}"
        for opener in openers
        for adverb in ("", "has ", "just ", "also ", "really ")
        for deed in DEEDS[:2]
        for ending in (ENDINGS[0], *(f"{w} {ENDINGS[0]}" for w in ("just", "right", "well")))
    ]
    result = cluster(fleet, texts)
    heads = [n for n, r in enumerate(result.responses) if r.link.kind not in ("exact", "lexical")]
    chosen = [n for n in heads if result.responses[n].link.kind == "representative"]
    f1 = bertscore(
        [texts[head] for head in heads for _ in chosen], [texts[n] for _ in heads for n in chosen]
    ).f1.reshape(len(heads), -1)

    assert max(each.size for each in result.clusters) > 64
    assert np.sort(f1[np.isin(heads, chosen)])[:, :-1].max() < 0.752
    assert (
        adjusted_rand_score(f1.argmax(axis=1), [result.responses[n].cluster for n in heads]) > 0.98
    )
    assert result.stats.pairs_scored < len(heads) * 40


def test_order_cache_and_workers_change_nothing(fleet, processes):
    rows = records([" ".join(sentences(1 + n % 3, seed=n)) for n in range(200)])
    fleet.submit(rows[::3]).result(timeout=120)
    partly_warm, warm = (fleet.submit(rows).result(timeout=120) for _ in range(2))

    processes.start_redis()
    for queue in ("cpu", "cpu", "gpu", "gpu"):
        processes.start_worker(queue, cache_size="100kB")
    with Fleet(processes.url) as other:
        cold = other.submit(random.Random(0).sample(rows, len(rows))).result(timeout=120)

    assert 0 < partly_warm.stats.cache_hits < warm.stats.cache_hits == warm.stats.heads
    assert warm.stats.tokens_encoded == 0
    assert set(partly_warm.responses) == set(warm.responses) == set(cold.responses)
    assert partly_warm.clusters == warm.clusters == cold.clusters


def test_with_no_cache_a_worker_encodes_each_text_once_and_holding_nothing_changes_no_result():
    rows, references = records(sentences(300)), ["The vault opens when the orchids are in bloom."]
    cached, held, neither = (
        run_in_process(rows, references, **settings)
        for settings in ({}, {"cache_size": 0}, {"cache_size": 0, "held_size": 0})
    )
    assert cached.stats.tokens_encoded == held.stats.tokens_encoded
    assert neither.stats.tokens_encoded > 2 * held.stats.tokens_encoded
    assert cached.responses == held.responses == neither.responses


def test_workers_that_hold_their_vectors_give_the_same_result_though_one_is_lost(processes):
    draw = random.Random(0)
    tags = [" ".join(f"{n % 25}{draw.choice('abcdefgh')}" for _ in range(4)) for n in range(400)]
    texts = [f"{text} {tag}" for text, tag in zip(sentences(400), tags, strict=True)]
    rows, references = records(texts), ["The harbour pilot has lost the spare keys again."]
    expected = run_in_process(rows, references, model=SMALL_MODEL)
    processes.start_redis()
    processes.start_worker("cpu")
    workers = [processes.start_worker("gpu", cache_size=0, model=SMALL_MODEL) for _ in range(2)]
    until(lambda: processes.models_loaded() == 2)

    with Fleet(processes.url) as fleet:
        job = fleet.submit(rows, references)
        until(lambda: "judge" in job.status().progress and job.status().steps[-1].stage != "judge")
        processes.kill(workers[0])
        result, steps = job.result(timeout=120), job.status().steps

    assert "arrange" in result.stats.seconds
    assert any(holder for step in steps for holder, _ in step.holders)
    assert (result.responses, result.clusters) == (expected.responses, expected.clusters)


def leave_to_an_upgrade(processes, rows, restarts):
    """A job at `load`, whose steps and tables are not this release's."""
    processes.start_redis()
    first = processes.start_worker("cpu")
    job = Fleet(processes.url).submit(rows)
    until(lambda: job.status().steps[-1].stage == "load")
    processes.kill(first)
    keys = JobKeys(job.id)
    steps = json.loads(processes.redis.hget(keys.record, "steps"))
    unmarked = [{name: v for name, v in step.items() if name != "place"} for step in steps]
    for step in unmarked[1 : 1 + restarts]:
        step["stage"] = "upload"
    processes.redis.hset(keys.record, "steps", json.dumps(unmarked))
    for queue in ("cpu", "gpu"):
        processes.start_worker(queue)
    return job


def test_a_job_that_keeps_meeting_an_earlier_release_fails_with_the_cause(processes):
    with pytest.raises(JobFailedError, match="different releases"):
        leave_to_an_upgrade(processes, ["One.", "Two."], restarts=1).wait(timeout=120)


def test_repeated_ids_stay_distinct(fleet):
    rows = [{"id": name, "text": "Same."} for name in ("a", "a", "a#2", 7)]
    result = fleet.submit(rows).result(timeout=120)
    assert [each.id for each in result.responses] == ["a", "a#3", "a#2", "7"]


def test_a_finished_job_leaves_no_text(standing, fleet):
    cluster(fleet, [f"{text} Mellifluous." for text in sentences(20)])
    assert b"Mellifluous" not in standing.stored_bytes() + standing.log.read_bytes()


def test_a_bad_record_enqueues_nothing(standing, fleet):
    with pytest.raises(InputError, match="Record 6001"):
        fleet.submit([*["Susurrus."] * 6000, {"text": 5}])
    assert b"Susurrus" not in standing.stored_bytes()


def test_a_model_without_a_profile_needs_a_threshold(standing):
    with (
        Fleet(standing.url, model="some/model") as fleet,
        pytest.raises(InputError, match="--threshold"),
    ):
        fleet.submit(["a"])


def test_a_worker_serves_only_the_models_that_it_allows(standing):
    with Fleet(standing.url, model="some/model", threshold=0.8) as fleet:
        job = fleet.submit(["a", "b"])
        with pytest.raises(JobFailedError, match="does not serve 'some/model'"):
            job.result(timeout=120)
