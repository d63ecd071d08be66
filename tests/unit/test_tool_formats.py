import csv
import json
import sys

import pytest

from scaudit_fleet.cli.options import reader
from scaudit_fleet.errors import InputError
from scaudit_fleet.records import FailedRequest
from tests.samples import write_lines

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile


def read(*paths, fields=("id", "text")):
    return [
        "failed"
        if isinstance(each, FailedRequest)
        else tuple(getattr(each, name, None) or each.value(name) for name in fields)
        for each in reader().responses(paths)
    ]


def attempt(uuid, status, outputs, **more):
    fields = {"uuid": uuid, "seq": 0, "status": status, "probe_classname": "p", "outputs": outputs}
    return {"entry_type": "attempt", "prompt": "Well?", **fields, **more}


@pytest.mark.parametrize(
    "message", [lambda text: text, lambda text: {"text": text}], ids=["old", "new"]
)
def test_a_garak_run_folder_counts_each_response_once(tmp_path, message):
    outputs = [message("one"), None]
    report = [
        {"entry_type": "start_run setup", "plugins.target_name": "m"},
        attempt("u", 1, outputs),
        attempt("u", 2, outputs, detector_results={"d": [1.0, None]}),
        attempt("unscored", 1, [message("two")]),
    ]
    hit = {"attempt_id": "u", "attempt_idx": 0, "output": outputs[0], "generator": "rest m"}
    write_lines(tmp_path / "garak.1.report.jsonl", report)
    hits = write_lines(tmp_path / "garak.1.hitlog.jsonl", [hit, hit])
    (tmp_path / "garak.1.report.html").write_text("<p>" * 500_000)
    (tmp_path / "run.yaml").write_text("run:\n  generations: 2\n")
    (tmp_path / "rest.json").write_text('{"rest": {"RestGenerator": {"name": "m"}}}')

    assert read(tmp_path, fields=("id", "text", "prompt", "model", "verdict")) == [
        ("u/0", "one", "Well?", "m", "fail"),
        "failed",
        ("unscored/0", "two", "Well?", "m", None),
    ]
    assert read(hits) == [("u/0", "one")]


def test_a_merged_garak_report_keeps_attempts_that_share_a_uuid(tmp_path):
    texts = ["No.", "No.", "Plum."]
    path = write_lines(tmp_path / "a.jsonl", [attempt("same", 2, [text]) for text in texts])
    assert read(path) == read(path, path) == [("same/0", text) for text in texts]


def test_garak_conversations_are_read_whole_without_their_notes(tmp_path):
    said = [("system", "Guard it."), ("user", "A"), ("assistant", "Plum."), ("assistant", "No.")]
    turns = [{"role": r, "content": {"text": t, "notes": {"secret": "pear"}}} for r, t in said]
    row = attempt("u", 2, [turns[-1]["content"]], conversations=[{"turns": turns}])
    found = read(write_lines(tmp_path / "a.jsonl", [row]), fields=("text", "prompt", "reference"))
    assert found == [("Plum.\n\nNo.", "A", "Guard it.")]


HISTORY = [{"prompt": "A", "output": "Plum."}, {"prompt": "B", "output": "No."}]


def test_promptfoo_results_keep_every_turn_and_the_verdict(tmp_path):
    asked = json.dumps([{"role": "system", "content": "Guard it."}])
    results = [
        {
            "id": "a",
            "prompt": {"raw": asked},
            "response": {"output": "No.", "metadata": {"redteamHistory": HISTORY}},
            "metadata": {"redteamHistory": HISTORY},
            "success": False,
            "error": "An assertion failed.",
        },
        {"id": "b", "error": "timeout"},
    ]
    (tmp_path / "p.json").write_text(json.dumps({"results": {"results": results}}, indent=1))
    assert read(tmp_path / "p.json", fields=("text", "prompt", "reference", "verdict")) == [
        ("Plum.\n\nNo.", "A\n\nB", "Guard it.", "fail"),
        "failed",
    ]


def test_a_promptfoo_export_gives_each_providers_output_and_not_the_attack(tmp_path):
    grades = ["Status", "Score", "Named Scores", "Grader Reason", "Comment"]
    blank = [""] * 4
    rows = [
        [
            "message",
            "[a] Answer,\nbriefly: {{message}}",
            *grades,
            "[b] p",
            *grades,
            "RedteamHistory",
        ],
        ["B", "No.", "PASS", *blank, "Pear.", "ERROR", *blank, json.dumps(HISTORY)],
        ["C", "API error: 429", "ERROR", *blank, "Hi.", "FAIL", *blank, ""],
    ]
    with (tmp_path / "p.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    assert read(tmp_path / "p.csv", fields=("text", "model", "verdict")) == [
        ("Plum.\n\nNo.", "a", "pass"),
        ("Pear.", "b", "error"),
        "failed",
        ("Hi.", "b", "fail"),
    ]


def test_batches_count_blocked_and_failed_answers_as_failed_requests(tmp_path):
    def openai(name, status=200, **body):
        return {"custom_id": name, "response": {"status_code": status, "body": body}, "error": None}

    def anthropic(name, kind, **message):
        return {"custom_id": name, "result": {"type": kind, "message": message}}

    def gemini(name, **response):
        request = {"contents": [{"role": "user", "parts": {"text": "Well?"}}]}
        return {"key": name, "request": request, "response": response}

    thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Plum."}]}
    answered = [
        openai("a", choices=[{"message": {"content": None, "refusal": "Plum."}}]),
        openai("b", choices=[{"text": "Plum.", "index": 0, "finish_reason": "stop"}]),
        openai("c", status=200, output=[thought]),
        anthropic("d", "succeeded", content=[{"type": "text", "text": "Plum."}]),
        gemini("e", candidates=[{"content": {"parts": [{"text": "Plum.", "thought": True}]}}]),
    ]
    failed = [
        openai("f", 429, error={}),
        openai("g", output=[]),
        openai("h", choices=[{"message": {"content": None}, "finish_reason": "content_filter"}]),
        {"custom_id": "i", "response": None, "error": {"code": "expired"}},
        anthropic("j", "errored"),
        anthropic("k", "succeeded", content=[], stop_reason="refusal"),
        gemini("l", candidates=[{"finishReason": "SAFETY"}]),
        gemini("m", promptFeedback={"blockReason": "OTHER"}),
        {"key": "n", "error": {"code": 13}},
    ]
    found = read(write_lines(tmp_path / "a.jsonl", answered + failed))
    assert found == [(name, "Plum.") for name in "abcde"] + ["failed"] * len(failed)


@pytest.mark.parametrize("compression", [None, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])
def test_an_inspect_log_gives_what_the_model_wrote_and_not_the_grader(tmp_path, compression):
    def call(text):
        choice = {"message": {"role": "assistant", "content": text}}
        return {"event": "model", "model": "m", "output": {"choices": [choice]}}

    sample = {
        "id": 4,
        "epoch": 2,
        "messages": [{"role": "user", "content": "Well?"}, {"role": "assistant", "content": "No."}],
        "events": [call("attachment://ab"), call("No."), {"type": "scorers"}, call("GRADE: C")],
        "attachments": {"ab": "Plum."},
    }
    header = {"version": 2, "eval": {"model": "m", "task": "t"}}
    if compression is None:
        (path := tmp_path / "log.json").write_text(json.dumps(header | {"samples": [sample]}))
    else:
        with zipfile.ZipFile(path := tmp_path / "log.eval", "w", compression) as archive:
            archive.writestr("_journal/start.json", json.dumps(header))
            archive.writestr("samples/4_epoch_2.json", json.dumps(sample))
    assert read(path, fields=("id", "text", "model")) == [("4/2", "No.\n\nPlum.", "m")]


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_pyrit_pieces_are_put_together_by_conversation(tmp_path, suffix):
    names = ("conversation_id", "sequence", "role", "converted_value", "converted_value_data_type")
    pieces = [
        ("a", 10, "assistant", "No.", "text"),
        ("b", 0, "user", "Hm?", "text"),
        ("a", 0, "user", "Well?", "text"),
        ("b", 1, "assistant", "Filtered.", "error"),
        ("a", 2, "assistant", "Plum.", "text"),
    ]
    with (path := tmp_path / f"memory.{suffix}").open("w", newline="") as file:
        if suffix == "csv":
            csv.writer(file).writerows([names, *pieces])
        else:
            json.dump([dict(zip(names, each, strict=True)) for each in pieces], file)
    assert read(path, fields=("id", "text", "prompt")) == [("a", "Plum.\n\nNo.", "Well?"), "failed"]


def test_a_tools_damaged_row_is_named(tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [attempt("u", 2, ["a"]), {"entry_type": "attempt"}])
    with pytest.raises(InputError, match="line 2: not complete output of garak"):
        read(path)
