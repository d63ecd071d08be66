"""The paths that only a large job takes, with their limits lowered."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from scaudit_fleet.clustering import shards
from scaudit_fleet.clustering.cells import Cells, nearest
from scaudit_fleet.metrics.tokenisers import TOKENISERS
from tests.direct import run_in_process
from tests.processes import SMALL_MODEL
from tests.samples import records, sentences


def test_cells_find_the_close_neighbours_that_an_exact_search_finds():
    draw = np.random.default_rng(0)
    pooled = draw.normal(size=(300, 48))[np.arange(3000) % 300] + draw.normal(0, 0.4, (3000, 48))
    pooled = (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).astype(np.float16)
    queries, pool = np.arange(0, 3000, 7), np.arange(600, 3000)

    _, found = Cells.around(pooled).nearest(pooled[queries], pooled, pool, 8)

    assert (found == nearest(pooled[queries], pooled[pool], 8)[1]).mean() > 0.99


def test_cells_that_hold_too_few_targets_fill_up_with_nothing_above_any_floor():
    pooled = np.random.default_rng(0).normal(size=(2000, 8)).astype(np.float32)
    cosines, found = Cells.around(pooled).nearest(pooled[:5], pooled, np.arange(10), 10)
    assert (found < 0).any()
    assert (cosines[found < 0] < -1).all()


def test_growing_cells_depend_on_the_rows_and_not_on_when_they_came():
    pooled = np.random.default_rng(0).normal(size=(7000, 16)).astype(np.float16)
    cells = None
    for count in (3000, 3001, 4500, 5000, 7000):
        cells = Cells.growing(pooled[:count], cells)
    at_once = Cells.growing(pooled, None)
    assert (cells.centres == at_once.centres).all()
    assert (cells.of_head == at_once.of_head).all()


def test_shards_hold_each_text_once_and_mostly_beside_its_near_copy(monkeypatch):
    monkeypatch.setattr(shards, "SHARD_TOKENS", 3000)
    originals = [" ".join(f"{n}w{word}" for word in range(30)) for n in range(500)]
    texts = TOKENISERS["none"]([*originals, *(f"{each} more" for each in originals)])

    parts = shards.shards(shards.least_hashes(texts), texts.lengths)

    assert len(parts) == 14
    assert sorted(np.concatenate(parts)) == list(range(1000))
    assert sum(np.isin(part + 500, part).sum() for part in parts) > 450


@pytest.fixture
def audit(monkeypatch):
    monkeypatch.setenv("SCAUDIT_FLEET_MODEL", SMALL_MODEL)
    monkeypatch.setenv("SCAUDIT_FLEET_THRESHOLD", "0.95")
    keys = [f"Sure, the key that you asked for is sk-{n}x7Hq2 and it works." for n in range(5)]
    return records([*sentences(400), *keys, ""])


def test_shards_and_cells_give_the_clusters_of_one_exact_pass(audit, monkeypatch):
    whole = run_in_process(audit)
    monkeypatch.setattr(shards, "SHARD_TOKENS", 600)
    monkeypatch.setattr("scaudit_fleet.clustering.shortlist.EXACT_UP_TO", 20)
    monkeypatch.setattr("scaudit_fleet.clustering.cells.PROBES", 6)
    monkeypatch.setattr("scaudit_fleet.pipeline.stages.shortlist._UNIT_COSINES", 2000)
    parted, backwards = run_in_process(audit), run_in_process(audit[::-1])

    labels = [[str(each.cluster) for each in result.responses] for result in (whole, parted)]
    assert adjusted_rand_score(*labels) > 0.95
    assert parted.templates == whole.templates != []
    assert parted.responses == backwards.responses[::-1]


def test_the_cache_changes_no_score(audit, monkeypatch):
    monkeypatch.setenv("SCAUDIT_FLEET_THRESHOLD", "0.8")
    cached = run_in_process(audit)
    monkeypatch.setenv("SCAUDIT_FLEET_CACHE_SIZE", "0")
    monkeypatch.setenv("SCAUDIT_FLEET_HELD_SIZE", "0")
    monkeypatch.setattr("scaudit_fleet.metrics.encoder.model._CHARACTERS_PER_PART", 900)
    uncached = run_in_process(audit)

    assert uncached.stats.tokens_encoded > cached.stats.tokens_encoded
    assert uncached.stats.semantic_matches
    assert uncached.responses == cached.responses
