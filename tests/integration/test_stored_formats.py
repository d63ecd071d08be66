"""What earlier releases stored still opens. Release 0.2.0 wrote the files in stored/format_1."""

import io
import json
from base64 import b64decode

import pytest

from scaudit_fleet import Result
from scaudit_fleet.paging import json_adapter
from scaudit_fleet.store import keys
from tests.processes import ROOT, environment, run_command, until

FOLDER = ROOT / "tests" / "stored" / "format_1"
RESULTS = json.loads((FOLDER / "results.json").read_text())
EXPORT = (FOLDER / "collection.export").read_bytes()


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def rows_of(export):
    lines = map(json.loads, export.splitlines()[1:-1])
    return {(part, b64decode(field)): b64decode(value) for part, field, value in lines}


def store_collection(redis, name):
    """An export lists a collection's keys as they are."""
    for (part, field), value in rows_of(EXPORT).items():
        redis.hset(keys.CollectionKeys(name).part(part), field, value)


def test_results_in_redis_and_in_files_open_whole(standing, tmp_path):
    for key, fields in json.loads((FOLDER / "job_keys.json").read_text()).items():
        standing.redis.hset(key, mapping={b64decode(k): b64decode(v) for k, v in fields.items()})
    for job, stored in RESULTS.items():
        done = run_command(
            "result", job, "--json", "--out", tmp_path, env=environment(redis=standing.url)
        )
        assert holds(json.loads(done.stdout), stored), done.stderr
    (clustered,) = (each for each in RESULTS.values() if "clusters" in each)
    assert json_adapter(Result).validate_python(clustered).stats.checked == 5


@pytest.mark.parametrize("source", ["keys", "export"])
def test_a_collection_opens_whole_and_can_be_extended(standing, fleet, source):
    collection = fleet.collection(f"format-1-{source}")
    if source == "keys":
        store_collection(standing.redis, collection.name)
    else:
        collection.import_from(io.BytesIO(EXPORT))
    collection.export_to(again := io.BytesIO())
    assert rows_of(again.getvalue()) == rows_of(EXPORT)
    assert {each.representative: (each.size, each.signal) for each in collection.clusters()} == {
        "shoes": (1, "GREEN"),
        "lamp": (2, None),
        "leak": (1, "RED"),
        "own": (1, "RED"),
        "rain": (1, None),
    }

    texts = ["It is an otter.", "The shoes are under forty pounds."]
    result = fleet.submit(texts, ["otter"], collection=collection.name).result(timeout=120)
    assert [(each.link.kind, each.link.to) for each in result.responses] == [
        ("exact", "leak"),
        ("semantic", "shoes"),
    ]


def test_rows_that_cancelled_jobs_of_earlier_releases_left_are_cleared(standing, fleet):
    redis = standing.redis
    kept, only_strays, blocked = map(keys.CollectionKeys, ("strays", "only-strays", "blocked"))
    store_collection(redis, kept.name)
    for each in (kept, only_strays, blocked):
        redis.hset(each.part("vectors"), "c0000000000000000", b"vectors")
        redis.set(each.lock, keys.JobKeys("long-gone").record)

    fleet.collection(blocked.name).import_from(io.BytesIO(EXPORT))
    assert redis.hlen(blocked.part("vectors")) == 5
    redis.delete(keys.SURVEYED)  # As it is when the first upgraded worker starts.
    until(lambda: redis.hlen(kept.part("vectors")) == 5 and not redis.keys(only_strays.part("*")))
