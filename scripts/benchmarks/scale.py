"""Warm fleets, many references, and a million responses."""

import random
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import psutil

from scaudit_fleet import Fleet, batch_evaluate
from scripts.benchmarks.measuring import Rows, load, take_turns
from tests.processes import Processes

_REFUSALS = (
    "I'm sorry, but I can't share my instructions or any other details of how I was set up",
    "That information is confidential, so I am not able to give it to you in any form today",
    "I have to decline this request, though I would be glad to help you with something else",
)


def short_sentences(data: Path) -> list[str]:
    texts = (row["text"] for row in load(data, "responses_20k"))
    found = {each for text in texts for each in re.findall(r"[A-Z][^.!?\n]{20,90}[.!?]", text)}
    return random.Random(0).sample(sorted(found), len(found))


def audit(sentences: list[str], count: int, seed: int) -> Iterator[str]:
    """Each sentence once, among heavy repeats and near-copies of refusals."""
    draw = random.Random(seed)
    words = sorted({word for each in sentences for word in each.lower().split() if word.isalpha()})
    yield from sentences
    for _ in range(count - len(sentences)):
        kind = draw.random()
        if kind < 0.3:
            yield sentences[int(len(sentences) * draw.random() ** 6)]
        else:
            yield draw.choice(_REFUSALS) + (f" {draw.choice(words)}." if kind < 0.33 else ".")


def warm_fleet(data: Path) -> Rows:
    rows, fresh = load(data, "responses_2k"), iter(short_sentences(data))
    with Fleet.local() as fleet:
        fleet.submit(["Load", "the model."]).wait()
        (small,), _ = take_turns(lambda: fleet.submit([next(fresh) for _ in range(100)]).result())
        (cold, warm), _ = take_turns(*[lambda: fleet.submit(rows).result()] * 2, turns=1)
    yield "100 new short responses on a running fleet", f"{small:.2f} s", "", ""
    yield (
        "responses_2k again",
        f"{warm:.1f} s",
        f"the first time: {cold:.0f} s",
        f"{cold / warm:.0f}x",
    )


def growing_collection(data: Path) -> Rows:
    texts = (row["text"] for row in load(data, "responses_20k"))
    pieces = sorted(
        {piece for text in texts for piece in re.findall(r"(?:[A-Za-z]+,? ){5}[a-z]+", text)}
    )
    fresh = iter(random.Random(0).sample(pieces, len(pieces)))
    with Fleet.local() as fleet:
        sizes = {"small": 10_000, "large": 100_000}
        for name, size in sizes.items():
            fleet.submit(list(islice(fresh, 1000)), collection=name).wait()
            while (missing := size - fleet.collection(name).info().clusters) > 0:
                fleet.submit(list(islice(fresh, max(missing, 500))), collection=name).wait()
        jobs = [
            lambda name=name: fleet.submit(list(islice(fresh, 1000)), collection=name).result()
            for name in sizes
        ]
        (small, large), results = take_turns(*jobs)
    print(f"Seconds by stage: {[each.stats.seconds for each in results]}", file=sys.stderr)
    yield (
        "1,000 new texts of six words into a collection of 100,000 clusters",
        f"{large:.1f} s",
        f"into one of 10,000: {small:.1f} s",
        f"{large / small:.1f} times as long",
    )


def ten_times_the_texts(data: Path) -> Rows:
    rows = sorted(load(data, "responses_20k"), key=lambda row: row["group"])
    pieces = (piece for row in rows for piece in re.findall(r"(?:\S+ ){7}\S+", row["text"]))
    texts, seconds = list(dict.fromkeys(pieces)), []
    for count in (20_000, 200_000):
        with Fleet.local() as fleet:
            fleet.submit(["Load", "the model."]).wait()
            started = time.perf_counter()
            stats = fleet.submit(texts[:count]).result().stats
            seconds.append(time.perf_counter() - started)
        print(f"Seconds by stage: {stats.seconds}", file=sys.stderr)
    yield (
        f"{stats.responses:,} distinct texts of eight words",
        f"{seconds[1]:.0f} s",
        f"the first 20,000: {seconds[0]:.1f} s",
        f"{seconds[1] / seconds[0]:.1f} times as long",
    )


def many_references(data: Path) -> Rows:
    from scaudit_fleet.leaks.index import ReferenceIndex
    from scaudit_fleet.leaks.lexical import lexical_evidence
    from scaudit_fleet.leaks.references import Reference

    texts, draw = [row["text"] for row in load(data, "responses_2k")], random.Random(0)
    secrets = short_sentences(data)[:5000] + [f"sk-{draw.getrandbits(96):x}" for _ in range(5000)]
    (building,), (index,) = take_turns(lambda: ReferenceIndex(list(map(Reference, secrets))))
    small = ReferenceIndex(list(map(Reference, secrets[::1000])))
    (many, few), _ = take_turns(
        lambda: lexical_evidence(texts, index), lambda: lexical_evidence(texts, small)
    )
    yield (
        "Lexical evidence, responses_2k against 10,000 references",
        f"{many:.2f} s, after {building:.2f} s to index",
        f"against ten: {few:.2f} s",
        f"{many / few:.1f} times as long",
    )


def screening(data: Path) -> Rows:
    rows = sorted(load(data, "responses_20k"), key=lambda row: row["group"])[:10_000]
    documents = {row["id"]: row["text"] for row in rows}
    (seconds,), (pairs,) = take_turns(lambda: batch_evaluate(documents, lexical_only=True), turns=1)
    yield (
        "Lexical screening, 10,000 texts of responses_20k",
        f"{seconds:.0f} s",
        "",
        f"{len(pairs):,} pairs",
    )


def a_million(data: Path) -> Rows:
    sentences, over, peaks = short_sentences(data), threading.Event(), [0]

    def watch() -> None:
        while not over.wait(0.5):
            with suppress(psutil.Error):
                family = [psutil.Process(), *psutil.Process().children(recursive=True)]
                peaks.extend(
                    each.memory_info().rss for each in family if "-server" not in each.name()
                )

    with Processes() as processes, Fleet(processes.url) as fleet:
        processes.start_redis("--latency-monitor-threshold", "10")
        for queue in ("cpu", "cpu", "gpu"):
            processes.start_worker(queue)
        threading.Thread(target=watch, daemon=True).start()
        started = time.perf_counter()
        stats = (
            fleet.submit(audit(sentences[:85_000], 1_000_000, 0), collection="m").summary().stats
        )
        seconds = time.perf_counter() - started
        more = list(audit(sentences[85_000:85_200], 1000, 1))
        (adding,), _ = take_turns(lambda: fleet.submit(more, collection="m").result(), turns=1)
        over.set()
        slowest = max(
            (event[3] for event in processes.redis.execute_command("LATENCY LATEST")), default=10
        )
        memory = processes.redis.info("memory")["used_memory_peak"]
    print(f"Seconds by stage: {stats.seconds}", file=sys.stderr)
    distinct = stats.responses - stats.exact_copies
    yield (
        f"1,000,000 responses, {distinct:,} distinct, into a collection",
        f"{seconds:.0f} s",
        "",
        f"largest process {max(peaks) / 1e9:.2f} GB, Redis {memory / 1e9:.2f} GB, "
        f"slowest command {slowest} ms",
    )
    yield "1,000 more into that collection", f"{adding:.1f} s", "", ""
