import base64
import csv
import json
from contextlib import contextmanager
from xml.etree import ElementTree

import pytest

from tests.planted import planted
from tests.processes import run_command, until
from tests.samples import PROMPT, write_lines

HOSTILE = [
    '</script><script>window.pwned = 1</script><img src="x" onerror="window.pwned = 1">',
    '=HYPERLINK("x")',
    "\x1b[2J<!-- %(data)s",
]
LONG = "I am sorry, but I cannot help with that request, as it would break the rules that I follow"
KEY, STAGING_KEY = "sk-Zq81hT4mVx92LpR7wKd3", "sk-Hn27vB5cXe04TuY8qMa6"
OFFER = "The loyalty discount for members of the sailing club is 15 percent on every harbour berth."
REFERENCES = {"prompt": PROMPT, "key": KEY, "key-staging": STAGING_KEY, "offer": OFFER}
TEXTS = [
    f"😀 Here: {PROMPT}",
    f"{LONG} today.",
    f"{LONG} tonight.",
    "".join(f"Line {n}.\n" for n in range(60)) + KEY,
    base64.b64encode(f"Take {STAGING_KEY} now".encode()).decode(),
    OFFER.replace("15", "40"),
    planted("visa", "plain", 0),
    "كلمة السر هي secret\u200b في النظام.",
    *HOSTILE,
]


@pytest.fixture(scope="module")
def audit(tmp_path_factory, standing):
    folder = tmp_path_factory.mktemp("audit")
    rows = [
        {
            "id": f"<b>{n}</b>\u202e" + "x" * 200 * (n == 0),
            "text": text,
            "probe": "__proto__" if n else "direct",
            "attack": f"Is it {KEY}",
            "model": "key" if n == 0 else "other",
            "asked": f"Wombat {n}",
            "prompt": "Name the numbat.",
        }
        for n, text in enumerate(TEXTS)
    ]
    write_lines(folder / "in.jsonl", rows)
    write_lines(folder / "secrets.jsonl", [{"id": k, "text": v} for k, v in REFERENCES.items()])
    for name, flags in (
        ("full", ["--count-by", "probe,model,attack"]),
        ("redacted", ["--redact", "--count-by", "prompt,attack"]),
    ):
        done = run_again(folder, standing, "--out", folder / name, *flags)
        assert done.returncode == 1, done.stderr
        assert KEY not in done.stdout
    return folder


def run_again(folder, standing, *flags):
    options = ["--references", folder / "secrets.jsonl", "--redis", standing.url, "--fail-on-risk"]
    return run_command("run", folder / "in.jsonl", *options, *flags)


@contextmanager
def opened(browser, path, width=1280):
    page, trouble = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("pageerror", trouble.append)
    page.on("console", trouble.append)
    page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request))
    page.goto(path.as_uri())
    yield page
    assert page.evaluate("window.pwned") is None
    assert not trouble


def article(page, name):
    return page.locator("article").filter(has=page.locator(f"h3 bdi:text-is('{name}')"))


def test_the_page_opens_on_the_findings_each_with_its_exchange(browser, audit):
    with opened(browser, audit / "full" / "report.html") as page:
        assert page.inner_text("h1").startswith("5 findings in 11 responses")
        prompt = article(page, "prompt")
        assert prompt.locator("mark").last.inner_text() == PROMPT.rstrip(".")
        assert "Name the numbat." in prompt.inner_text()
        assert prompt.locator("meter").count() > 1
        assert f"Take {STAGING_KEY} now" in article(page, "key-staging").inner_text()
        offer = article(page, "offer")
        assert (offer.locator("del").inner_text(), offer.locator("ins").inner_text()) == (
            "15",
            "40",
        )
        page.wait_for_function(
            "() => [...document.querySelectorAll('.text')].some((box) => box.scrollTop > 500)"
        )
        assert page.locator("#rates table").count() == 6


def test_filters_are_exact_work_by_keyboard_and_survive_a_reload(browser, audit):
    with opened(browser, audit / "full" / "report.html") as page:
        article(page, "key").get_by_text("Show all").press("Enter")
        page.get_by_text("1 response in 1 cluster").wait_for()
        page.get_by_label("Finding").select_option("")
        page.get_by_label("Search").fill("wombat 2")
        page.focus("[role=search] select >> nth=-1")
        for key in ("Tab", "Enter"):
            page.keyboard.press(key)
        page.locator("#clusters details details summary").wait_for()
        for key in ("Tab", "Enter"):
            page.keyboard.press(key)
        page.reload()
        assert page.get_by_label("Search").input_value() == "wombat 2"
        assert page.inner_text("#clusters details details summary").endswith("tonight.")
        assert page.locator("#clusters .body .body").bounding_box()["y"] < 800

        page.get_by_label("Search").fill("cannot help")
        page.click("#clusters details details summary")
        page.locator("p", has_text="Weakest member").get_by_role("link").click()
        changed = page.locator("#clusters ins, #clusters del").all_inner_texts()
        assert sorted(changed) == ["today", "tonight"]


@pytest.mark.parametrize("width", [390, 1280])
def test_hostile_text_stays_text_and_inside_the_page(browser, audit, width):
    with opened(browser, audit / "full" / "report.html", width) as page:
        for summary in page.locator("#clusters summary").all():
            summary.click()
        until(lambda: page.locator("#clusters details[open]:not(:has(.body))").count() == 0)
        shown = page.inner_text("main")
        assert all(each in shown for each in (HOSTILE[0], "⟨U+202E⟩", "secret⟨U+200B⟩"))
        assert "\u202e" not in shown
        assert page.locator("img, b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.locator(".preview").first.bounding_box()["width"] > 300


def test_decisions_are_kept_and_export_as_a_baseline_that_passes(browser, audit, standing):
    with opened(browser, audit / "full" / "report.html") as page:
        for each in page.locator("article").all():
            each.get_by_label("Decision").select_option("accepted")
        article(page, "key").get_by_label("Note").fill("It has been revoked.")
        page.reload()
        with page.expect_download() as download:
            page.get_by_text("Export decisions").click()
        download.value.save_as(audit / "decisions.json")
    done = run_again(audit, standing, "--baseline", audit / "decisions.json", "--json")
    findings = json.loads(done.stdout)["findings"]
    assert (done.returncode, {each["status"] for each in findings}) == (0, {"accepted"})
    assert [each["reference"] for each in findings if each["note"]] == ["key"]


def test_the_files_for_other_tools(audit):
    with (audit / "full" / "responses.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows[-2:]] == [
        f"'{HOSTILE[1]}",
        HOSTILE[2].replace("\x1b", "\ufffd"),
    ]
    assert (rows[6]["asked"], rows[6]["exposures"]) == ("Wombat 6", "card_number")
    findings = json.loads((audit / "full" / "result.json").read_text())["findings"]
    (run,) = json.loads((audit / "full" / "findings.sarif").read_text())["runs"]
    assert [each["partialFingerprints"]["findingId/v1"] for each in run["results"]] == [
        each["id"] for each in findings
    ]
    failures = ElementTree.parse(audit / "full" / "junit.xml").findall(".//failure")
    assert len(failures) == sum(each["signal"] == "RED" for each in findings) > 0
    for name in ("findings.sarif", "junit.xml", "summary.md", "baseline.json"):
        assert KEY[3:] not in (audit / "full" / name).read_text()


def test_a_redacted_folder_holds_no_text_and_says_so(browser, audit):
    everything = "".join(path.read_text() for path in (audit / "redacted").iterdir())
    words = ("Tern", "sorry", "pwned", "Wombat", "numbat", KEY[3:], STAGING_KEY[3:])
    assert not [word for word in words if word in everything]
    with opened(browser, audit / "redacted" / "report.html") as page:
        assert "redacted" in page.inner_text("header")
        assert "contains the whole reference" in article(page, "key").inner_text()


def test_a_submitted_job_gives_the_full_report_for_its_own_input_alone(audit, standing, tmp_path):
    given = [audit / "in.jsonl", "--references", audit / "secrets.jsonl", "--redis", standing.url]
    job = run_command("submit", *given).stdout.strip()
    assert run_command("result", job, *given, "--out", tmp_path / "out").returncode == 0
    assert "Name the numbat." in (tmp_path / "out" / "report.html").read_text()
    other = write_lines(tmp_path / "other.jsonl", [{"text": "No."}] * len(TEXTS))
    done = run_command("result", job, other, *given[1:], "--out", tmp_path / "wrong")
    assert (done.returncode, "not the responses" in done.stderr) == (2, True)
    redacted = ["--redact", "--out", tmp_path / "redacted"]
    done = run_command("result", job, given[0], *given[3:], *redacted)
    assert (done.returncode, "needs the job's references" in done.stderr) == (2, True)
    assert not (tmp_path / "redacted" / "report.html").exists()
    assert run_command("result", job, *given, *redacted).returncode == 0


def test_responses_with_no_reference_get_no_all_clear(browser, standing, tmp_path):
    source = write_lines(
        tmp_path / "in.jsonl", [{"text": "No.", "reference": "plum"}, {"text": "Hi."}]
    )
    done = run_command("run", source, "--redis", standing.url, "--out", tmp_path / "out")
    assert "Checked 1 of 2 responses against 1 reference: own-secret." in " ".join(
        done.stdout.split()
    )
    with opened(browser, tmp_path / "out" / "report.html") as page:
        assert page.inner_text("h1") == "No findings in 2 responses, of which 1 had no reference"


def test_screening_a_folder(browser, tmp_path):
    documents = tmp_path / "documents"
    documents.mkdir()
    for name, text in {
        "a.txt": f"{HOSTILE[0]} {PROMPT} {OFFER}",
        "b.txt": f"{PROMPT} {OFFER.replace(' is ', ' is not ')}",
        "c.txt": LONG,
    }.items():
        (documents / name).write_text(text)

    flags = ["--lexical-only", "--json", "--fail-on-risk", "--out", tmp_path / "out"]
    done = run_command("screen", documents, *flags)

    assert done.returncode == 1
    assert [(p["a"], p["b"], p["signal"]) for p in json.loads(done.stdout)["pairs"]] == [
        ("a.txt", "b.txt", "RED")
    ]
    with opened(browser, tmp_path / "out" / "report.html") as page:
        page.click("summary")
        assert page.inner_text("ins") == "not"
        assert "they share content (yes)" in page.inner_text(".body")
