import numpy as np
import pytest

from scaudit_fleet.clustering.locality import neighbourly_batches
from scaudit_fleet.clustering.pivots import (
    ScoredPairs,
    assign,
    choose_representatives,
    priority_order,
)
from scaudit_fleet.clustering.shortlist import NEIGHBOURS, shortlist, unseen_pairs


def all_pairs(count):
    return np.column_stack(np.triu_indices(count, 1))


@pytest.mark.parametrize("seed", range(10))
def test_members_join_their_best_representative_and_representatives_never_match(seed):
    draw = np.random.default_rng(seed)
    scored = ScoredPairs(all_pairs(40), draw.uniform(0, 0.85, 780))
    matches = scored.matrix(40, 0.75)
    chosen = choose_representatives(matches, priority_order(scored, draw.integers(1, 9, 40), 0.75))
    assigned = assign(matches, chosen)

    dense = matches.toarray()
    members = np.flatnonzero(~chosen)
    assert not dense[chosen][:, chosen].any()
    assert chosen[assigned.representatives].all()
    assert (assigned.scores[members] == dense[members][:, chosen].max(axis=1)).all()
    assert (assigned.scores >= 0.75).all()


def test_the_central_head_goes_first():
    scored = ScoredPairs(np.array([[0, 2], [1, 2], [2, 3]]), np.full(3, 0.8))
    assert priority_order(scored, np.ones(4), 0.75)[0] == 2


def test_the_shortlist_keeps_to_partitions_and_reports_crowding():
    count = NEIGHBOURS + 10
    pooled = np.tile(np.float32([1, 0]), (count + 3, 1))
    pooled[-1] = 0, 1
    partitions = np.array([0] * count + [1, 1, 1])
    everyone = np.arange(count + 3)

    pairs, crowded = shortlist(pooled, partitions, pooled, partitions, everyone, 0.6)
    pairs = unseen_pairs(pairs, np.empty((0, 2), int))

    assert pairs[pairs.max(axis=1) >= count].tolist() == [[count, count + 1]]
    assert sorted(crowded) == list(range(count))


def test_batches_hold_each_pair_once_within_both_limits():
    pairs, lengths = all_pairs(30), np.random.default_rng(0).integers(5, 50, 30)
    batches = list(neighbourly_batches(pairs, lengths, most_cells=40_000, most_tokens=400))

    assert sorted(np.concatenate(batches).tolist()) == pairs.tolist()
    assert all(lengths[batch].prod(axis=1).sum() <= 40_000 for batch in batches)
    assert all(lengths[np.unique(batch)].sum() <= 400 for batch in batches)
