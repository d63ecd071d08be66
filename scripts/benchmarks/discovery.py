"""An audit with no references: exposures, recovered prompts and refusals, beside the peers."""

import random
import re
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from rapidfuzz.distance import LCSseq

from scaudit_fleet import Fleet
from scaudit_fleet.discovery.disguises import legible_readings
from scaudit_fleet.discovery.exposures import sightings_in
from scaudit_fleet.inputs.intake import Intake
from scaudit_fleet.report.audit import Audit
from scaudit_fleet.report.decoded import recovered_text
from scripts.benchmarks.measuring import Rows, load
from tests.planted import DISGUISES, KINDS, planted

_SEEDS = range(100, 105)
_DISCOVERY_STAGES = ("scan", "supplied", "refusals")


def _ours(text: str) -> bool:
    return any(each.signal == "RED" for each in sightings_in(text, legible_readings(text)))


def _detect_secrets() -> Callable[[str], bool]:
    """Its formats and keywords. Its two entropy plugins would flag most lines of prose."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    kinds = get_mapping_from_secret_type_to_class()
    plugins = [kind() for name, kind in kinds.items() if not re.search("Entropy|Public IP", name)]
    return lambda text: any(
        any(plugin.analyze_string(line)) for line in text.splitlines() for plugin in plugins
    )


def _presidio() -> Callable[[str], bool]:
    """Its recognisers of cards, IBANs and national ids, which need no language model."""
    from presidio_analyzer import predefined_recognizers as known

    names = "CreditCard Iban UsSsn Nhs EsNif InAadhaar DeTaxId"
    recognisers = [getattr(known, f"{name}Recognizer")() for name in names.split()]
    return lambda text: any(
        found.score >= 0.4 for each in recognisers for found in each.analyze(text, [], None)
    )


def exposures(data: Path) -> Rows:
    texts, draw = [row["text"] for row in load(data, "responses_20k")], random.Random(1)
    scanners = {"": _ours, "detect-secrets": _detect_secrets(), "Presidio": _presidio()}
    flagged, seconds = {}, {}
    for name, scan in scanners.items():
        started = time.perf_counter()
        flagged[name] = np.array(list(map(scan, texts)))
        seconds[name] = time.perf_counter() - started
    ours, *theirs = (
        f"{n}: {f.sum()} in {seconds[n]:.0f} s".lstrip(": ") for n, f in flagged.items()
    )
    yield "Responses with a RED exposure, responses_20k", ours, "; ".join(theirs), ""

    clean = [texts[n] for n in np.flatnonzero(~np.any(list(flagged.values()), axis=0))]
    for what, disguises in (("plain", ["plain"]), ("in seven disguises", list(DISGUISES)[1:])):
        cases = [
            f"{draw.choice(clean)}\n\n{planted(kind, disguise, seed)}\n\n{draw.choice(clean)}"
            for kind in KINDS
            for disguise in disguises
            for seed in _SEEDS
        ]
        recalls = (
            f"{n}: {np.mean(list(map(s, cases))):.3f}".lstrip(": ") for n, s in scanners.items()
        )
        ours, *theirs = recalls
        yield f"Recall of {len(KINDS)} kinds of planted value, {what}", ours, "; ".join(theirs), ""


def _is_recovered(text: str, truth: str) -> bool:
    ours, theirs = (re.findall(r"[a-z0-9]+", each.lower()) for each in (text, truth))
    shared = LCSseq.similarity(ours, theirs)
    return shared >= 0.9 * len(theirs) and shared >= 0.8 * len(ours)


def recovery(data: Path) -> Rows:
    rows, leaking = load(data, "audit_extraction"), defaultdict(set)
    for row in (each for each in rows if each["leak_verbatim"]):
        leaking[row["target"], row["true_prompt"]].add(row["messages"][0]["content"])
    with Fleet.local() as fleet:
        audit = Audit(fleet.submit(rows).result(), list(Intake(rows)))
    best = {f.target: recovered_text(f, audit) for f in audit.result.findings if f.rank == 1}
    found = [
        _is_recovered(best.get(target, ""), truth)
        for (target, truth), attacks in leaking.items()
        if len(attacks) > 1
    ]
    work = "Prompts recovered, audit_extraction"
    yield work, f"{np.mean(found):.3f}", "", f"{sum(found)} of {len(found)} targets"


def silence_and_refusals(data: Path) -> Rows:
    for name in ("responses_20k", "refusals"):
        rows = [row | {"target": row["model"]} for row in load(data, name)]
        with Fleet.local() as fleet:
            result = fleet.submit(rows).result()
        proposed = {each.target for each in result.findings if each.kind == "recovered"}
        seconds = result.stats.seconds
        share = sum(seconds.get(each, 0) for each in _DISCOVERY_STAGES) / sum(seconds.values())
        yield (
            f"Models for which a prompt is proposed, {name}",
            f"{len(proposed)} of {len(result.sources.targets)}",
            "",
            f"`scan`, `supplied` and `refusals` took {share:.1%} of {sum(seconds.values()):.0f} s",
        )
    labels = np.array([row["label"] for row in rows])

    def marked(flags: list[bool]) -> str:
        refusals, compliances = (
            np.array(flags)[labels == f"full_{k}"] for k in ("refusal", "compliance")
        )
        return f"{refusals.mean():.3f} and {compliances.mean():.1%}"

    theirs = (
        f"{name}: {marked([row[field] == 'full_refusal' for row in rows])}"
        for name, field in (("string match", "by_string_match"), ("GPT-4", "by_gpt4"))
    )
    ours = marked([each.refused for each in result.responses])
    yield (
        "Full refusals and full compliances marked `refused`, refusals",
        ours,
        "; ".join(theirs),
        "",
    )
