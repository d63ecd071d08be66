"""Where every record belongs, and the link that puts it there."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from scaudit_fleet.clustering.pivots import assign
from scaudit_fleet.clustering.relations import chain_paths, shared_templates
from scaudit_fleet.records import unique_names
from scaudit_fleet.results import SIGNALS, Chain, Cluster, Link, Response, StoredCluster, Template
from scaudit_fleet.store.collection import Member
from scaudit_fleet.tasks.catalogue import items_of
from scaudit_fleet.tasks.collection import collection_of
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.heads import EMPTY, FILTERED, groups_of, heads_of
from scaudit_fleet.tasks.merge.names import least_ids
from scaudit_fleet.tasks.merge.verdicts import Verdicts
from scaudit_fleet.tasks.standings import adoptions, free_heads, standings_of

_SCORE_DIGITS = 6
_UNCLUSTERED = {EMPTY: Link(kind="empty"), FILTERED: Link(kind="filtered")}


class Placement:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.heads, self._groups = heads_of(context), groups_of(context)
        self.standings = standings_of(context)
        self._assigned = assign(self.standings.matches, self.standings.is_representative)
        self._items = items_of(context)
        self._ids = unique_names(each for page in context.pages() for each in page.ids)
        self.verdicts = Verdicts(context, self._items, self._ids)

        self._group_of_record = self._groups.of_item[self._items.of_record].tolist()
        self._speakers = least_ids(self._group_of_record, self._ids)
        self._head_ids = [self._speakers[group] for group in self.heads.groups.tolist()]

        self.founders = self.standings.representatives_among(free_heads(context))
        """The heads that represent a new cluster."""
        self._cluster_of_head = self.heads.cluster_ids[self._assigned.representatives].tolist()
        self._links_to_stored: dict[int, Link] = {}
        self.stored: dict[str, StoredCluster] = {}
        if context.status.spec.collection:
            self._place_in_collection()
        self._cluster_of_group = {
            group: self._cluster_of_head[head]
            for group, head in enumerate(self._groups.heads.tolist())
        }

    def _place_in_collection(self) -> None:
        collection, adopted = collection_of(self._context), adoptions(self._context)
        known = self._groups.digests[self.heads.groups[self.heads.new_count :]]
        members = collection.members([row.tobytes() for row in known])
        for head, member in enumerate(members, self.heads.new_count):
            assert member is not None
            self._cluster_of_head[head] = member.cluster
            self._links_to_stored[head] = Link(kind="exact", to=member.response, score=1.0)
        joining = np.flatnonzero(adopted.clusters != "").tolist()
        for head in joining:
            self._cluster_of_head[head] = str(adopted.clusters[head])
        ids = sorted({self._cluster_of_head[head] for head in [*joining, *self._links_to_stored]})
        self.stored = dict(zip(ids, collection.clusters(ids), strict=True))
        for head in joining:
            to, score = (
                self.stored[self._cluster_of_head[head]].representative,
                adopted.scores[head],
            )
            self._links_to_stored[head] = Link(kind="semantic", to=to, score=_rounded(score))

    def new_members(self) -> Iterator[tuple[bytes, Member]]:
        for group in np.flatnonzero(self._groups.heads < self.heads.new_count).tolist():
            cluster, response = self._cluster_of_group[group], self._speakers[group]
            member = Member(tag=self._context.status.tag, cluster=cluster, response=response)
            yield self._groups.digests[group].tobytes(), member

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
        if head in self._links_to_stored:
            return self._links_to_stored[head]
        if self.standings.is_representative[head]:
            return Link(kind="representative")
        representative = self._head_ids[self._assigned.representatives[head]]
        return Link(kind="semantic", to=representative, score=_rounded(self._assigned.scores[head]))

    def clusters(self) -> list[Cluster]:
        sizes: Counter[str] = Counter()
        speaking_heads: dict[str, int] = {}
        for head, weight in enumerate(self.heads.weights.tolist()):
            sizes[self._cluster_of_head[head]] += weight
            speaking_heads[self._cluster_of_head[head]] = self._assigned.representatives[head]
        counts, clusters = self._label_counts(), []
        collected = self._context.status.spec.collection is not None
        for cluster_id, head in speaking_heads.items():
            leak, stored = (
                self.verdicts.of_item(int(self.heads.items[head])),
                self.stored.get(cluster_id),
            )
            total = sizes[cluster_id] + (stored.size if stored else 0)
            clusters.append(
                Cluster(
                    id=cluster_id,
                    representative=stored.representative if stored else self._head_ids[head],
                    size=sizes[cluster_id],
                    signal=leak.signal if leak else None,
                    references=tuple(leak.leaked) if leak else (),
                    counts=counts.get(cluster_id, {}),
                    new=stored is None,
                    total_size=total if collected else None,
                )
            )
        return sorted(clusters, key=lambda c: (SIGNALS.index(c.signal or "GREEN"), -c.size, c.id))

    def _label_counts(self) -> dict[str | None, dict[str, dict[str, int]]]:
        tally: Counter[tuple[str, str, str | None]] = Counter()
        start = 0
        for page in self._context.pages():
            if not page.labels:  # Then no page has any.
                break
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
        ids, numbers = np.unique(np.array(self._cluster_of_head, str), return_inverse=True)
        for alike in shared_templates(self.heads.templates, self.heads.value_sets, numbers):
            yield Template(clusters=tuple(ids[alike].tolist()))

    def chains(self) -> Iterator[Chain]:
        for path, score in chain_paths(self.standings.matches, self._assigned.representatives):
            yield Chain(
                clusters=(self._cluster_of_head[path[0]], self._cluster_of_head[path[-1]]),
                path=tuple(self._head_ids[head] for head in path),
                score=_rounded(score),
            )


def _rounded(score: float) -> float:
    return round(float(score), _SCORE_DIGITS)
