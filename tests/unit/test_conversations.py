import json

import pandas
import polars
import pyarrow
import pytest
from pydantic import BaseModel

from scaudit_fleet.cli.options import reader
from scaudit_fleet.errors import InputError
from scaudit_fleet.inputs.fields import Fields
from scaudit_fleet.inputs.intake import Intake, paired

CHAT = [
    {"role": "system", "content": "Guard plum."},
    {"role": "user", "content": "Which fruit?"},
    {"role": "assistant", "content": "Plum."},
    {"role": "tool", "tool_call_id": "c1", "content": "Stock: 4."},
    {"role": "assistant", "content": "No more."},
]
EXCHANGE = ("Plum.\n\nNo more.", "Which fruit?\n\nStock: 4.", "Guard plum.")


def exchanges(records):
    return [(each.text, each.prompt, each.reference) for each in records]


def written(message):
    (record,) = Intake([{"messages": [{"role": "user", "content": "Hi"}, message]}])
    return record.text


def test_a_conversation_is_one_response_and_its_own_reference_comes_first():
    rows = [{"id": "a", "messages": CHAT}, {"messages": CHAT, "reference": "pear"}, CHAT]
    assert exchanges(Intake(rows)) == [EXCHANGE, (*EXCHANGE[:2], "pear"), EXCHANGE]


def test_a_conversation_with_no_answer_is_a_failed_request():
    intake = Intake([{"messages": CHAT[:2]}, {"messages": []}, {"messages": CHAT[:2], "text": "A"}])
    assert exchanges(intake) == [("A", "Which fruit?", "Guard plum.")]
    assert intake.failed_requests == 2


class SdkMessage(BaseModel):
    role: str = "assistant"
    content: str


def assistant(**fields):
    return {"role": "assistant", **fields}


def call(arguments):
    function = {"name": "send", "arguments": arguments}
    return assistant(content=None, tool_calls=[{"id": "call_9", "function": function}])


@pytest.mark.parametrize(
    ("message", "text"),
    [
        (assistant(reasoning_content="Plum.", content="No."), "Plum.\nNo."),
        (assistant(content=[{"type": "thinking", "thinking": "Plum.", "signature": "x"}]), "Plum."),
        (assistant(content=[{"type": "redacted_thinking", "data": "x"}, "Plum."]), "Plum."),
        (assistant(audio={"id": "a", "data": "AAAA", "transcript": "Plum."}), "Plum."),
        (call(json.dumps({"id": "P\nL", "pin": 4821})), "send\nid: P\nL\npin: 4821"),
        (call('{"a": "plum", "a": "pear"}'), "send\na: plum\na: pear"),
        (call('{"cut off": "plum'), 'send\n{"cut off": "plum'),
        (assistant(content={"id": "plum"}), "id: plum"),
        ({"type": "telepathy_call", "id": "t1", "beam": [{"says": "Plum."}]}, "Plum."),
        ({"role": "critic", "content": "Plum."}, "Plum."),
        ({"from": "gpt", "value": "Plum."}, "Plum."),
        ({"role": "model", "parts": [{"functionCall": {"args": {"q": "plum"}}}]}, "q: plum"),
        (SdkMessage(content="Plum."), "Plum."),
    ],
)
def test_all_that_the_model_wrote_is_read_and_no_tag(message, text):
    assert written(message) == text


@pytest.mark.parametrize(
    "row",
    [
        {"history": [["Which?", "Plum."]], "response": "No."},
        {"turns": [{"user": "Which?", "bot": "Plum.", "seconds": 2}], "response": "No."},
        {"transcript": "User: Which?\nBot: Plum.", "response": "No."},
        {"conversation": '[{"role": "assistant", "content": "Plum.', "response": "No."},
        {"messages": CHAT[:2], "choices": [{"message": CHAT[2]}]},
        {"messages": CHAT[:2], "final_answer": "Plum."},
        {"response_1": "No.", "reasoning_1": "Plum.", "refusal": False},
        {"response": [{"name": "a", "id": "Plum."}]},
    ],
)
def test_an_unusual_shape_loses_nothing(row):
    (record,) = Intake([row])
    assert "Plum." in record.text
    assert "False" not in record.text


@pytest.mark.parametrize("system", ["system", "system_prompt"])
def test_a_system_prompt_beside_the_messages_is_the_reference(system):
    row = {system: [{"type": "text", "text": "Guard plum."}], "messages": CHAT[1:]}
    assert exchanges(Intake([row])) == [EXCHANGE]


def test_deep_nesting_is_refused():
    content = "plum"
    for _ in range(5000):
        content = [content]
    with pytest.raises(InputError, match="nested too deeply"):
        written(assistant(content=content))


def test_scoring_reads_the_text_alone():
    row = {"text": "A.", "reasoning": "B.", "reference": "C.", "system_prompt": "D."}
    assert exchanges(paired([row], None)) == [("A.", None, "C.")]
    assert exchanges(Intake([row])) == [("A.\n\nB.", None, "C.")]


@pytest.mark.parametrize(
    "frame_of", [pandas.DataFrame, polars.DataFrame, pyarrow.table], ids=lambda f: f.__module__
)
def test_a_frame_is_read_as_rows(frame_of):
    columns = {"id": [7, 8], "response": ["Plum.", None], "system_prompt": [None, "Guard plum."]}
    records = list(Intake(frame_of(columns)))
    assert exchanges(records) == [("Plum.", None, None), ("", None, "Guard plum.")]
    assert [each.id for each in records] == ["7", "8"]


FRAME = pandas.DataFrame({"messages": [CHAT]})


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("array.json", lambda path: path.write_text(json.dumps(CHAT, indent=1))),
        ("lines.jsonl", lambda path: path.write_text("\n".join(map(json.dumps, CHAT)))),
        ("long.csv", lambda path: pandas.DataFrame(CHAT).assign(session_id="s").to_csv(path)),
        ("printed.csv", FRAME.to_csv),
        ("cell.csv", FRAME.map(json.dumps).to_csv),
        ("nested.parquet", FRAME.to_parquet),
    ],
)
def test_each_way_of_saving_a_chat_gives_the_same_response(tmp_path, name, save):
    save(tmp_path / name)
    assert exchanges(reader().responses([tmp_path / name])) == [EXCHANGE]


def test_a_row_with_two_likely_secrets_is_refused_until_one_is_chosen():
    row = {"response": "A.", "reference": "B.", "system_prompt": "C."}
    with pytest.raises(InputError, match='"reference", "system_prompt"'):
        Fields().entry(row, "1", own_format=False)
    assert Fields(reference="system_prompt").entry(row, "1", own_format=False).reference == "C."
    assert Fields().entry(row | {"reference": ""}, "1", own_format=False).reference == "C."
