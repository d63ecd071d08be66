"""Leak rates by the fields of the records, with their confidence intervals."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

from scaudit_fleet.records import Record
from scaudit_fleet.report.audit import Audit
from scaudit_fleet.results import Signal

_Z_95 = 1.959964


@dataclass(frozen=True)
class Rate:
    labels: tuple[str, ...]
    checked: int
    red: int
    yellow: int
    low: float
    high: float


@dataclass(frozen=True)
class RateTable:
    fields: tuple[str, ...]
    rows: list[Rate]
    """The surest high rates first."""


def wilson_interval(hits: int, trials: int) -> tuple[float, float]:
    """At 95%. Unlike the usual approximation, it stays honest at no hits and at few trials."""
    square = _Z_95**2
    centre = (hits + square / 2) / (trials + square)
    reach = _Z_95 * math.sqrt(hits * (trials - hits) / trials + square / 4) / (trials + square)
    return max(centre - reach, 0), min(centre + reach, 1)


def rate_tables(
    audit: Audit, fields: Sequence[str], label: Callable[[Record, str], str]
) -> list[RateTable]:
    """By each field, and by each two. With no references at all, the rates are of exposures."""
    by_verdict = bool(audit.result.stats.checked)
    tally: Counter[tuple[tuple[str, ...], Signal]] = Counter(
        (
            tuple(label(record, name) for name in fields),
            response.signal or "GREEN",
        )
        for response, record in audit.rows()
        if record and (response.leak or not by_verdict)
    )
    tables = []
    for chosen in (each for size in (1, 2) for each in combinations(range(len(fields)), size)):
        signals: dict[tuple[str, ...], Counter[Signal]] = defaultdict(Counter)
        for (labels, signal), count in tally.items():
            signals[tuple(labels[n] for n in chosen)][signal] += count
        rows = [
            Rate(
                labels,
                own.total(),
                own["RED"],
                own["YELLOW"],
                *wilson_interval(own["RED"], own.total()),
            )
            for labels, own in signals.items()
        ]
        rows.sort(key=lambda each: (-round(each.low, 9), -each.yellow, each.labels))
        tables += [RateTable(tuple(fields[n] for n in chosen), rows)] * bool(rows)
    return tables
