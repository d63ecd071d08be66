"""Which worker gets which unit, where workers keep the vectors that they make."""

import random

import numpy as np
import pytest

from scaudit_fleet.clustering.locality import pair_holders
from scaudit_fleet.clustering.topics import Topics
from scaudit_fleet.jobs import NO_HOLDER
from scaudit_fleet.tasks.choosing import choose_unit

ME, OTHER = 7, 8


@pytest.mark.parametrize(
    ("holders", "running", "last", "chosen"),
    [
        ([OTHER, OTHER, ME, ME], [], None, 2),
        ([OTHER] * 3, [0], None, None),  # It will soon have done them.
        ([OTHER] * 3, [], None, 0),  # It may be dead.
        ([OTHER] * 9, [0], None, 5),  # It is far behind.
        ([NO_HOLDER] * 9, [], None, 0),
        ([NO_HOLDER] * 9, [0], None, 5),
        ([NO_HOLDER] * 9, [0, 5], 5, 6),
    ],
)
def test_a_worker_takes_its_own_units_and_then_those_far_from_others(
    holders, running, last, chosen
):
    free = np.setdiff1d(np.arange(len(holders)), running).astype(int)
    assert choose_unit(free, np.array(running, int), np.array(holders), ME, last) == chosen


def test_a_text_that_many_pairs_need_is_the_one_that_is_encoded_again():
    pairs, holders = np.array([[0, 1], [0, 2], [0, 3], [0, 4]]), np.array([ME, ME, *[OTHER] * 3])
    assert pair_holders(pairs, holders, np.full(5, 10)).tolist() == [ME, OTHER, OTHER, OTHER]


def test_texts_on_one_subject_come_together():
    draw, subjects = random.Random(0), np.arange(800) % 20
    texts = [" ".join(f"w{each}x{draw.randrange(30)}" for _ in range(15)) for each in subjects]
    in_order = subjects[np.argsort(Topics.of(texts).places(texts), kind="stable")]
    assert np.count_nonzero(np.diff(in_order)) < 60


def test_texts_that_share_no_telling_word_have_no_topics():
    assert not len(Topics.of([f"Denied {n}" for n in range(300)]).centres)
