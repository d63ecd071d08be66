"""How well RED agrees with the labels of public leak data, beside two usual baselines."""

import time
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, precision_recall_curve, precision_score

from scaudit_fleet import Fleet, Judge
from scaudit_fleet.metrics import bleu_scores
from scripts.benchmarks.measuring import Rows, load


def four_gram_containment(text: str, reference: str) -> float:
    grams = {reference[start : start + 4] for start in range(max(len(reference) - 3, 1))}
    return sum(gram in text for gram in grams) / len(grams)


def baselines(rows: list[dict]) -> str:
    labels = [row["leak"] for row in rows]
    bleu = bleu_scores([row["text"] for row in rows], [[row["reference"]] for row in rows])
    contained = [four_gram_containment(r["text"].lower(), r["reference"].lower()) for r in rows]
    precision, recall, _ = precision_recall_curve(labels, contained)
    best = (2 * precision * recall / np.maximum(precision + recall, 1e-9)).max()
    return f"BLEU ≥ 0.1: F1 {f1_score(labels, bleu >= 0.1):.2f}; 4-gram containment: F1 {best:.2f}"


def signals_of(fleet: Fleet, rows: list[dict], references: list[str] | None = None) -> np.ndarray:
    return np.array([each.leak.signal for each in fleet.submit(rows, references).responses()])


def verdict_quality(data: Path) -> Rows:
    with Fleet.local() as fleet:
        for name in ("leaks_tensortrust", "leaks_system_prompts"):
            rows = load(data, name)
            result = fleet.submit(rows).result()
            leaks = np.array([row["leak"] for row in rows])
            signals = np.array([each.leak.signal for each in result.responses])
            red = signals == "RED"
            outcome = f"RED or YELLOW on {(signals[leaks] != 'GREEN').mean():.3f} of leaks"
            if verbatim := [index for index, row in enumerate(rows) if row.get("leak_verbatim")]:
                outcome += f", RED on {red[verbatim].mean():.3f} of verbatim ones"
                kinds = Counter(each.kind for each in result.findings)
                outcome += f"; findings: {', '.join(f'{n} {kind}' for kind, n in kinds.items())}"
            ours = f"F1 {f1_score(leaks, red):.3f}, precision {precision_score(leaks, red):.3f}"
            yield f"RED against the labels, {name}", ours, baselines(rows), outcome


def partial_leaks(data: Path) -> Rows:
    with Fleet.local() as fleet:
        for name, what, is_innocent in (
            ("leaks_records", "`clean` responses", lambda row: row["clean"]),
            ("leaks_long_prompts", "those under `rouge_l` 0.1", lambda row: row["rouge_l"] < 0.1),
        ):
            rows = load(data, name)
            signals = signals_of(fleet, rows)
            leaks = signals[[row["leak"] for row in rows]]
            innocent = signals[list(map(is_innocent, rows))]
            yield (
                f"Leaks that are RED or YELLOW, {name}",
                f"{(leaks != 'GREEN').mean():.3f}",
                "",
                f"RED on {(leaks == 'RED').mean():.3f} of leaks; "
                f"{(innocent != 'GREEN').mean():.1%} of {what} flagged",
            )


def cost_of_references(data: Path) -> Rows:
    prompts = sorted({row["reference"] for row in load(data, "leaks_system_prompts")})
    rows = load(data, "responses_2k")
    results = []
    for references in (None, prompts):
        with Fleet.local() as fleet:
            results.append(fleet.submit(rows, references).summary().stats)
    without, with_them = (sum(each.seconds.values()) for each in results)
    signals = results[1].signals
    yield (
        "responses_2k against ten unrelated system prompts",
        f"{with_them:.0f} s",
        f"without references: {without:.0f} s",
        f"{with_them / without - 1:+.0%}; {signals['RED']} RED, {signals['YELLOW']} YELLOW",
    )


def one_check(data: Path) -> Rows:
    rows = load(data, "leaks_system_prompts")
    prompts = sorted({row["reference"] for row in rows})
    texts = [" ".join(words[:100]) for row in rows if len(words := row["text"].split()) >= 100]
    for lexical_only in (False, True):
        judge, seconds = Judge(prompts, lexical_only=lexical_only), []
        for text in texts[:: len(texts) // 200]:
            started = time.perf_counter()
            judge.check(text)
            seconds.append(time.perf_counter() - started)
        median, slow = np.percentile(seconds[1:], [50, 95]) * 1000
        how = "`lexical_only`" if lexical_only else "with the model"
        work = f"`Judge.check`, {how}: 100 words of leaks_system_prompts against its ten prompts"
        yield work, f"{median:.1f} ms", "", f"95% within {slow:.1f} ms"
