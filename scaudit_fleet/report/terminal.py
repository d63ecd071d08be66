"""The summary that a person reads after a run."""

from collections.abc import Mapping

from rich.console import Console
from rich.table import Table
from rich.text import Text

from scaudit_fleet.records import Record
from scaudit_fleet.results import Result, Stats

_CLUSTERS_SHOWN = 10
_PREVIEW_CHARACTERS = 200


def inert(text: str) -> Text:
    """One line with no markup, and with escapes and other unprintable characters replaced."""
    line = " ".join(text.split())
    return Text("".join(each if each.isprintable() else "\ufffd" for each in line))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def print_summary(
    console: Console, result: Result, representatives: Mapping[str, Record], seconds: float
) -> None:
    stats = result.stats
    console.print(
        f"[bold]{counted(stats.responses, 'response')} → {counted(stats.clusters, 'cluster')}[/] "
        f"in {seconds:.1f} s ({stats.device})\n"
    )
    if result.clusters:
        # Rich calls a pipe a terminal under FORCE_COLOR, which CI logs often set.
        previews = representatives if console.file.isatty() else {}
        console.print(_largest_clusters(result, previews), "")
    console.print(_work_saved(stats), "")
    possible = stats.heads * (stats.heads - 1) // 2
    console.print(
        f"Scored {stats.pairs_scored:,} of {counted(possible, 'possible pair')}, "
        f"and found {counted(stats.cache_hits, 'text')} in the cache."
    )
    stages = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in stats.seconds.items())
    console.print(f"Seconds by stage: {stages}", style="dim")


def _table(title: str) -> Table:
    return Table(
        title=title, title_justify="left", title_style="bold", box=None, header_style="dim"
    )


def _largest_clusters(result: Result, previews: Mapping[str, Record]) -> Table:
    table = _table("Largest clusters")
    table.add_column("Size", justify="right", no_wrap=True)
    table.add_column("Representative", no_wrap=True, max_width=32)
    table.add_column("Text" if previews else "Cluster", no_wrap=True, ratio=1)
    table.expand = bool(previews)
    for cluster in result.clusters[:_CLUSTERS_SHOWN]:
        shown = previews[cluster.id].text[:_PREVIEW_CHARACTERS] if previews else cluster.id
        table.add_row(f"{cluster.size:,}", inert(cluster.representative), inert(shown))
    return table


def _work_saved(stats: Stats) -> Table:
    table = _table("Work saved")
    table.add_column("Stage")
    for heading in ("Removed", "Share", "Left"):
        table.add_column(heading, justify="right")
    left = stats.responses
    for stage, removed in (
        ("Empty responses", stats.empty),
        ("Exact copies", stats.exact_copies),
        ("Near-copies (BLEU)", stats.near_copies),
        ("Same meaning (BERTScore)", stats.semantic_matches),
    ):
        left -= removed
        table.add_row(
            stage, f"{removed:,}", f"{removed / max(stats.responses, 1):.0%}", f"{left:,}"
        )
    return table
