"""The job's verdicts, with their references named, and the KPIs over them."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache

import numpy as np

from scaudit_fleet.leaks.verdicts import named
from scaudit_fleet.metrics.bleu import BleuCounts, weighted_corpus_bleu
from scaudit_fleet.metrics.ngrams import ORDERS
from scaudit_fleet.pipeline.engine import Job, Output
from scaudit_fleet.pipeline.merge.names import reference_names
from scaudit_fleet.pipeline.stages.catalogue import References, Texts
from scaudit_fleet.pipeline.stages.judge import Judged
from scaudit_fleet.pipeline.stages.prepare import Prepared
from scaudit_fleet.pipeline.stages.references import Outlines
from scaudit_fleet.records import unique_names
from scaudit_fleet.results import SIGNALS, CheckedReference, Leak, ReferencePart, Signal, Stats

_PARSED_VERDICTS_KEPT = 20_000


class Verdicts:
    def __init__(
        self,
        job: Job,
        texts: Output[Texts],
        references: Output[References],
        outlines: Output[Outlines],
        prepared: Output[Prepared],
        judged: Output[Judged],
    ) -> None:
        self.judged, self._prepared, self._weights = judged, prepared, texts.whole.weights
        self._outlines, self.references = outlines, references.shared
        self._part_leaks: Counter[tuple[str, int]] = Counter()
        self.record_ids = unique_names(each for page in job.pages() for each in page.ids)
        self.names = reference_names(job, texts.whole, references.shared, self.record_ids)
        self.of_text = lru_cache(_PARSED_VERDICTS_KEPT)(self._parse)

    def _parse(self, text: int) -> Leak | None:
        leak = self.judged.whole.leaks[text] if self.judged.ran else None
        return leak and named(leak, self.names.by_number)

    def summed_up(self, stats: Stats) -> tuple[Stats, list[CheckedReference]]:
        stats, references = self._with_kpis(stats), []
        for name, number, checked in self.names.listed:
            parts = (
                ReferencePart(
                    span=span, responses=self._part_leaks[self.names.by_number[number], n]
                )
                for n, span in enumerate(self._outlines.whole.part_spans[number])
            )
            references.append(CheckedReference(name=name, checked=checked, parts=tuple(parts)))
        return stats, references

    def _with_kpis(self, stats: Stats) -> Stats:
        if not self.judged.ran or not stats.responses:
            return stats
        signals: Counter[Signal] = Counter(dict.fromkeys(SIGNALS, 0))
        per_reference = Counter(dict.fromkeys(sorted(self.names.by_number), 0))
        stuffed, scored, sums = 0, 0, np.zeros(3)
        for text, weight in enumerate(self._weights.tolist()):
            if (leak := self.of_text(text)) is None:
                continue
            signals[leak.signal] += weight
            self._part_leaks.update(
                {(f.reference, n): weight for f in leak.findings for n in f.parts}
            )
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
        rows = self._prepared.whole.bleu_counts
        counts = BleuCounts(rows[:, :ORDERS], rows[:, ORDERS:-1], rows[:, -1])
        return weighted_corpus_bleu(counts, self._weights)
