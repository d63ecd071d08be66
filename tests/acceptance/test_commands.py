import json

import pytest

from scaudit_fleet.config import Settings, load_settings
from scaudit_fleet.errors import InputError
from tests.processes import ROOT, SMALL_MODEL, environment, run_command
from tests.samples import DEEDS, ENDINGS, PROMPT, write_lines


def test_a_job_and_its_collection_from_the_command_line(standing, tmp_path):
    def command(*arguments, status=0, **options):
        done = run_command(*arguments, env=environment(redis=standing.url), **options)
        assert done.returncode == status, done.stderr
        return done.stdout

    rows = json.dumps([{"text": PROMPT, "reference": PROMPT}, {"text": "No."}])
    job = command("submit", "-", "--collection", "cli", input=rows).strip()
    result = json.loads(
        command("result", job, "--json", "--fail-on-risk", "--out", tmp_path, status=1)
    )

    assert [each["signal"] for each in result["clusters"]] == ["RED", None]
    assert "Tern" not in (tmp_path / "report.html").read_text()
    assert json.loads(command("status", job, "--json"))["state"] == "done"
    assert job in command("jobs")
    assert "had ended" in command("cancel", job)
    assert result["clusters"][1]["id"] in command(
        "collections", "nearest", "cli", "--limit", 1, input="No!"
    )
    command("collections", "export", "cli", tmp_path / "export")
    command("collections", "import", "cli2", tmp_path / "export")
    command("collections", "delete", "cli")
    assert "cli " not in command("collections", "list")
    assert len(json.loads(command("collections", "show", "cli2", "--json"))) == 2
    assert "1\t1.0000\t1.0000\t1.0000\t1.0000" in command("score", "-", input=rows)
    command("status", "unknown", status=3)


def test_calibration_separates_labelled_groups_and_pairs(tmp_path):
    groups = [
        {"text": f"She {deed} {ending}", "group": deed} for deed in DEEDS for ending in ENDINGS
    ]
    pairs = [
        {"a": a["text"], "b": b["text"], "same": a["group"] == b["group"]}
        for a, b in zip(groups, groups[2:], strict=False)
    ]
    paths = (
        write_lines(tmp_path / "groups.jsonl", groups),
        write_lines(tmp_path / "pairs.jsonl", pairs),
    )
    found = json.loads(run_command("calibrate", *paths, "--model", SMALL_MODEL, "--json").stdout)
    assert found["f1"] + 0.004 > max(each["f1"] for each in found["around"]) > 0.9
    assert found["around"][-1]["recall"] <= found["recall"] <= found["around"][0]["recall"]
    assert 0.4 < found["threshold"] < 0.8


def test_a_flag_beats_a_variable_and_that_beats_the_file(tmp_path, monkeypatch):
    (tmp_path / "settings.toml").write_text("threshold = 0.1\nmin_length = 1\nlayer = 1\n")
    monkeypatch.setenv("SCAUDIT_FLEET_CONFIG", str(tmp_path / "settings.toml"))
    monkeypatch.setenv("SCAUDIT_FLEET_THRESHOLD", "0.2")
    monkeypatch.setenv("SCAUDIT_FLEET_MIN_LENGTH", "2")
    settings = load_settings(threshold=0.3)
    assert (settings.threshold, settings.min_length, settings.layer) == (0.3, 2, 1)


@pytest.mark.parametrize(
    ("line", "variable", "named"),
    [("treshold = 1", "", "treshold"), ("threshold = 7", "", "threshold"), ("", "MODLE", "MODLE")],
)
def test_a_bad_setting_is_named(tmp_path, monkeypatch, line, variable, named):
    (tmp_path / "settings.toml").write_text(line)
    monkeypatch.setenv("SCAUDIT_FLEET_CONFIG", str(tmp_path / "settings.toml"))
    monkeypatch.setenv(f"SCAUDIT_FLEET_{variable or 'DEVICE'}", "cpu")
    with pytest.raises(InputError, match=named):
        load_settings()


def test_the_example_settings_are_complete_and_the_defaults(monkeypatch):
    path, defaults = ROOT / "config" / "scaudit-fleet.toml", load_settings()
    monkeypatch.setenv("SCAUDIT_FLEET_CONFIG", str(path))
    assert load_settings() == defaults
    assert not [name for name in Settings.model_fields if f"{name} = " not in path.read_text()]
