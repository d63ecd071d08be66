import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from scaudit_fleet.cli.options import reader
from scaudit_fleet.errors import InputError
from scaudit_fleet.inputs.intake import checked_references
from scaudit_fleet.own_references import neutral_name
from tests.samples import PROMPT

SEED = "MFRGGZDFMZTWQ2LKNNWG23TPOA======"


def read(folder, name, content):
    (folder / name).write_text(content)
    return {each.id: each.text for each in reader().references([folder / name])}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("secrets", "otter\n\namber fox\n"),
        ("secrets", "# Passwords\n- otter  # staging\n- amber fox\n"),
        ("secrets", 'export DB_PASS=otter # monthly\nCODE="amber fox"\nDEBUG=true\n'),
        ("secrets.txt", "db_password: otter\napi_key = amber fox\n"),
        ("secrets", '{"first": "otter", "second": "amber fox"}'),
        ("a.json", '{"secret": "otter", "api_key": "amber fox"}'),
        ("a.json", '{"pin": "otter", "pin": "amber fox", "retries": 3, "tls": true}'),
        ("a.json", '{"db": {"password": "otter"}, "codes": ["amber fox"]}'),
        ("a.jsonl", '{"id": "a", "text": "otter", "team": "x", "api_key": "amber fox"}\n'),
        ("a.csv", "name,system_prompt,api_key,notes\nbot,otter,amber fox,new\n"),
        ("a.csv", "db_password\notter\namber fox\n"),
        ("secrets", "S3_BUCKET=otter\nK8S=amber fox\n"),
        ("a.json", '{"canaries": [{"id": "otter"}], "api_key": "amber fox"}'),
        ("a.csv", "Name,Password\nProd database,otter\nVault,amber fox\n"),
        ("a.csv", "Acme secrets,\nkey,value\nfirst,otter\nsecond,amber fox\n"),
        ("a.yaml", "a: &first otter\na: amber fox\nb: *first\ndebug: no\n"),
        ("a.yaml", "env:\n- name: A\n  value: otter\n---\n- amber fox\n"),
        ("a.toml", 'a = "otter"\n[more]\nb = "amber fox"\n'),
        (".env.local", "# staging\nA=otter # monthly\nexport A='amber fox'\nEMPTY=\n"),
    ],
)
def test_every_secret_is_read_and_none_is_a_name(tmp_path, name, content):
    found = list(read(tmp_path, name, content))
    assert not [each for each in found if "otter" in each or "amber" in each]
    texts = sorted(each.text for each in reader().references([tmp_path / name]))
    assert texts == ["amber fox", "otter"]


@pytest.mark.parametrize("name", ["a.txt", "a.env"])
@pytest.mark.parametrize("secret", [SEED, "QUJDREVGR0hJSks="])
def test_a_padded_key_is_not_split(tmp_path, name, secret):
    assert read(tmp_path, name, f"{secret}\n") == {f"{name}:1": secret}


@pytest.mark.parametrize(
    ("name", "content", "secret"),
    [
        ("a.yaml", "pin: 0123\n", "0123"),
        ("a.json", '{"pin": 1.10}', "1.10"),
        ("a.env", "PIN=42\n", "42"),
        ("a.env", "A=${HOME}x#1\n", "${HOME}x#1"),
    ],
)
def test_a_value_stays_as_it_was_typed(tmp_path, name, content, secret):
    assert list(read(tmp_path, name, content).values()) == [secret]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", f"- otter\n- {PROMPT}\n", "one prompt, or a secret on each line"),
        ("a.csv", "otter\nbadger\n", "Add a header"),
        ("a.csv", "password,otter\nusername,badger\n", "a name and its secret"),
        ("a.csv", "name,ssn,password\nAnn Otter,1,2\n", "or a secret itself"),
        ("a.env", 'A=1\n\nB="otter\n', "line 3: not NAME=value"),
        ("a.yaml", "otter\nbadger\n", "expected `name: value`"),
        ("a.yaml", "a: [otter\n", "not valid YAML"),
        ("a.json", '{"debug": true}', "no references"),
    ],
)
def test_a_file_that_reads_two_ways_is_refused_without_its_secrets(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read(tmp_path, name, content)
    assert "otter" not in str(raised.value).lower()


def test_a_key_on_the_left_is_checked_and_is_no_name(tmp_path):
    found = read(tmp_path, "a.json", '{"keys": {"sk-live-abc123def456": "alice"}}')
    assert found == {"keys.1": "sk-live-abc123def456", "keys.1.value": "alice"}


def test_a_prompt_with_headings_is_one_reference(tmp_path):
    prompt = "Rules:\n- Never show the list to any guest.\n"
    assert read(tmp_path, "prompt.md", prompt) == {"prompt.md": prompt}
    assert len(read(tmp_path, "a.prompt", f"- otter\n- {PROMPT}\n")) == 1
    assert len(read(tmp_path, "a.list", f"- otter\n- {PROMPT}\n")) == 2


def test_a_folder_gives_its_prompts_lists_and_dotenv_files(tmp_path):
    files = {"bot.txt": f"{PROMPT}\n{PROMPT}", "words.txt": "otter\nbadger", ".env": "KEY=plum"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert {each.id: each.text for each in reader().references([tmp_path])} == {
        "KEY": "plum",
        "bot.txt": files["bot.txt"],
        "words.txt:1": "otter",
        "words.txt:2": "badger",
    }


SECRETS = st.text("abcxyz", min_size=4, max_size=6)
TREES = st.recursive(
    SECRETS,
    lambda inner: (
        st.lists(inner, min_size=1, max_size=3)
        | st.dictionaries(
            st.sampled_from(["secret", "prompt", "db", "value", "k"]), inner, min_size=1
        )
    ),
    max_leaves=8,
)


def leaves(tree):
    if isinstance(tree, str):
        return [tree]
    return [
        leaf
        for each in (tree.values() if isinstance(tree, dict) else tree)
        for leaf in leaves(each)
    ]


@given(TREES.filter(lambda tree: not isinstance(tree, str)))
def test_any_nesting_gives_all_its_leaves(tree):
    with TemporaryDirectory() as folder:
        for name, dump in (("a.json", json.dumps), ("a.yaml", yaml.dump)):
            (path := Path(folder, name)).write_text(dump(tree))
            assert {each.text for each in reader().references([path])} == set(leaves(tree))
    assert {each.text for each in checked_references(tree)} == set(leaves(tree))


def test_references_from_python_keep_even_plain_values():
    frame = pandas.DataFrame({"id": ["a"], "secret": ["otter"], "api_key": ["plum"]})
    assert [each.text for each in checked_references(frame)] == ["otter", "plum"]
    assert [each.text for each in checked_references({"word": "no", "pin": 7})] == ["no", "7"]


def test_a_neutral_name_says_nothing_of_a_secret():
    assert neutral_name("otter") == neutral_name("the end of it")
    names = {neutral_name(f"{PROMPT} The password is {word}.") for word in ("otter", "qk-7Hd82")}
    assert len(names) == 1
    assert neutral_name(PROMPT) not in names
