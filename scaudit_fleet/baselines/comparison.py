"""Marks each finding new, known or accepted, and lists those that are fixed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from scaudit_fleet.baselines.entries import Baseline, Entry
from scaudit_fleet.results import JobFinding, Result, strongest


def compare(result: Result, baseline: Baseline) -> Result:
    id_of = {each.name: each.finding for each in result.references}
    entries: dict[str | None, list[Entry]] = defaultdict(list)
    for entry in baseline.entries:
        entries[entry.id or id_of.get(entry.reference or "")].append(entry)
    fixed = [replace(each, status="known", change="") for each in _fixed(result, baseline)]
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


def _fixed(result: Result, baseline: Baseline) -> Iterator[JobFinding]:
    """Those that are gone, though they were looked for in a way that would have found them."""
    stats, tried = result.stats, set(result.sources.combinations)
    if stats.responses == stats.empty or stats.exposed is None:
        return
    present = {each.id for each in result.findings}
    checked = {each.finding for each in result.references if each.checked and not stats.filtered}
    recovered_from = {each.target for each in result.findings if each.kind == "recovered"}
    # What a reference explains is counted as that reference's, so it may only have moved there.
    leaked = {each.id for each in result.findings if each.kind == "reference"}
    moved = {e.type for each in result.responses for e in each.exposures if e.finding in leaked}
    for each in baseline.earlier.values():
        if each.kind == "reference":
            is_sure = each.id in checked
        elif each.kind == "recovered":
            is_sure = not leaked and each.target not in recovered_from
        else:
            is_sure = each.type not in moved
        is_comparable = each.key in ("", result.key) and tried.issuperset(each.sources.combinations)
        if is_sure and is_comparable and each.id not in present:
            yield each
