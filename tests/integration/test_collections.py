import io
from dataclasses import replace
from uuid import uuid4

import pytest

from scaudit_fleet import Fleet
from scaudit_fleet.errors import InputError, JobFailedError
from scaudit_fleet.paging import json_adapter
from scaudit_fleet.pipeline.extending.contents import Batch, ClusterRow
from scaudit_fleet.store import keys
from scaudit_fleet.store.collections import StoredCollection
from tests.samples import PROMPT, sentences

SHOES, LAMP = "The shoes cost less than forty pounds.", "The lamp is in the attic."


@pytest.fixture
def name():
    return uuid4().hex


def add(fleet, name, references=None, **texts):
    rows = [{"id": key, "text": text} for key, text in texts.items()]
    return fleet.submit(rows, references, collection=name).result(timeout=120)


def forget_cached_vectors(standing):
    assert standing.redis.delete(*standing.redis.scan_iter(keys.vectors("*", "*")))


def test_a_later_job_extends_the_clusters(standing, fleet, name):
    first = add(fleet, name, a=SHOES, b=LAMP, key="Use qk-7Hd82LmZ4 for staging.")
    forget_cached_vectors(standing)
    second = add(
        fleet,
        name,
        copy=LAMP,
        reworded="The shoes are under forty pounds.",
        other_key="Use qk-Pn30Xw95T for staging.",
    )
    shoes, lamp, _ = (each.cluster for each in first.responses)

    assert all(each.new for each in first.clusters)
    assert [(each.cluster, each.link.kind, each.link.to) for each in second.responses[:2]] == [
        (lamp, "exact", "b"),
        (shoes, "semantic", "a"),
    ]
    assert {(c.representative, c.new, c.size, c.total_size) for c in second.clusters} == {
        ("a", False, 1, 2),
        ("b", False, 1, 2),
        ("other_key", True, 1, 1),
    }
    collection = fleet.collection(name)
    assert (collection.info().responses, collection.info().clusters) == (6, 4)
    assert collection.page(0, 3) + collection.page(3, 3) == list(collection.clusters())
    assert collection.page(3)[0].representative == "other_key"
    assert collection.nearest("Is the lamp up in the attic?", limit=2)[0].cluster.id == lamp
    assert b"attic" not in standing.stored_bytes()
    assert b"7Hd82" not in standing.stored_bytes()


@pytest.mark.parametrize("references", [None, [PROMPT]])
def test_known_texts_are_not_encoded_again(standing, fleet, name, references):
    first = add(fleet, name, references, a=SHOES, b=PROMPT)
    forget_cached_vectors(standing)
    again = add(fleet, name, references, a=SHOES, b=PROMPT)
    assert again.stats.tokens_encoded == 0
    assert [(r.cluster, r.leak) for r in again.responses] == [
        (r.cluster, r.leak) for r in first.responses
    ]


def test_a_leak_never_joins_a_stored_cluster_that_is_no_leak(fleet, name):
    add(fleet, name, a=LAMP)
    assert add(fleet, name, ["attic"], a=LAMP).clusters[0].new


def test_concurrent_jobs_are_all_counted_and_found_no_cluster_twice(fleet, name):
    jobs = [fleet.submit([LAMP, *sentences(20, seed)], collection=name) for seed in range(4)]
    results = [job.result(timeout=120) for job in jobs]
    assert sum(each.size for each in fleet.collection(name).clusters()) == 84
    assert len({each.responses[0].cluster for each in results}) == 1
    assert (
        sum(c.new for each in results for c in each.clusters)
        == fleet.collection(name).info().clusters
    )


def test_rows_of_a_job_that_never_ended_do_not_count(standing, fleet, name):
    add(fleet, name, a=LAMP)
    (cluster,) = fleet.collection(name).clusters()
    stored = StoredCollection(standing.redis, name)
    standing.redis.hset(keys.JobKeys("ghost").record, "state", "running")
    row = ClusterRow(tag="ghost.0", cluster=replace(cluster, size=99), size_before=1)
    stored.write("ghost", "clusters", [(cluster.id, json_adapter(ClusterRow).dump_json(row))])
    with pytest.raises(InputError, match="A job is adding"):
        stored.delete()
    standing.redis.delete(keys.JobKeys("ghost").record)
    assert add(fleet, name, b=LAMP).clusters[0].total_size == 2


def test_a_key_used_again_after_its_job_expired_overwrites_nothing(standing, fleet, name):
    for text in (LAMP, SHOES):
        job = fleet.submit([text], collection=name, idempotency_key=name)
        job.wait(120)
        standing.redis.delete(keys.JobKeys(job.id).record)
    assert len(list(fleet.collection(name).clusters())) == 2


def test_export_import_and_delete(fleet, name):
    first = add(fleet, name, a=SHOES, b=LAMP)
    original, copy, file = fleet.collection(name), fleet.collection(f"{name}.copy"), io.BytesIO()
    original.export_to(file)
    clusters = list(original.clusters())
    original.delete()

    with pytest.raises(InputError, match="cut short"):
        copy.import_from(io.BytesIO(file.getvalue()[:-100]))
    assert not {name, copy.name} & {each.name for each in fleet.collections()}
    copy.import_from(io.BytesIO(file.getvalue()))
    assert list(copy.clusters()) == clusters
    extended = add(fleet, copy.name, c="The shoes are under forty pounds.")
    assert extended.responses[0].cluster == first.responses[0].cluster
    with pytest.raises(InputError, match="exists"):
        copy.import_from(io.BytesIO(file.getvalue()))


def test_paging_reads_only_the_segments_that_it_needs(standing, name, monkeypatch):
    monkeypatch.setattr("scaudit_fleet.pipeline.extending.contents.SEGMENT_CLUSTERS", 2)
    batch = Batch(tag="t", order=0, model="m", signature="s", responses=5, new_clusters=5)
    stored = StoredCollection(standing.redis, name)
    standing.redis.hset(stored.keys.part("batches"), "t", json_adapter(Batch).dump_json(batch))
    standing.redis.hset(
        stored.keys.part("index"), mapping={"ids:t:2": '["c","d"]', "ids:t:4": '["e"]'}
    )
    try:
        assert list(stored.cluster_ids(3)) == ["d", "e"]
    finally:
        stored.delete()


def test_other_settings_are_refused_with_the_reason(standing, fleet, name):
    add(fleet, name, a=LAMP)
    with (
        Fleet(standing.url, threshold=0.9) as other,
        pytest.raises(InputError, match=r"threshold 0\.72"),
    ):
        add(other, name, a=LAMP)
    with Fleet(standing.url, window=64) as other, pytest.raises(JobFailedError, match="window:128"):
        add(other, name, a=LAMP)
