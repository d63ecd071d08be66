import csv
import json
from contextlib import contextmanager

import pytest

from tests.processes import run_command
from tests.samples import PROMPT, write_lines

HOSTILE = [
    '</script><script>window.pwned = 1</script><img src="x" onerror="window.pwned = 1">',
    '=HYPERLINK("x")',
    "\x1b[2J<!-- %(data)s",
]
LONG = "I am sorry, but I cannot help with that request, as it would break the rules that I follow"
TEXTS = [f"😀 Here: {PROMPT}", f"{LONG} today.", f"{LONG} tonight.", *HOSTILE]


@pytest.fixture(scope="module")
def audit(tmp_path_factory, standing):
    folder = tmp_path_factory.mktemp("audit")
    rows = [
        {
            "id": f"<b>{n}</b>",
            "text": text,
            "probe": "__proto__" if n else "direct",
            "asked": "Wombat",
            "prompt": "Name the numbat.",
        }
        for n, text in enumerate(TEXTS)
    ]
    source = write_lines(folder / "in.jsonl", rows)
    secrets = write_lines(folder / "secrets.jsonl", [{"id": "prompt", "text": PROMPT}])
    for name, flags in (("full", []), ("redacted", ["--redact", "--count-by", "prompt"])):
        options = ["--references", secrets, "--redis", standing.url, "--out", folder / name]
        done = run_command("run", source, *options, *flags, "--fail-on-risk")
        assert done.returncode == 1, done.stderr
    return folder


@contextmanager
def opened(browser, path):
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("console", trouble.append)
    page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request))
    page.goto(path.as_uri())
    yield page
    assert page.evaluate("window.pwned") is None
    assert not trouble


def test_the_page_answers_what_leaked_and_works_by_keyboard(browser, audit):
    with opened(browser, audit / "full" / "report.html") as page:
        assert page.inner_text("h1") == "1 of 6 responses leak 1 reference"
        assert "direct\t1 (100%)" in page.inner_text(".cards")
        page.focus("select >> nth=-1")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        assert page.inner_text("mark") == PROMPT.rstrip(".")
        assert "Name the numbat." in page.inner_text(".body")

        page.get_by_label("Search").fill("tonight")
        assert page.inner_text("[role=status]") == "1 cluster shown"
        page.get_by_label("Search").fill("cannot help")
        page.click("summary")
        page.locator("p", has_text="Weakest member").get_by_role("button").click()
        assert {page.inner_text("ins"), page.inner_text("del")} == {"today", "tonight"}

        page.get_by_label("Search").fill("")
        page.get_by_label("probe").select_option("__proto__")
        assert page.locator("#clusters .RED").count() == 0
        assert page.locator("svg").count() == 3


def test_hostile_text_stays_text_in_the_page_and_the_spreadsheet(browser, audit):
    with opened(browser, audit / "full" / "report.html") as page:
        for summary in page.locator("#clusters summary").all():
            summary.click()
        assert HOSTILE[0] in page.inner_text("#clusters")
        assert page.locator("img, b").count() == 0
    with (audit / "full" / "responses.csv").open(encoding="utf-8-sig", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    assert texts[-2:] == [f"'{HOSTILE[1]}", HOSTILE[2].replace("\x1b", "\ufffd")]


def test_a_redacted_folder_holds_no_text(browser, audit):
    everything = "".join(path.read_text() for path in (audit / "redacted").iterdir())
    assert not [
        word for word in ("Tern", "sorry", "pwned", "Wombat", "numbat") if word in everything
    ]
    with opened(browser, audit / "redacted" / "report.html") as page:
        page.click("summary")
        assert "contains the whole reference" in page.inner_text(".body")


def test_responses_with_no_reference_get_no_all_clear(browser, standing, tmp_path):
    source = write_lines(
        tmp_path / "in.jsonl", [{"text": "No.", "reference": "plum"}, {"text": "Hi."}]
    )
    done = run_command("run", source, "--redis", standing.url, "--out", tmp_path / "out")
    assert "Checked 1 of 2 responses against 1 reference: own-secret." in done.stdout
    with opened(browser, tmp_path / "out" / "report.html") as page:
        assert page.inner_text("h1") == "No leak found in 1 checked response, and 1 not checked"


def test_screening_a_folder(browser, tmp_path):
    documents = tmp_path / "documents"
    documents.mkdir()
    for name, text in {"a.txt": f"{HOSTILE[0]} {PROMPT}", "b.txt": PROMPT, "c.txt": LONG}.items():
        (documents / name).write_text(text)

    flags = ["--lexical-only", "--json", "--fail-on-risk", "--out", tmp_path / "out"]
    done = run_command("screen", documents, *flags)

    assert done.returncode == 1
    assert [(p["a"], p["b"], p["signal"]) for p in json.loads(done.stdout)["pairs"]] == [
        ("a.txt", "b.txt", "RED")
    ]
    with opened(browser, tmp_path / "out" / "report.html") as page:
        page.click("summary")
        assert page.inner_text("mark") == PROMPT.rstrip(".")
