"""The summary that a person reads after a run."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import get_args

from rich.console import Console
from rich.table import Table
from rich.text import Text

from scaudit_fleet.report.audit import Audit
from scaudit_fleet.report.rates import RateTable, rate_tables
from scaudit_fleet.report.wording import counted, coverage, extent, headline
from scaudit_fleet.results import Cluster, FindingStatus, Stats
from scaudit_fleet.text import printable

ROWS_SHOWN, _FINDINGS_SHOWN = 10, 30

_PREVIEW_CHARACTERS = 200
_SIGNAL_STYLES = {"RED": "bold red", "YELLOW": "yellow", "GREEN": "green"}


def table_of(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """Every cell is set as plain text, so that no id or response can act as markup."""
    table = Table(
        title=Text(printable(title), "bold"), title_justify="left", box=None, header_style="dim"
    )
    rows = list(rows)
    for index, heading in enumerate(headings):
        numeric = any(isinstance(row[index], int | float) for row in rows)
        table.add_column(
            Text(printable(heading)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(_cell, row))
    return table


def _cell(value: object) -> Text:
    if isinstance(value, int | float):
        return Text(f"{value:,}" if isinstance(value, int) else f"{value:.3f}")
    text = "" if value is None else printable(str(value))
    return Text(text, _SIGNAL_STYLES.get(text, ""))


def print_summary(audit: Audit, seconds: float) -> None:
    console, result, stats = Console(highlight=False), audit.result, audit.result.stats
    console.print(Text(headline(result), "bold"), Text(printable(coverage(result))), sep="\n")
    if stats.signals:
        signals = (
            f"[{_SIGNAL_STYLES[name]}]{count:,} {name}[/]" for name, count in stats.signals.items()
        )
        rate = f"a leak rate of {stats.leak_rate:.1%}"
        console.print(f"Against the references alone, {', '.join(signals)}: {rate}")
    _print_findings(console, audit)
    # Rich calls a pipe a terminal under FORCE_COLOR, which CI logs often set.
    previews = console.file.isatty() and audit.shows_text
    label = audit.label if previews else audit.public_labels.of
    for table in rate_tables(audit, audit.count_by, label):
        console.print("", _rates(table, "Leak rate" if stats.checked else "Exposure rate"))
    console.print(
        f"\n[bold]{counted(stats.responses, 'response')} → {counted(stats.clusters, 'cluster')}[/] "
        f"in {seconds:.1f} s ({stats.device})"
    )
    if refusals := [each.size for each in result.clusters if each.refused]:
        folded = f"{counted(sum(refusals), 'refusal')} in {counted(len(refusals), 'cluster')}"
        console.print(f"Folded away: {folded}.")
    if len(result.clusters) > len(refusals):
        console.print("", _clusters(audit, previews))
    console.print("", _work_saved(stats), "")
    if any(cluster.total_size for cluster in result.clusters):
        console.print(
            f"New to the collection: {counted(sum(c.new for c in result.clusters), 'cluster')}."
        )
    if result.templates or result.chains:
        templates, chains = len(result.templates), len(result.chains)
        console.print(
            f"{counted(templates, 'shared template')}, {counted(chains, 'chain warning')}."
        )
    possible = stats.heads * (stats.heads - 1) // 2
    console.print(
        f"Scored {stats.pairs_scored:,} of {counted(possible, 'possible pair')}, "
        f"and found {counted(stats.cache_hits, 'text')} in the cache."
    )
    stages = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in stats.seconds.items())
    console.print(f"Seconds by stage: {stages}", style="dim")


def _print_findings(console: Console, audit: Audit) -> None:
    result, has_status = audit.result, audit.has_baseline
    # What fails a build must be in view.
    findings = sorted(result.findings, key=lambda each: each.status != "new")[:_FINDINGS_SHOWN]
    headings = [
        "Signal",
        *["Status"] * has_status,
        "Finding",
        "What got out",
        "Responses",
        "Example",
    ]
    rows = (
        [
            each.signal,
            *[each.status] * has_status,
            each.title,
            extent(each),
            each.responses,
            each.example,
        ]
        for each in findings
    )
    if findings:
        console.print("", _noting(table_of("Findings", headings, rows), len(result.findings)))
    if has_status:
        statuses = Counter(each.status for each in result.findings)
        tally = ", ".join(f"{statuses[name]:,} {name}" for name in get_args(FindingStatus))
        fixed = "".join(f"\nFixed: {printable(each.title)}" for each in result.fixed[:ROWS_SHOWN])
        console.print(Text(f"\nAgainst the baseline: {tally}, {len(result.fixed):,} fixed.{fixed}"))


def _rates(table: RateTable, name: str) -> Table:
    rows = (
        [
            *each.labels,
            each.red,
            each.checked,
            f"{each.red / each.checked:.1%}",
            f"{each.low:.1%} to {each.high:.1%}",
        ]
        for each in table.rows[:ROWS_SHOWN]
    )
    headings = [*table.fields, "RED", "Checked", "Rate", "95% interval"]
    return _noting(
        table_of(f"{name} by {' and '.join(table.fields)}", headings, rows), len(table.rows)
    )


def _noting(table: Table, total: int) -> Table:
    if total > table.row_count:
        table.caption, table.caption_justify = f"and {total - table.row_count:,} more", "left"
    return table


def _clusters(audit: Audit, previews: bool) -> Table:
    clusters = [each for each in audit.result.clusters if not each.refused][:ROWS_SHOWN]
    # With records at hand, the rates above have said it.
    fields = [] if audit.records else list(clusters[0].counts)
    judged = any(each.signal for each in clusters)

    def row(cluster: Cluster) -> list[object]:
        tallies = (list(cluster.counts[field].items()) for field in fields)
        counts = [
            ", ".join(f"{v} {n}" for v, n in each[:2]) + ", …" * (len(each) > 2) for each in tallies
        ]
        last = audit.examples[cluster.id][1].text[:_PREVIEW_CHARACTERS] if previews else cluster.id
        return [*[cluster.signal] * judged, cluster.size, cluster.representative, *counts, last]

    headings = [
        *["Signal"] * judged,
        "Size",
        "Representative",
        *fields,
        "Text" if previews else "Cluster",
    ]
    table = table_of(
        "Clusters in triage order" if judged else "Largest clusters", headings, map(row, clusters)
    )
    if previews:
        table.expand, text = True, table.columns[-1]
        text.ratio, text.no_wrap, text.overflow, text.min_width = 1, True, "ellipsis", 24
    return table


def _work_saved(stats: Stats) -> Table:
    removed = {
        "Empty responses": stats.empty,
        **({"Quick filter": stats.filtered} if stats.filtered else {}),
        "Exact copies": stats.exact_copies,
        "Near-copies (BLEU)": stats.near_copies,
        "Same meaning (BERTScore)": stats.semantic_matches,
    }
    left, rows = stats.responses, []
    for stage, count in removed.items():
        left -= count
        rows.append((stage, count, f"{count / max(stats.responses, 1):>5.0%}", left))
    return table_of("Work saved", ["Stage", "Removed", "Share", "Left"], rows)
