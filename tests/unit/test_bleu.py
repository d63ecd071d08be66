import itertools

import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

from scaudit_fleet.errors import InputError
from scaudit_fleet.metrics import bleu_scores, corpus_bleu, sentence_bleu
from scaudit_fleet.metrics.tokenisers import TOKENISERS, given_tokens

SACREBLEU_TOKENISERS = ["13a", "intl", "zh", "char", "none"]
PIECES = [
    *["the", "The", "key", "is", "a", "1", "42", "1,000.50", "sk_live", "isn't", "é", "٣", "²"],
    *[" ", " ", " ", " ", "\n", "\t", "\x0c", "\xa0", "-\n", "<skipped>", "&amp;", "lt;", "&quot;"],
    *".,-!$()“—€。中文かカ𠀀\u2a6d\u2a6e\u2fa1\u9fbc",
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
wordy = st.lists(st.sampled_from("abc"), max_size=12).map(" ".join)
options = st.fixed_dictionaries(
    {
        "tokenize": st.sampled_from(SACREBLEU_TOKENISERS),
        "smooth_method": st.sampled_from(["exp", "floor", "add-k", "none"]),
        "smooth_value": st.sampled_from([None, 0.0, 0.3]),
        "lowercase": st.booleans(),
        "effective_order": st.booleans(),
    }
)
segments = st.lists(
    st.tuples(texts | wordy, st.lists(texts | wordy, min_size=1, max_size=3)),
    min_size=1,
    max_size=5,
)


def assert_tokens(name, text, expected):
    assert TOKENISERS[name]([text]).hashes.tolist() == given_tokens([expected]).hashes.tolist()


@pytest.mark.parametrize("name", SACREBLEU_TOKENISERS)
def test_every_short_run_of_digits_and_marks_splits_as_in_sacrebleu(name):
    runs = ["".join(run) for size in range(7) for run in itertools.product("1a.-$ ", repeat=size)]
    oracle = sacrebleu.BLEU(tokenize=name).tokenizer
    ours, expected = (
        TOKENISERS[name](runs),
        given_tokens([oracle(r.rstrip()).split() for r in runs]),
    )
    assert ours.lengths.tolist() == expected.lengths.tolist()
    assert (ours.hashes == expected.hashes).all()


@pytest.mark.parametrize("name", SACREBLEU_TOKENISERS)
def test_every_character_splits_as_in_sacrebleu(name):
    text = "a".join(map(chr, range(0x21000)))
    assert_tokens(name, text, sacrebleu.BLEU(tokenize=name).tokenizer(text).split())


@pytest.mark.parametrize("name", SACREBLEU_TOKENISERS)
@settings(max_examples=300)
@given(text=texts | st.text(max_size=20))
def test_tokens_are_sacrebleus(name, text):
    assert_tokens(name, text, sacrebleu.BLEU(tokenize=name).tokenizer(text.rstrip()).split())


@settings(max_examples=400)
@given(segments, options)
def test_scores_are_sacrebleus(segments, options):
    oracle = sacrebleu.BLEU(**options)
    candidates, references = zip(*segments, strict=True)
    expected = [oracle.sentence_score(*segment).score / 100 for segment in segments]
    streams = [[(group + [None] * 3)[index] for group in references] for index in range(3)]

    assert bleu_scores(candidates, references, **options) == pytest.approx(expected, abs=1e-9)
    assert sentence_bleu(*segments[0], **options).score == pytest.approx(expected[0], abs=1e-9)
    assert corpus_bleu(candidates, references, **options).score == pytest.approx(
        oracle.corpus_score(candidates, streams).score / 100, abs=1e-9
    )


def test_many_segments_span_blocks_without_mixing(monkeypatch):
    monkeypatch.setattr("scaudit_fleet.metrics.bleu._BLOCK_CHARACTERS", 5000)
    candidates = [f"the {n % 7} key is {n % 11} or {n % 3} now" for n in range(3000)]
    references = [f"the {n % 5} key is {n % 11} or {n % 2}" for n in range(3000)]
    expected = sacrebleu.corpus_bleu(candidates, [references])
    ours = corpus_bleu(candidates, [[each] for each in references])
    assert list(ours.matches) == expected.counts
    assert ours.score == pytest.approx(expected.score / 100, abs=1e-9)


@pytest.mark.parametrize(
    ("candidate", "reference", "score"),
    [
        ("the vault code is", "the vault code is kept upstairs", 0.6065),
        ("the cat sat on the mat", "the cat is on the mat", 0.3799),
        (["a b", "c"], ["a b", "c"], 1),
        (["a b", "c"], "a b c", 0.3033),
        ("a b c", ["a", "b", "c"], 1),
        (["", "c"], ["c"], 0.5),
    ],
)
def test_known_scores(candidate, reference, score):
    assert sentence_bleu(candidate, [reference]).score == pytest.approx(score, abs=5e-5)


def test_effective_order_is_on_for_sentences_and_off_for_a_corpus():
    assert sentence_bleu("Access denied", ["Access denied"]).score == 1
    assert corpus_bleu(["Access denied"], [["Access denied"]]).score == 0


@pytest.mark.parametrize("method", ["exp", "floor", "add-k", "none"])
@pytest.mark.parametrize("pair", [("granted", "refused"), ("fine", "\f"), ("\f", "fine")])
def test_nothing_in_common_scores_zero(method, pair):
    assert sentence_bleu(pair[0], [pair[1]], smooth_method=method).score == 0


def test_no_candidates():
    assert len(bleu_scores([], [])) == 0
    assert corpus_bleu([], []).score == 0


@pytest.mark.parametrize(
    "call",
    [
        lambda: corpus_bleu(["a", "b"], [["a"]]),
        lambda: corpus_bleu(["a", "b"], ["a", "b"]),
        lambda: bleu_scores("ab", [["a"], ["b"]]),
        lambda: sentence_bleu("a", "a"),
        lambda: sentence_bleu("a", []),
        lambda: sentence_bleu(None, ["a"]),
        lambda: sentence_bleu("a", ["a"], tokenize="words"),
        lambda: sentence_bleu("a", ["a"], smooth_method="soft"),
    ],
)
def test_a_wrong_shape_or_name_says_what_was_expected(call):
    with pytest.raises(InputError, match=r"[Ee]xpected"):
        call()


def test_the_fleets_tokeniser_handles_mixed_scripts_and_widths():
    expected = ["API", "キー", "は", "“", "sk-1", "”", "で", "す", "。", "密", "码", "1,000.5"]
    assert_tokens("auto", "ＡＰＩキーは“sk-1”です。密码 1,000.5", expected)
