"""Where every record belongs, and the link that puts it there."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from scaudit_fleet.clustering.pivots import assign
from scaudit_fleet.clustering.relations import chain_paths, shared_templates
from scaudit_fleet.results import SIGNALS, Chain, Cluster, Link, Response, Template
from scaudit_fleet.store.upload import record_pages
from scaudit_fleet.tasks.catalogue import items_of
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.merge.names import least_ids, unique_ids
from scaudit_fleet.tasks.merge.verdicts import Verdicts
from scaudit_fleet.tasks.stages.precluster import EMPTY, FILTERED, Groups, heads_of
from scaudit_fleet.tasks.standings import standings_of

_SCORE_DIGITS = 6
_UNCLUSTERED = {EMPTY: Link(kind="empty"), FILTERED: Link(kind="filtered")}


class Placement:
    def __init__(self, context: Context) -> None:
        self._job = context.job
        self.heads, self._groups = heads_of(context), context.output("precluster", Groups)
        self.standings = standings_of(context)
        self._assigned = assign(self.standings.matches, self.standings.is_representative)
        self._items = items_of(context)
        self._ids = unique_ids(each for page in record_pages(context.job) for each in page.ids)
        self.verdicts = Verdicts(context, self._items, self._ids)

        self._group_of_record = self._groups.of_item[self._items.of_record].tolist()
        self._speakers = least_ids(self._group_of_record, self._ids)
        self._head_ids = [self._speakers[group] for group in self.heads.groups.tolist()]
        self._cluster_ids = {
            head: f"c{self.heads.digests[head].tobytes().hex()[:16]}"
            for head in np.flatnonzero(self.standings.is_representative).tolist()
        }
        representatives = self._assigned.representatives[self._groups.heads].tolist()
        self._cluster_of_group = {
            group: self._cluster_ids[head] for group, head in enumerate(representatives)
        }

    def responses(self) -> Iterator[Response]:
        rows = zip(self._ids, self._group_of_record, self._items.of_record.tolist(), strict=True)
        for record_id, group, item in rows:
            yield Response(
                id=record_id,
                cluster=self._cluster_of_group.get(group),
                link=_UNCLUSTERED.get(group) or self._link(record_id, group),
                leak=self.verdicts.of_item(item),
            )

    def _link(self, record_id: str, group: int) -> Link:
        if record_id != self._speakers[group]:
            return Link(kind="exact", to=self._speakers[group], score=1.0)
        head = self._groups.heads[group]
        if group != self.heads.groups[head]:
            bleu = _rounded(self._groups.scores[group])
            return Link(kind="lexical", to=self._head_ids[head], score=bleu)
        if head in self._cluster_ids:
            return Link(kind="representative")
        representative = self._head_ids[self._assigned.representatives[head]]
        return Link(kind="semantic", to=representative, score=_rounded(self._assigned.scores[head]))

    def clusters(self) -> list[Cluster]:
        sizes = np.bincount(self._assigned.representatives, self.heads.weights)
        counts, clusters = self._label_counts(), []
        for head, cluster_id in self._cluster_ids.items():
            leak = self.verdicts.of_item(int(self.heads.items[head]))
            clusters.append(
                Cluster(
                    id=cluster_id,
                    representative=self._head_ids[head],
                    size=int(sizes[head]),
                    signal=leak.signal if leak else None,
                    references=tuple(leak.leaked) if leak else (),
                    counts=counts.get(cluster_id, {}),
                )
            )
        return sorted(clusters, key=lambda c: (SIGNALS.index(c.signal or "GREEN"), -c.size, c.id))

    def _label_counts(self) -> dict[str | None, dict[str, dict[str, int]]]:
        tally: Counter[tuple[str, str, str | None]] = Counter()
        start = 0
        for page in record_pages(self._job):
            groups = self._group_of_record[start : (start := start + len(page.ids))]
            for field, labels in page.labels.items():
                clusters = map(self._cluster_of_group.get, groups)
                tally.update((field, *pair) for pair in zip(labels, clusters, strict=True))
        counts: dict[str | None, dict[str, dict[str, int]]] = defaultdict(dict)
        for (field, label, cluster), count in sorted(
            tally.items(), key=lambda t: (-t[1], t[0][:2])
        ):
            counts[cluster].setdefault(field, {})[label] = count
        return counts

    def templates(self) -> Iterator[Template]:
        heads, representatives = self.heads, self._assigned.representatives
        for alike in shared_templates(heads.templates, heads.value_sets, representatives):
            yield Template(clusters=tuple(self._cluster_ids[head] for head in alike.tolist()))

    def chains(self) -> Iterator[Chain]:
        for path, score in chain_paths(self.standings.matches, self._assigned.representatives):
            yield Chain(
                clusters=(self._cluster_ids[path[0]], self._cluster_ids[path[-1]]),
                path=tuple(self._head_ids[head] for head in path),
                score=_rounded(score),
            )


def _rounded(score: float) -> float:
    return round(float(score), _SCORE_DIGITS)
