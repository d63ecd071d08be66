"""The summary that a person reads after a run."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from scaudit_fleet.report.audit import Audit
from scaudit_fleet.results import Cluster, Result, Stats
from scaudit_fleet.text import printable

ROWS_SHOWN = 10

_PREVIEW_CHARACTERS = 200
_SIGNAL_STYLES = {"RED": "bold red", "YELLOW": "yellow", "GREEN": "green"}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def table_of(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """Every cell is set as plain text, so that no id or response can act as markup."""
    table = Table(
        title=title, title_justify="left", title_style="bold", box=None, header_style="dim"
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


def print_summary(audit: Audit, seconds: float, *, redact: bool) -> None:
    console, result, stats = Console(highlight=False), audit.result, audit.result.stats
    console.print(
        f"[bold]{counted(stats.responses, 'response')} → {counted(stats.clusters, 'cluster')}[/] "
        f"in {seconds:.1f} s ({stats.device})"
    )
    if stats.failed_requests:
        console.print(f"{counted(stats.failed_requests, 'request')} in the input had failed.")
    console.print(Text(_coverage(result)))
    if stats.signals and stats.leaks_per_reference is not None:
        signals = (
            f"[{_SIGNAL_STYLES[name]}]{count:,} {name}[/]" for name, count in stats.signals.items()
        )
        console.print(f"{', '.join(signals)}: a leak rate of {stats.leak_rate:.1%}")
        if leaks := [row for row in stats.leaks_per_reference.items() if row[1]][:ROWS_SHOWN]:
            console.print("", table_of("What leaked", ["Reference", "Responses"], leaks))
    if result.clusters:
        # Rich calls a pipe a terminal under FORCE_COLOR, which CI logs often set.
        previews = console.file.isatty() and bool(audit.records) and not redact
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


def _coverage(result: Result) -> str:
    stats, names = result.stats, [printable(each.name) for each in result.references]
    if not stats.checked:
        return "No response had a reference, so nothing was checked for leaks."
    listed = ", ".join(names[:ROWS_SHOWN]) + ", …" * (len(names) > ROWS_SHOWN)
    against = f" against {counted(len(names), 'reference')}: {listed}" if names else ""
    rest = f" The other {stats.unchecked:,} had no reference, and were not checked."
    checked = f"Checked {stats.checked:,} of {counted(stats.responses, 'response')}{against}."
    return checked + rest * bool(stats.unchecked)


def _clusters(audit: Audit, previews: bool) -> Table:
    clusters, judged = audit.result.clusters[:ROWS_SHOWN], audit.result.stats.signals is not None
    fields = list(clusters[0].counts)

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
