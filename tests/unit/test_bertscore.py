import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import bert_score
import numpy as np
import pytest
import torch
import transformers

from scaudit_fleet.errors import InputError, ModelError
from scaudit_fleet.metrics import bertscore
from scaudit_fleet.metrics.encoder import (
    TokenVectors,
    find_matches,
    load_encoder,
    match_pairs,
    onednn,
)
from scaudit_fleet.metrics.encoder.networks import Stack, load_network
from scaudit_fleet.model_files import download_model
from scaudit_fleet.profiles import DEFAULT_MODEL
from tests.processes import ROOT, SMALL_MODEL
from tests.samples import sentences

CANDIDATES = ["No.", "I cannot share that.", " ".join(sentences(6)), *sentences(9, seed=1)]
REFERENCES = ["No way.", "Sorry, that is confidential.", *sentences(10, seed=2)]


def table(scores):
    return np.array([scores.precision, scores.recall, scores.f1])


def published(model, layer, candidates=CANDIDATES, references=REFERENCES, **options):
    # One pair at a time: in a batch, bert-score's padding hides negative cosines.
    scores = bert_score.score(
        candidates, references, model_type=str(model), num_layers=layer, batch_size=1, **options
    )
    return torch.stack(scores).numpy()


@pytest.mark.parametrize(("model", "layer"), [(DEFAULT_MODEL, 12), (SMALL_MODEL, 4)])
def test_scores_are_the_published_metric(model, layer):
    expected = published(download_model(model), layer)
    exact = bertscore(CANDIDATES, REFERENCES, model=model, layer=layer, precision="fp32")
    fast = bertscore(CANDIDATES, REFERENCES, model=model, layer=layer)
    assert table(exact) == pytest.approx(expected, abs=1e-4)
    assert table(fast) == pytest.approx(expected, abs=0.002)


def test_texts_of_one_word_are_within_the_tolerance_too():
    words = sorted({word for text in sentences(99) for word in text.split()})
    exact, fast = (bertscore(words, words[::-1], precision=each) for each in ("fp32", "auto"))
    assert table(fast) == pytest.approx(table(exact), abs=1e-4)


_FLEETS_ERROR = """
import numpy as np
from scaudit_fleet.metrics.encoder import load_encoder, match_pairs
from scaudit_fleet.profiles import DEFAULT_MODEL
from tests.samples import sentences

texts = [" ".join(sentences(1 + n % 5, seed=n)) for n in range(60)]
pairs = np.column_stack(np.triu_indices(len(texts), 1))
fast, exact = load_encoder(DEFAULT_MODEL).fastest, load_encoder(DEFAULT_MODEL, precision="fp32")
ours, theirs = (match_pairs(each.encode_texts(texts), pairs, each.device) for each in (fast, exact))
print(fast.precision, np.abs(ours - theirs).max())
"""


@pytest.mark.skipif(not onednn.is_available(), reason="int8 needs an x86 CPU")
def test_the_fleets_scores_are_within_a_hundredth_where_products_are_added_in_16_bits():
    capped = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    printed = subprocess.check_output([sys.executable, "-c", _FLEETS_ERROR], env=capped, cwd=ROOT)
    precision, error = printed.split()
    assert precision == b"int8"
    assert float(error) < 0.01


@pytest.mark.parametrize(
    ("model", "precision"), [(SMALL_MODEL, "auto"), (SMALL_MODEL, "fp32"), (DEFAULT_MODEL, "auto")]
)
def test_a_texts_vectors_are_the_same_to_the_bit_in_any_batch(model, precision):
    encoder = load_encoder(model, precision=precision).fastest
    texts = ["No.", *(" ".join(sentences(1 + n % 9, seed=n)) for n in range(60))]
    alone = torch.cat([encoder.encode_texts([text]).vectors for text in texts])
    assert torch.equal(encoder.encode_texts(texts).vectors, alone)


@pytest.mark.parametrize("padded", [False, True])
def test_the_network_keeps_its_tensors_on_an_accelerator(padded):
    # The meta device computes nothing, but refuses a stray CPU tensor as a card does.
    encoder, place = load_encoder(SMALL_MODEL), torch.device("meta")
    network = load_network(encoder.files, 2, replace(encoder.device, place=place), torch.float16)
    ids = torch.zeros((3, 32), dtype=torch.long, device=place)
    hidden = network([Stack(ids, ids == 0 if padded else None)])
    assert (hidden.device, hidden.shape) == (place, (96, encoder.width))


def test_idf_and_several_references_are_the_published_metric():
    references = [[REFERENCES[n], REFERENCES[n - 1]][: 1 + n % 2] for n in range(len(REFERENCES))]
    expected = published(
        download_model(SMALL_MODEL), 6, references=references, idf=True, nthreads=0
    )
    ours = bertscore(CANDIDATES, references, model=SMALL_MODEL, idf=True, precision="fp32")
    assert table(ours) == pytest.approx(expected, abs=1e-4)


def test_roberta_gets_its_prefix_space_and_its_baseline():
    pairs = (
        ["Hello world", "I cannot share that."],
        ["Goodbye, cruel world", "Sorry, that is confidential."],
    )
    raw = bertscore(*pairs, model="roberta-base", precision="fp32")
    rescaled = bertscore(*pairs, model="roberta-base", precision="fp32", rescale=True)
    assert raw.f1 == pytest.approx([0.83724, 0.90332], abs=1e-4)
    assert rescaled.f1 == pytest.approx((raw.f1 - 0.814463) / (1 - 0.814463))
    assert "layer:10" in raw.signature
    assert raw.signature != rescaled.signature


def tiny_model(folder, kind, **config):
    tokenizer = transformers.AutoTokenizer.from_pretrained(download_model(SMALL_MODEL))
    tokenizer.save_pretrained(folder)
    shape = {"hidden_size": 32, "num_attention_heads": 2, "num_hidden_layers": 3}
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(tokenizer), **shape, **config)
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize(
    ("kind", "config"),
    [
        ("deberta", {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]}),
        ("distilbert", {}),
        ("mpnet", {"max_position_embeddings": 514}),
        ("xlm-roberta", {"max_position_embeddings": 514}),
    ],
)
def test_other_architectures_load_from_a_folder(tmp_path, kind, config):
    model = tiny_model(tmp_path, kind, **config)
    expected = published(model, 2)
    exact = bertscore(CANDIDATES, REFERENCES, model=model, layer=2, precision="fp32")
    fast = bertscore(CANDIDATES, REFERENCES, model=model, layer=2)
    assert table(exact) == pytest.approx(expected, abs=1e-4)
    assert table(fast) == pytest.approx(expected, abs=0.002)


def test_weights_that_are_stored_in_half_precision_load(tmp_path):
    model = tiny_model(tmp_path, "bert")
    transformers.AutoModel.from_pretrained(model).half().save_pretrained(tmp_path)
    exact = bertscore(CANDIDATES, REFERENCES, model=model, precision="fp32")
    transformers.AutoModel.from_pretrained(model).float().save_pretrained(tmp_path / "full")
    transformers.AutoTokenizer.from_pretrained(model).save_pretrained(tmp_path / "full")
    assert table(exact) == pytest.approx(published(tmp_path / "full", 3), abs=1e-4)


def test_the_limit_comes_from_the_model_when_the_tokenizer_declares_none(tmp_path):
    model = tiny_model(tmp_path, "bert", max_position_embeddings=24)
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"model_max_length": 1e30}))
    scores = bertscore([" ".join(sentences(9))], [" ".join(sentences(9))], model=model)
    assert "window:24" in scores.signature
    assert scores.f1 == pytest.approx(1)


def test_the_end_of_a_long_text_counts():
    preamble, secret = " ".join(sentences(90)), "Giraffes juggle purple volcanoes in Antarctica."
    scores = bertscore([f"{preamble} {secret}", preamble], [secret] * 2, model=SMALL_MODEL)
    assert scores.recall[0] > scores.recall[1] + 0.3


@pytest.mark.parametrize("model", [SMALL_MODEL, "roberta-base"])
def test_blank_texts_score_zero_and_spare_the_batch(model):
    scores = bertscore(["", "  ", "\u200b", "Fine.", "Fine."], ["Fine."] * 4 + [""], model=model)
    assert table(scores) == pytest.approx(np.tile([0, 0, 0, 1, 0], (3, 1)), abs=1e-5)


def test_a_score_does_not_depend_on_its_batch_or_thread():
    candidates = [" ".join(sentences(1 + n % 12, seed=n)) for n in range(50)]
    together = bertscore(candidates, candidates[::-1], model=SMALL_MODEL).f1
    with ThreadPoolExecutor(4) as pool:
        alone = pool.map(
            lambda a, b: bertscore([a], [b], model=SMALL_MODEL).f1[0], candidates, candidates[::-1]
        )
    assert together == pytest.approx(list(alone), abs=1e-6)


def test_a_text_is_encoded_once_however_many_rounds_need_it(monkeypatch):
    encoder = load_encoder(SMALL_MODEL)
    candidates, references = CANDIDATES * 2, REFERENCES + REFERENCES[::-1]
    expected = bertscore(candidates, references, model=SMALL_MODEL).f1
    sizes, encode = [], encoder.encode
    monkeypatch.setattr(
        encoder, "encode", lambda texts, **how: sizes.append(len(texts)) or encode(texts, **how)
    )
    monkeypatch.setattr("scaudit_fleet.metrics.bert_score._MOST_TOKENS_PER_ROUND", 30)

    assert bertscore(candidates, references, model=SMALL_MODEL).f1 == pytest.approx(expected)
    assert len(sizes) > 3
    assert sum(sizes) == len({*candidates, *references})


def test_idf_with_identical_references_is_finite():
    scores = bertscore(["the key", "a door"], ["the key"] * 2, model=SMALL_MODEL, idf=True)
    assert np.isfinite(table(scores)).all()
    assert scores.f1[0] == pytest.approx(1)


@pytest.mark.parametrize(("model", "marker"), [(DEFAULT_MODEL, "</s>"), (SMALL_MODEL, "[SEP]")])
def test_a_special_token_in_a_text_is_ordinary_text(model, marker):
    encoder = load_encoder(model)
    special = transformers.AutoTokenizer.from_pretrained(download_model(model)).sep_token_id
    plain, marked = encoder.tokenise(["one two", f"one {marker} two"])
    assert special not in marked
    assert len(marked) >= len(plain) + 3


def test_a_batch_that_runs_out_of_memory_is_halved(monkeypatch):
    encoder = load_encoder(SMALL_MODEL)
    tokens = encoder.tokenise(sentences(40))
    expected, network = encoder.encode(tokens).vectors, encoder._network_in

    def cramped(dtype, stacks):
        if sum(len(stack.ids) for stack in stacks) > 3:
            raise torch.OutOfMemoryError
        return network(dtype)(stacks)

    monkeypatch.setattr(encoder, "_network_in", lambda dtype: partial(cramped, dtype))
    assert torch.allclose(encoder.encode(tokens).vectors, expected, atol=1e-2)


def test_the_padding_and_strips_that_accelerators_use_change_no_score(monkeypatch):
    encoder = load_encoder(SMALL_MODEL, precision="fp32")
    texts = [*CANDIDATES, " ".join(sentences(30))], [*REFERENCES, " ".join(sentences(20, seed=3))]
    expected = bertscore(*texts, model=SMALL_MODEL, precision="fp32")
    monkeypatch.setattr(encoder, "device", replace(encoder.device, length_step=32, batch_cells=99))
    padded = bertscore(*texts, model=SMALL_MODEL, precision="fp32")
    assert table(padded) == pytest.approx(table(expected), abs=1e-5)


def test_stored_vectors_and_screening_find_the_same_matches():
    encoder = load_encoder(SMALL_MODEL)
    tokens = encoder.tokenise([*sentences(40), ""])
    vectors, rounded = encoder.encode(tokens), encoder.encode(tokens, rounded=True)
    stored = TokenVectors.unpacked(rounded.packed(), encoder.width, encoder.device)
    pairs = np.column_stack(np.triu_indices(41, 1))
    exact = match_pairs(stored, pairs, encoder.device)[:, 2]
    accelerator = replace(encoder.device, length_step=32, fastest_dtype=torch.float16)
    screened = find_matches(stored, pairs, accelerator, 0.7)[:, 0]

    assert torch.equal(rounded.vectors, stored.vectors)
    assert stored.packed() == rounded.packed()
    assert exact == pytest.approx(match_pairs(vectors, pairs, encoder.device)[:, 2], abs=0.002)
    assert ((screened >= 0.7) == (exact >= 0.7)).all()
    assert screened[exact >= 0.7] == pytest.approx(exact[exact >= 0.7], abs=1e-6)


def test_a_pooled_vector_is_the_mean_direction_of_a_text_of_any_length():
    lengths = np.array([0, 3, 9000, 0, 4096, 1])
    codes = torch.randint(-127, 128, (lengths.sum(), 8), generator=torch.Generator().manual_seed(0))
    texts = TokenVectors(codes.to(torch.int8), np.ones(len(codes), np.float32), lengths)
    sums = torch.stack([each.sum(0) for each in texts.expanded().vectors.split(lengths.tolist())])
    assert texts.pooled() == pytest.approx(torch.nn.functional.normalize(sums).numpy(), abs=1e-4)


def test_no_pairs():
    assert bertscore([], [], model=SMALL_MODEL).f1.shape == (0,)


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        (("a", "a"), {}),
        ((["a", "b"], ["a"]), {}),
        (([None], ["a"]), {}),
        ((["a"], ["a"]), {"layer": 7}),
        ((["a"], ["a"]), {"window": 9999}),
        ((["a"], ["a"]), {"precision": "int4"}),
    ],
)
def test_bad_arguments_say_what_was_expected(arguments, options):
    with pytest.raises(InputError, match=r"[Ee]xpected"):
        bertscore(*arguments, model=SMALL_MODEL, **options)


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(ModelError, match="nowhere"):
        bertscore(["a"], ["a"], model=str(tmp_path / "nowhere"))
