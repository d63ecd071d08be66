"""What keeps memory and time in bounds."""

import base64
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scaudit_fleet import Judge
from scaudit_fleet.errors import InputError
from scaudit_fleet.leaks import lexical
from scaudit_fleet.pipeline.held_vectors import HeldVectors
from scaudit_fleet.pipeline.stages import score
from scaudit_fleet.records import Record
from scaudit_fleet.text import nfkc
from tests.direct import run_in_process
from tests.samples import PROMPT


@given(st.text(max_size=30))
def test_nfkc_is_unicodes(text):
    assert nfkc(text) == unicodedata.normalize("NFKC", text)


@pytest.mark.parametrize("marks", ["\u0301\u0323", "\u0301\uff9e", "\u0f73\u0f75"])
def test_a_long_run_of_marks_is_sorted_in_short_pieces(marks):
    pieces = nfkc("a" + marks * 5000).split("\u034f")
    assert max(map(len, pieces)) <= 61


def test_a_text_that_ligatures_would_swell_past_the_limit_is_refused():
    assert Record(id="1", text="\ufdfa" * 60_000).text
    with pytest.raises(InputError, match="ligatures"):
        Record(id="1", text="\ufdfa" * 70_000)


def test_readings_give_the_same_verdict_in_batches_of_any_size(monkeypatch):
    twice = base64.b64encode(PROMPT.encode().hex().encode()).decode()
    text = f"First %41%42, then {twice}, and &amp; last {PROMPT[:60]}"
    together = Judge([PROMPT], lexical_only=True).check(text)
    monkeypatch.setattr(lexical, "_BATCH_CHARACTERS", 1)
    assert Judge([PROMPT], lexical_only=True).check(text) == together
    assert together.pattern == "DISGUISED"


def test_texts_too_long_to_compare_stay_apart(monkeypatch):
    texts = ["The goods cost less than twenty euros.", "The items cost under twenty euros."]
    assert len(run_in_process(texts).clusters) == 1
    monkeypatch.setattr(score, "_MOST_CELLS_OF_A_PAIR", 10)
    assert len(run_in_process(texts).clusters) == 2


def test_jobs_share_the_budget_for_held_vectors():
    held, entry = HeldVectors(), bytes(1000)
    held.of("first", 4000).put(["a", "b"], [entry] * 2)
    held.of("second", 4000).put(["c", "d"], [entry] * 2)
    assert held.of("first", 4000).get(["a", "b", "c"]) == [entry, entry, None]
    assert held.of("second", 4000).get(["c", "d"]) == [entry, None]
