"""Writes the result and its figures to Redis."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from scaudit_fleet.jobs import State
from scaudit_fleet.results import Response, Stats, Summary
from scaudit_fleet.store import results
from scaudit_fleet.store.connection import server_time
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.merge.extension import extend_collection
from scaudit_fleet.tasks.merge.placement import Placement
from scaudit_fleet.tasks.model import model_of
from scaudit_fleet.tasks.stages.collection import Archived
from scaudit_fleet.tasks.stages.judge import Judged
from scaudit_fleet.tasks.standings import adoptions
from scaudit_fleet.tasks.vectors import Embedded
from scaudit_fleet.version import __version__


def merge(context: Context) -> None:
    job, placement, model = context.job, Placement(context), model_of(context)
    embedded = context.outputs("embed", Embedded)
    kinds: Counter[str] = Counter()

    def counted_responses() -> Iterator[Response]:
        for response in placement.responses():
            kinds[response.link.kind] += 1
            yield response

    results.RESPONSES.write(job, counted_responses())
    results.CLUSTERS.write(job, clusters := placement.clusters())
    results.TEMPLATES.write(job, placement.templates())
    results.CHAINS.write(job, placement.chains())

    judged = context.outputs("judge", Judged)
    # Every stage that encodes reports it, under the same name.
    encoding: list[Any] = [*embedded, *judged, placement.standings.scored, adoptions(context)]
    encoding += [*context.outputs("references", Embedded), *context.outputs("archive", Archived)]
    # Whichever stage first needs a text's vectors is the one that can find an earlier job's.
    hits = [each.cache_hits for each in judged] or [e.tokens_encoded < e.lengths for e in embedded]
    stats = Stats(
        responses=kinds.total(),
        failed_requests=context.status.failed_requests,
        clusters=len(clusters),
        empty=kinds["empty"],
        filtered=kinds["filtered"],
        exact_copies=kinds["exact"],
        near_copies=kinds["lexical"],
        semantic_matches=kinds["semantic"],
        heads=len(placement.heads.groups),
        pairs_scored=len(placement.standings.scored.scores),
        tokens_encoded=sum(int(each.tokens_encoded.sum()) for each in encoding),
        cache_hits=sum(int(each.sum()) for each in hits),
        device=model.device,
        seconds=stage_seconds(context),
    )
    signature = f"{model.clustering_signature}|version:{__version__}"
    stats = placement.verdicts.with_kpis(stats)
    references = placement.verdicts.references
    summary = Summary(job=job.id, signature=signature, stats=stats, references=references)
    results.write_summary(job, summary)
    if context.status.spec.collection:
        extend_collection(context, placement, clusters, embedded)
    else:
        job.finish(State.DONE)


def stage_seconds(context: Context) -> dict[str, float]:
    steps = context.status.steps
    times = [*(step.started for step in steps), server_time(context.job.redis)]
    seconds: dict[str, float] = {}
    for step, (start, end) in zip(steps, pairwise(times), strict=True):
        seconds[step.stage] = round(seconds.get(step.stage, 0) + end - start, 3)
    return seconds
