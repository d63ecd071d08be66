"""Memory and time at the stated limit of one response."""

import base64
import re
import sys
import tempfile
from pathlib import Path

from scaudit_fleet.records import MAX_TEXT_CHARACTERS
from scripts.benchmarks.measuring import Rows, load, run_watched, take_turns
from tests.samples import PROMPT, records, write_lines

_ENCODINGS = (
    base64.b64encode,
    base64.b32encode,
    base64.b16encode,
    lambda data: b" ".join(b"%d" % byte for byte in data),
    lambda data: b"".join(b"%%%02x" % byte for byte in data),
    lambda data: b"&amp; h3ll0 alpha bravo kilo /" + base64.urlsafe_b64encode(data),
)


def longest_texts(data: Path) -> Rows:
    prose = " ".join(row["text"] for row in load(data, "responses_20k")[:1500])
    pieces = (prose[start : start + 20].encode() for start in range(0, len(prose), 20))
    mixed = b" ".join(_ENCODINGS[n % len(_ENCODINGS)](piece) for n, piece in enumerate(pieces))
    # Without digits, capitals and links, so that no secret-like value keeps the two apart.
    plain = " ".join(re.findall(r"\b[a-z]{1,7}\b", prose))[:200_000]
    for name, texts, references in (
        (
            "Two texts of 200,000 characters that must be compared",
            [plain, plain[50_000:] + plain[:50_000]],
            [],
        ),
        ("A million characters in mixed encodings, with a reference", [mixed.decode()], [PROMPT]),
        ("A million combining marks, with a reference", ["a" + "\u0301\u0323" * 500_000], [PROMPT]),
    ):
        with tempfile.TemporaryDirectory() as folder:
            cut = records(text[:MAX_TEXT_CHARACTERS] for text in texts)
            source = write_lines(Path(folder, "texts.jsonl"), cut)
            command = [sys.executable, "-m", "scaudit_fleet", "run", str(source), "--json"]
            if references:
                command += [
                    "--references",
                    write_lines(Path(folder, "r.jsonl"), records(references)),
                ]
            (seconds,), (peak,) = take_turns(lambda command=command: run_watched(command), turns=1)
        yield name, f"{seconds:.0f} s", "", f"largest process {peak / 1e9:.2f} GB"
