"""Writes the result and its figures to Redis."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from scaudit_fleet.clustering.near_copies import NEAR_COPY_BLEU
from scaudit_fleet.results import Response, Stats, Summary
from scaudit_fleet.store import results
from scaudit_fleet.store.connection import server_time
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.merge.placement import Placement
from scaudit_fleet.tasks.stages.judge import Judged
from scaudit_fleet.tasks.stages.load import model_of
from scaudit_fleet.tasks.vectors import Embedded
from scaudit_fleet.version import __version__


def merge(context: Context) -> None:
    job, placement, model = context.job, Placement(context), model_of(context)
    kinds: Counter[str] = Counter()

    def counted_responses() -> Iterator[Response]:
        for response in placement.responses():
            kinds[response.link.kind] += 1
            yield response

    results.RESPONSES.write(job, counted_responses())
    results.CLUSTERS.write(job, placement.clusters())
    results.TEMPLATES.write(job, placement.templates())
    results.CHAINS.write(job, placement.chains())

    embedded, judged = context.outputs("embed", Embedded), context.outputs("judge", Judged)
    encoding = [*embedded, *context.outputs("references", Embedded)]
    tokens = [each.tokens_encoded for each in encoding] + [each.tokens_encoded for each in judged]
    # Whichever stage first needs a text's vectors is the one that can find an earlier job's.
    hits = [each.cache_hits for each in judged] or [e.tokens_encoded < e.lengths for e in embedded]
    scored = placement.standings.scored
    stats = Stats(
        responses=kinds.total(),
        clusters=kinds["representative"],
        empty=kinds["empty"],
        filtered=kinds["filtered"],
        exact_copies=kinds["exact"],
        near_copies=kinds["lexical"],
        semantic_matches=kinds["semantic"],
        heads=len(placement.heads.groups),
        pairs_scored=len(scored.scores),
        tokens_encoded=sum(int(each.sum()) for each in [*tokens, scored.tokens_encoded]),
        cache_hits=sum(int(each.sum()) for each in hits),
        device=model.device,
        seconds=stage_seconds(context),
    )
    signature = (
        f"{model.signature}|bleu:{NEAR_COPY_BLEU}|f1:{model.threshold}|version:{__version__}"
    )
    stats = placement.verdicts.with_kpis(stats)
    results.write_summary(job, Summary(job=job.id, signature=signature, stats=stats))


def stage_seconds(context: Context) -> dict[str, float]:
    steps = context.status.steps
    times = [*(step.started for step in steps), server_time(context.job.redis)]
    seconds: dict[str, float] = {}
    for step, (start, end) in zip(steps, pairwise(times), strict=True):
        seconds[step.stage] = round(seconds.get(step.stage, 0) + end - start, 3)
    return seconds
