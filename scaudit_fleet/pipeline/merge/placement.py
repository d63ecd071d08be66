"""Where every record belongs, and the link that puts it there."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scaudit_fleet.clustering.pivots import assign
from scaudit_fleet.clustering.relations import chain_paths, shared_templates
from scaudit_fleet.pipeline.engine import Job, Output
from scaudit_fleet.pipeline.matches import Matches
from scaudit_fleet.pipeline.merge.discoveries import Discoveries
from scaudit_fleet.pipeline.merge.names import least_ids
from scaudit_fleet.pipeline.stages.catalogue import Texts
from scaudit_fleet.pipeline.stages.heads import Heads
from scaudit_fleet.pipeline.stages.precluster import EMPTY, FILTERED, Copies
from scaudit_fleet.results import (
    SIGNALS,
    Chain,
    Cluster,
    Link,
    Response,
    Signal,
    StoredCluster,
    Template,
    strongest,
)

_SCORE_DIGITS = 6
_UNCLUSTERED = {EMPTY: Link(kind="empty"), FILTERED: Link(kind="filtered")}


@dataclass(frozen=True)
class StoredPlaces:
    """The heads that belong to clusters of earlier jobs."""

    cluster_of_head: dict[int, str]
    link_of_head: dict[int, Link]
    clusters: dict[str, StoredCluster]


class Placement:
    def __init__(
        self,
        job: Job,
        texts: Output[Texts],
        copies: Output[Copies],
        heads: Output[Heads],
        matches: Matches,
        discoveries: Discoveries,
        stored: StoredPlaces | None = None,
    ) -> None:
        self.heads, self.matches, self.discoveries = heads.shared, matches, discoveries
        self.verdicts = verdicts = discoveries.verdicts
        self._answering: set[str | None] = set()
        """The clusters in which `responses` has met one that is no refusal."""
        self._signals: dict[str | None, set[Signal | None]] = defaultdict(set)
        self._job, self._texts, self._copies, self._stored = job, texts.whole, copies.whole, stored
        self._assigned = assign(matches.matrix, matches.is_representative)
        self._group_of_record = self._copies.group_of_text[self._texts.text_of_record].tolist()
        self._id_of_group = least_ids(self._group_of_record, verdicts.record_ids)
        self._head_ids = [self._id_of_group[group] for group in self.heads.groups.tolist()]
        self._cluster_of_head = self.heads.cluster_ids[self._assigned.representatives].tolist()
        for head, cluster in stored.cluster_of_head.items() if stored else ():
            self._cluster_of_head[head] = cluster
        clusters = map(self._cluster_of_head.__getitem__, self.heads.head_of_group.tolist())
        self._cluster_of_group: dict[int, str] = dict(enumerate(clusters))

    def new_groups(self) -> Iterator[tuple[bytes, str, str]]:
        """The digest, the cluster and the least id of each that was not known."""
        for group in np.flatnonzero(~self._copies.known).tolist():
            digest = self._copies.digests[group].tobytes()
            yield digest, self._cluster_of_group[group], self._id_of_group[group]

    def responses(self) -> Iterator[Response]:
        rows = zip(
            self.verdicts.record_ids,
            self._group_of_record,
            self._texts.text_of_record.tolist(),
            strict=True,
        )
        found, head_of = self.discoveries, dict(enumerate(self.heads.head_of_group.tolist()))
        for record, (record_id, group, text) in enumerate(rows):
            leak, cluster = self.verdicts.of_text(text), self._cluster_of_group.get(group)
            exposures, recovered = found.exposures.get(text, ()), found.recovered.get(record, ())
            is_flagged = exposures or recovered or (leak and leak.findings)
            if not (refused := not is_flagged and found.declines(text, head_of.get(group, -1))):
                self._answering.add(cluster)
            response = Response(
                id=record_id,
                cluster=cluster,
                link=_UNCLUSTERED.get(group) or self._link(record_id, group),
                leak=leak,
                exposures=exposures,
                recovered=recovered,
                refused=refused,
            )
            if is_flagged or leak:
                self._signals[cluster].add(response.signal)
            yield response

    def _link(self, record_id: str, group: int) -> Link:
        if record_id != self._id_of_group[group]:
            return Link(kind="exact", to=self._id_of_group[group], score=1.0)
        head = self.heads.head_of_group[group]
        if group != self.heads.groups[head]:
            bleu = rounded(self.heads.bleu[group])
            return Link(kind="lexical", to=self._head_ids[head], score=bleu)
        if self._stored and head in self._stored.link_of_head:
            return self._stored.link_of_head[head]
        if self.matches.is_representative[head]:
            return Link(kind="representative")
        representative = self._head_ids[self._assigned.representatives[head]]
        return Link(kind="semantic", to=representative, score=rounded(self._assigned.scores[head]))

    @cached_property
    def clusters(self) -> list[Cluster]:
        """Once `responses` has been read to its end."""
        sizes: Counter[str] = Counter()
        leading_heads: dict[str, int] = {}
        for head, weight in enumerate(self.heads.weights.tolist()):
            sizes[self._cluster_of_head[head]] += weight
            leading_heads[self._cluster_of_head[head]] = self._assigned.representatives[head]
        counts, clusters = self._label_counts(), []
        for cluster_id, head in leading_heads.items():
            text = int(self._copies.example_texts[self.heads.groups[head]])
            leak, exposures = self.verdicts.of_text(text), self.discoveries.exposures.get(text, ())
            stored = self._stored.clusters.get(cluster_id) if self._stored else None
            total = sizes[cluster_id] + (stored.size if stored else 0)
            clusters.append(
                Cluster(
                    id=cluster_id,
                    representative=stored.representative if stored else self._head_ids[head],
                    size=sizes[cluster_id],
                    signal=strongest(self._signals[cluster_id]),
                    references=tuple(leak.leaked) if leak else (),
                    exposures=tuple(sorted({each.type for each in exposures})),
                    refused=cluster_id not in self._answering,
                    counts=counts.get(cluster_id, {}),
                    new=stored is None,
                    total_size=total if self._stored else None,
                )
            )
        return sorted(clusters, key=lambda c: (SIGNALS.index(c.signal or "GREEN"), -c.size, c.id))

    def _label_counts(self) -> dict[str | None, dict[str, dict[str, int]]]:
        tally: Counter[tuple[str, str, str | None]] = Counter()
        start = 0
        for page in self._job.pages():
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
        for alike in shared_templates(
            self.heads.templates, self._copies.value_sets[self.heads.groups], numbers
        ):
            yield Template(clusters=tuple(ids[alike].tolist()))

    def chains(self) -> Iterator[Chain]:
        for path, score in chain_paths(self.matches.matrix, self._assigned.representatives):
            yield Chain(
                clusters=(self._cluster_of_head[path[0]], self._cluster_of_head[path[-1]]),
                path=tuple(self._head_ids[head] for head in path),
                score=rounded(score),
            )


def rounded(score: float) -> float:
    return round(float(score), _SCORE_DIGITS)
