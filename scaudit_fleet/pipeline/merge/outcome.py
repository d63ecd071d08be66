"""Writes the result and its figures to the store."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from scaudit_fleet.pipeline import result_pages
from scaudit_fleet.pipeline.engine import Job, Output
from scaudit_fleet.pipeline.merge.findings import Findings
from scaudit_fleet.pipeline.merge.placement import Placement
from scaudit_fleet.pipeline.stages.load import Model
from scaudit_fleet.pipeline.tables import EncoderUse
from scaudit_fleet.records import input_outline
from scaudit_fleet.results import Response, Stats, Summary
from scaudit_fleet.version import __version__


def write_result(job: Job, placement: Placement, model: Output[Model]) -> None:
    kinds: Counter[str] = Counter()
    marked: Counter[str] = Counter()
    findings, discoveries = Findings(job, placement.discoveries), placement.discoveries

    def counted_responses() -> Iterator[Response]:
        for response in placement.responses():
            kinds[response.link.kind] += 1
            marked["exposed"] += bool(response.exposures)
            marked["refused"] += response.refused
            findings.count(response)
            yield response

    result_pages.RESPONSES.write(job.store, counted_responses())
    result_pages.CLUSTERS.write(job.store, placement.clusters)
    result_pages.TEMPLATES.write(job.store, placement.templates())
    result_pages.CHAINS.write(job.store, placement.chains())

    uses = [each.whole for each in job.outputs if each.ran and issubclass(each.kind, EncoderUse)]
    verdicts = placement.verdicts
    stats = Stats(
        responses=kinds.total(),
        failed_requests=job.status.failed_requests,
        clusters=len(placement.clusters),
        empty=kinds["empty"],
        filtered=kinds["filtered"],
        exact_copies=kinds["exact"],
        near_copies=kinds["lexical"],
        semantic_matches=kinds["semantic"],
        heads=len(placement.heads.groups),
        pairs_scored=len(placement.matches.scored.scores),
        tokens_encoded=sum(each.tokens_encoded for each in uses),
        # Whichever stage first needs a text's vectors is the one that can find an earlier job's.
        cache_hits=verdicts.judged.whole.cache_hits
        if verdicts.judged.ran
        else sum(each.cache_hits for each in uses),
        device=model.shared.device,
        seconds=_stage_seconds(job),
        exposed=marked["exposed"],
        refused=marked["refused"],
    )
    stats, references = verdicts.summed_up(stats)
    result_pages.FINDINGS.write(job.store, findings.ranked(references))
    # Two names may stand for one text, whose finding has the first.
    by_number = [discoveries.id_of_reference[name] for name in verdicts.names.by_number]
    ids = (by_number[number] for _, number, _ in verdicts.names.listed)
    summary = Summary(
        job=job.status.id,
        signature=f"{model.shared.clustering_signature}|version:{__version__}",
        stats=stats,
        references=[replace(each, finding=next(ids)) for each in references],
        sources=findings.sources,
        input_outline=input_outline(
            row for page in job.pages() for row in zip(page.ids, page.sizes, strict=True)
        ),
        key=discoveries.ids.key_name,
    )
    result_pages.write_summary(job.store, summary)


def _stage_seconds(job: Job) -> dict[str, float]:
    steps = job.status.steps
    times = [*(step.started for step in steps), job.store.now()]
    seconds: dict[str, float] = {}
    for step, (start, end) in zip(steps, pairwise(times), strict=True):
        seconds[step.stage] = round(seconds.get(step.stage, 0) + end - start, 3)
    return seconds
