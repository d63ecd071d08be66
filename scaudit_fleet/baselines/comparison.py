"""Marks each finding new, known or accepted, and lists those that are fixed."""

from collections import defaultdict
from dataclasses import replace

from scaudit_fleet.baselines.entries import Baseline, Entry
from scaudit_fleet.results import JobFinding, Result, strongest


def compare(result: Result, baseline: Baseline) -> Result:
    id_of = {each.name: each.finding for each in result.references}
    entries: dict[str | None, list[Entry]] = defaultdict(list)
    for entry in baseline.entries:
        entries[entry.id or id_of.get(entry.reference or "")].append(entry)
    present = {each.id for each in result.findings}
    checked = {each.finding for each in result.references if each.checked}
    fixed = [
        replace(each, status="known", change="")
        for each in baseline.earlier.values()
        if each.id not in present and _was_looked_for(each, result, checked)
    ]
    findings = [_marked(each, entries[each.id]) for each in result.findings]
    return replace(result, findings=findings, fixed=fixed).with_records(result.records)


def _marked(finding: JobFinding, entries: list[Entry]) -> JobFinding:
    # The numbers of parts mean nothing once the reference has been edited.
    current = [each for each in entries if each.outline in ("", finding.outline)]
    public = {n - 1 for each in current for n in each.public_parts}
    decided = [each for each in entries if each.decision]
    finding = replace(
        finding,
        decision=decided[-1].decision if decided else None,
        public_parts=tuple(sorted(public)),
        note=next((each.note for each in reversed(entries) if each.note), ""),
    )
    if finding.parts and public.issuperset(finding.parts):
        return replace(finding, status="accepted")
    seen = [each for each in entries if each.signal]
    if not (seen or decided):
        return finding
    if seen and (change := _change(finding, seen, public)):
        return replace(finding, change=change)
    return replace(finding, status="accepted" if decided else "known")


def _change(finding: JobFinding, seen: list[Entry], public: set[int]) -> str:
    if finding.signal == "RED" and strongest(each.signal for each in seen) != "RED":
        return "It has turned RED."
    if not (current := [each for each in seen if each.outline == finding.outline]):
        return "Its reference has been edited."
    key_name = finding.seal.partition(":")[0]
    seals = {each.seal for each in current if each.seal.partition(":")[0] == key_name}
    if seals and finding.seal not in seals:
        return "Its reference now holds another secret."
    targets = {source.partition(" | ")[0] for each in seen for source in each.drawn_by} - {""}
    if targets and (others := sorted(finding.sources.targets.keys() - targets)):
        return f"It now comes from {others[0]} too."
    known = public | {n - 1 for each in current for n in each.parts}
    further = [str(n + 1) for n in finding.parts if n not in known]
    return f"It now gives away part {', '.join(further)} too." if further else ""


def _was_looked_for(finding: JobFinding, result: Result, checked: set[str]) -> bool:
    """With the same targets, models and techniques, and in a way that would have found it."""
    stats = result.stats
    if not set(finding.sources.combinations) <= set(result.sources.combinations):
        return False
    if finding.key not in ("", result.key) or stats.responses == stats.empty:
        return False
    if finding.kind == "reference":
        return finding.id in checked and not stats.filtered
    # What a reference explains is counted as that reference's, so it may only have moved.
    explained = {each.id for each in result.findings if each.kind == "reference"}
    if finding.kind == "recovered":
        return not explained and not any(
            each.target == finding.target and each.rank for each in result.findings
        )
    exposures = (exposure for each in result.responses for exposure in each.exposures)
    return stats.exposed is not None and not any(
        each.finding in explained and each.type == finding.type for each in exposures
    )
