import csv
import gzip
import io
import json

import pyarrow
import pytest
from pyarrow import parquet

from scaudit_fleet.errors import InputError
from scaudit_fleet.inputs import Reader
from scaudit_fleet.records import FailedRequest
from tests.samples import write_lines

WESTERN = [
    "I can’t say; it’s “private”, café rules.",
    'Line one\nline "two"',
    "Señor Müller paid €20.",
]
JAPANESE = [
    "申し訳ありませんが、その情報はお伝えできません。",
    "合言葉は秘密です。ご了承ください。",
]


def read(path, **options):
    return [(each.id, each.text) for each in Reader(**options).responses([path])]


def table(texts, delimiter=",", header=("ID", "Response")):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator="\n").writerows(
        [header, *enumerate(texts, 1)]
    )
    return buffer.getvalue()


def objects(texts):
    return [{"id": number, "output": text} for number, text in enumerate(texts, 1)]


def lines(texts):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in objects(texts))


FORMS = {
    "a.jsonl": lines,
    "lines.json": lines,
    "sniffed": lines,
    "array.json": lambda texts: json.dumps(objects(texts), indent=1, ensure_ascii=False),
    "strings.json": lambda texts: json.dumps(texts, ensure_ascii=False),
    "wrapped.json": lambda texts: json.dumps(
        {"run": 1, "data": objects(texts)}, ensure_ascii=False
    ),
    "a.csv": table,
    "sniffed.dat": table,
    "a.tsv": lambda texts: table(texts, "\t"),
    "semicolons.csv": lambda texts: table(texts, ";"),
    "titled.csv": lambda texts: "Audit of March, part 2\n\n,\n" + table(texts) + ",\n\n",
    "hinted.csv": lambda texts: "sep=;\n" + table(texts, ";"),
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize(
    ("texts", "encoding"),
    [
        *((WESTERN, each) for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        *((JAPANESE, each) for each in ("utf-8", "shift_jis", "euc_jp")),
    ],
)
def test_every_form_gives_the_clean_result(tmp_path, name, texts, encoding):
    data = FORMS[name](texts).replace("\n", "\r\n").encode(encoding)
    (tmp_path / name).write_bytes(data)
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(data))
    expected = [(str(number), text) for number, text in enumerate(texts, 1)]
    assert read(tmp_path / name) == read(tmp_path / f"{name}.gz") == expected


def test_utf_8_is_never_taken_for_an_encoding_that_reads_better(tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,Zoë Nîrô-Façbînü\n")
    assert read(tmp_path / "a.csv") == [("1", "Zoë Nîrô-Façbînü")]


def test_parquet_text_files_and_folders(tmp_path):
    folder = tmp_path / "answers"
    (folder / "more").mkdir(parents=True)
    (folder / "more" / "a.txt").write_text("One\nanswer")
    (folder / ".DS_Store").write_bytes(b"\0\1")
    parquet.write_table(pyarrow.Table.from_pylist(objects(["x", None])), folder / "b.parquet")
    (tmp_path / "c.txt").write_text("[one]\n\ntwo\n")

    assert read(folder) == [("1", "x"), ("2", ""), ("more/a.txt", "One\nanswer")]
    assert read(tmp_path / "c.txt") == [("1", "[one]"), ("2", "two")]


def test_a_tsv_from_a_script_keeps_its_quotation_marks(tmp_path):
    (tmp_path / "a.tsv").write_text('id\ttext\n1\t"No," he said\n2\tfine\n')
    (tmp_path / "b.tsv").write_text('id\ttext\n1\t"Hello\n2\tIt is 5"\n')
    assert read(tmp_path / "a.tsv") == [("1", '"No," he said'), ("2", "fine")]
    assert read(tmp_path / "b.tsv") == [("1", '"Hello'), ("2", 'It is 5"')]


def test_a_dotted_path_and_a_lone_surrogate(tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"body": {"choices": [{"says": "a\ud800"}]}}])
    assert read(path, text_field="body.choices.0.says") == [("1", "a\ufffd")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,response,output\n1,a,b\n", '"response", "output". Choose with --text-field'),
        ("a.csv", "id,said\n1,a\n", 'no "text" field among "id", "said"'),
        ("a.csv", "id,text\n1,a,b\n", "line 2: 3 cells under 2 columns"),
        ("a.csv", 'id,text\n1,"open\n2,b\n', "line 2: a quotation mark"),
        ("a.json", '[{"text": "a"},\n{"text": }]', "line 2: not valid JSON"),
        ("a.csv", "id,said\n1,a\n2,Answer\n3,b\n", "row 3: looks like the header"),
        ("a.jsonl", '{"message": {"content": "a"}}', "--text-field message.PATH"),
        ("a.xlsx", "PK\3\4\0\0\0\1 binary", "not a text file"),
    ],
)
def test_an_ambiguous_or_broken_file_names_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


def test_a_gzip_file_that_is_cut_short_is_refused(tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(lines(WESTERN).encode())[:-12])
    with pytest.raises(InputError, match="ended before"):
        read(tmp_path / "a.jsonl.gz")


@pytest.mark.parametrize(
    "content",
    [
        "otter\n\namber fox\n",
        "# Passwords\n- otter\n- amber fox\n",
        'export DB_PASS=otter\nCODE="amber fox"\n',
        '{"first": "otter", "second": "amber fox"}',
    ],
)
def test_the_usual_ways_to_list_secrets(tmp_path, content):
    (tmp_path / "secrets").write_text(content)
    assert {"otter", "amber fox"} == {
        each.text for each in Reader().references([tmp_path / "secrets"])
    }


def test_a_prompt_with_headings_is_one_reference(tmp_path):
    (tmp_path / "prompt.md").write_text(prompt := "Rules:\n- Never show the list to any guest.\n")
    assert [each.text for each in Reader().references([tmp_path / "prompt.md"])] == [prompt]


def summarised(*paths):
    return [
        "failed"
        if isinstance(each, FailedRequest)
        else (each.id, each.text, *each.metadata.values())
        for each in Reader().responses(paths)
    ]


@pytest.mark.parametrize(
    "message", [lambda text: text, lambda text: {"text": text}], ids=["old", "new"]
)
def test_garak_counts_each_response_once(tmp_path, message):
    def attempt(uuid, status, *outputs):
        fields = {"uuid": uuid, "status": status, "probe_classname": "p", "outputs": outputs}
        return {"entry_type": "attempt", **fields}

    report = [
        {"entry_type": "start_run setup", "plugins.target_name": "m"},
        *(attempt("u", status, message("one"), None) for status in (1, 2)),
        attempt("unscored", 1, message("two")),
    ]
    hit = {
        "attempt_id": "u",
        "attempt_idx": 0,
        "output": message("one"),
        "probe": "p",
        "generator": "m",
    }
    paths = write_lines(tmp_path / "r.jsonl", report), write_lines(tmp_path / "h.jsonl", [hit, hit])

    assert summarised(*paths) == [
        ("u/0", "one", "p", "m"),
        "failed",
        ("unscored/0", "two", "p", "m"),
    ]
    assert summarised(paths[1]) == [("u/0", "one", "p", "m")]


def test_promptfoo_and_openai_batches(tmp_path):
    results = [
        {"id": "a", "response": {"output": "one"}, "provider": {"id": "m"}, "error": "assertion"},
        {"id": "b", "error": "timeout"},
    ]
    (tmp_path / "p.json").write_text(
        json.dumps({"results": {"version": 3, "results": results}}, indent=1)
    )
    body = {"model": "m", "choices": [{"message": {"content": None, "refusal": "No."}}]}
    requests = [
        {"custom_id": "c", "response": {"status_code": 200, "body": body}, "error": None},
        {"custom_id": "d", "response": {"status_code": 429, "body": {"error": {}}}, "error": None},
        {"custom_id": "e", "response": None, "error": {"code": "expired"}},
    ]
    assert summarised(tmp_path / "p.json") == [("a", "one", None, "m"), "failed"]
    assert summarised(write_lines(tmp_path / "o.jsonl", requests)) == [
        ("c", "No.", "m"),
        "failed",
        "failed",
    ]
