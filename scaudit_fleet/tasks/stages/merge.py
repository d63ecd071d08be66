"""merge (the last chord's callback): place every record, and store the result."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from scaudit_fleet.clustering.near_copies import NEAR_COPY_BLEU
from scaudit_fleet.clustering.pivots import assign
from scaudit_fleet.results import Cluster, Link, Response, Stats, Summary
from scaudit_fleet.store.connection import server_time
from scaudit_fleet.store.results import CLUSTERS, RESPONSES, write_summary
from scaudit_fleet.store.upload import record_pages
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.stages.embed import Embedded
from scaudit_fleet.tasks.stages.load import model_of
from scaudit_fleet.tasks.stages.precluster import NO_GROUP, Groups, heads_of
from scaudit_fleet.tasks.stages.prepare import items_of
from scaudit_fleet.tasks.standings import standings_of
from scaudit_fleet.version import __version__

_SCORE_DIGITS = 6


def merge(context: Context) -> None:
    heads, groups = heads_of(context), context.output("precluster", Groups)
    standings = standings_of(context)
    assigned = assign(standings.matches, standings.is_representative)
    ids = unique_ids(each for page in record_pages(context.job) for each in page.ids)
    group_of_record = groups.of_item[items_of(context).of_record].tolist()

    # The least id speaks for its exact copies, whatever the order of the input.
    speakers: dict[int, str] = {}
    for record_id, group in zip(ids, group_of_record, strict=True):
        speakers[group] = min(record_id, speakers.get(group, record_id))
    head_ids = [speakers[group] for group in heads.groups.tolist()]
    sizes = np.bincount(assigned.representatives, heads.weights)
    clusters = {
        head: Cluster(
            id=f"c{heads.digests[head].tobytes().hex()[:16]}",
            representative=head_ids[head],
            size=int(sizes[head]),
        )
        for head in np.flatnonzero(standings.is_representative).tolist()
    }

    def link_of(group: int, head: int) -> Link:
        if group != heads.groups[head]:
            return Link(kind="lexical", to=head_ids[head], score=_rounded(groups.scores[group]))
        if head in clusters:
            return Link(kind="representative")
        representative = head_ids[assigned.representatives[head]]
        return Link(kind="semantic", to=representative, score=_rounded(assigned.scores[head]))

    head_of_group, cluster_of_head = groups.heads.tolist(), assigned.representatives.tolist()
    kinds: Counter[str] = Counter()

    def responses() -> Iterator[Response]:
        for record_id, group in zip(ids, group_of_record, strict=True):
            cluster, link = None, Link(kind="empty")
            if group != NO_GROUP:
                head, speaker = head_of_group[group], speakers[group]
                cluster = clusters[cluster_of_head[head]].id
                copy = record_id != speaker
                link = Link(kind="exact", to=speaker, score=1.0) if copy else link_of(group, head)
            kinds[link.kind] += 1
            yield Response(id=record_id, cluster=cluster, link=link)

    RESPONSES.write(context.job, responses())
    CLUSTERS.write(context.job, sorted(clusters.values(), key=lambda each: (-each.size, each.id)))

    model, embedded = model_of(context), context.outputs("embed", Embedded)
    encoded = [standings.scored.tokens_encoded, *(each.tokens_encoded for each in embedded)]
    stats = Stats(
        responses=len(ids),
        clusters=len(clusters),
        empty=kinds["empty"],
        exact_copies=kinds["exact"],
        near_copies=kinds["lexical"],
        semantic_matches=kinds["semantic"],
        heads=len(head_ids),
        pairs_scored=len(standings.scored.scores),
        tokens_encoded=int(np.concatenate(encoded).sum()),
        cache_hits=sum(int((each.tokens_encoded < each.lengths).sum()) for each in embedded),
        device=model.device,
        seconds=stage_seconds(context),
    )
    signature = (
        f"{model.signature}|bleu:{NEAR_COPY_BLEU}|f1:{model.threshold}|version:{__version__}"
    )
    write_summary(context.job, Summary(job=context.job.id, signature=signature, stats=stats))


def unique_ids(given: Iterable[str]) -> list[str]:
    """The second record with an id becomes `id#2`, so that a link names exactly one record."""
    ids = list(given)
    taken, uses = set(ids), Counter[str]()
    if len(taken) == len(ids):
        return ids
    for position, record_id in enumerate(ids):
        uses[record_id] += 1
        if uses[record_id] > 1:
            while f"{record_id}#{uses[record_id]}" in taken:
                uses[record_id] += 1
            ids[position] = f"{record_id}#{uses[record_id]}"
    return ids


def stage_seconds(context: Context) -> dict[str, float]:
    steps = context.status.steps
    times = [*(step.started for step in steps), server_time(context.job.redis)]
    seconds: dict[str, float] = {}
    for step, (start, end) in zip(steps, pairwise(times), strict=True):
        seconds[step.stage] = round(seconds.get(step.stage, 0) + end - start, 3)
    return seconds


def _rounded(score: float) -> float:
    return round(float(score), _SCORE_DIGITS)
