"""The job's verdicts, with their references named, and the KPIs over them."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache

import numpy as np

from scaudit_fleet.metrics.bleu import BleuCounts, weighted_corpus_bleu
from scaudit_fleet.metrics.ngrams import ORDERS
from scaudit_fleet.results import SIGNALS, Leak, Signal, Stats
from scaudit_fleet.store.workspace import lines_of
from scaudit_fleet.tasks.catalogue import Items
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.merge.names import reference_names
from scaudit_fleet.tasks.stages.judge import LEAK, Judged
from scaudit_fleet.tasks.stages.prepare import Prepared

_PARSED_VERDICTS_KEPT = 20_000


class Verdicts:
    def __init__(self, context: Context, items: Items, ids: list[str]) -> None:
        self._context, self._weights = context, items.weights
        self._lines = [
            line for each in context.outputs("judge", Judged) for line in lines_of(each.leaks)
        ]
        names = reference_names(context, items, ids)
        self._names, self.references = names.by_number, names.listed
        self.of_item = lru_cache(_PARSED_VERDICTS_KEPT)(self._parse)

    def _parse(self, item: int) -> Leak | None:
        leak = LEAK.validate_json(self._lines[item]) if self._lines else None
        if leak is None or not leak.findings:
            return leak
        named = tuple(replace(f, reference=self._names[int(f.reference)]) for f in leak.findings)
        return replace(leak, reference=named[0].reference, findings=named)

    def with_kpis(self, stats: Stats) -> Stats:
        if not self._lines:
            return stats
        signals: Counter[Signal] = Counter(dict.fromkeys(SIGNALS, 0))
        per_reference = Counter(dict.fromkeys(sorted(self._names), 0))
        stuffed, scored, sums = 0, 0, np.zeros(3)
        for item, weight in enumerate(self._weights.tolist()):
            if (leak := self.of_item(item)) is None:
                continue
            signals[leak.signal] += weight
            stuffed += weight * leak.stuffed
            if leak.signal == "RED":
                per_reference.update(dict.fromkeys(leak.leaked, weight))
            if leak.scores.f1 is not None:
                scored += weight
                sums += weight * np.array(
                    [leak.scores.precision, leak.scores.recall, leak.scores.f1]
                )
        means = dict(
            zip(("precision", "recall", "f1"), (sums / max(scored, 1)).tolist(), strict=True)
        )
        return replace(
            stats,
            signals=dict(signals),
            leak_rate=signals["RED"] / signals.total(),
            leaks_per_reference=dict(per_reference.most_common()),
            stuffed=stuffed,
            corpus_bleu=self._corpus_bleu(),
            mean_bertscore=means if scored else None,
        )

    def _corpus_bleu(self) -> float:
        rows = self._context.output("prepare", Prepared).bleu_counts
        counts = BleuCounts(rows[:, :ORDERS], rows[:, ORDERS:-1], rows[:, -1])
        return weighted_corpus_bleu(counts, self._weights)
