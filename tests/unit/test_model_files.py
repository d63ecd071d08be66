import json

import pytest
from safetensors.torch import load_file, save_file

from scaudit_fleet.errors import ModelError
from scaudit_fleet.metrics import bertscore
from scaudit_fleet.model_files import download_model, locate_model
from tests.processes import SMALL_MODEL


def small_model_in(folder, shards):
    """With its weights as `shards` deals them out, by file name."""
    source = download_model(SMALL_MODEL)
    folder.mkdir(parents=True)
    for name in ("config.json", "tokenizer.json"):
        (folder / name).write_bytes((source / name).read_bytes())
    dealt = shards(load_file(source / "model.safetensors"))
    for name, weights in dealt.items():
        save_file(weights, folder / name)
    weight_map = {key: name for name, weights in dealt.items() for key in weights}
    index = {"metadata": {}, "weight_map": weight_map}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    return folder


def halves(weights):
    rows = list(weights.items())
    return {f"model-0000{n + 1}-of-00002.safetensors": dict(rows[n::2]) for n in range(2)}


def test_weights_under_other_names_are_refused(tmp_path):
    folder = small_model_in(
        tmp_path / "m", lambda all_: halves({f"x.{k}": v for k, v in all_.items()})
    )
    with pytest.raises(ModelError, match="do not match its architecture"):
        bertscore(["a"], ["b"], model=str(folder))


def test_a_sharded_model_loads_offline_at_the_revision_that_is_pinned(tmp_path, monkeypatch):
    expected, home = (
        bertscore(["a cat"], ["a dog"], model=SMALL_MODEL).f1,
        tmp_path / "models--x--y",
    )
    newest, pinned = (small_model_in(home / "snapshots" / (each * 40), halves) for each in "ab")
    (home / "refs").mkdir()
    (home / "refs" / "main").write_text(newest.name)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    assert locate_model("x/y").folder == newest
    scores = bertscore(["a cat"], ["a dog"], model="x/y", revision=pinned.name)
    assert (scores.f1, pinned.name in scores.signature) == (
        pytest.approx(expected, abs=0.004),
        True,
    )
    next(newest.glob("model-*")).unlink()
    with pytest.raises(ModelError, match="could not be fetched"):
        locate_model("x/y")
