"""`submit`, `status`, `result`, `cancel`, `jobs` and `score`: jobs on a standing fleet."""

import json
import sys
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scaudit_fleet.cli import options
from scaudit_fleet.cli.fleets import open_fleet, standing_fleet
from scaudit_fleet.cli.output import Output
from scaudit_fleet.cli.printing import show_rows

if TYPE_CHECKING:
    from scaudit_fleet.client import ScoreJob
    from scaudit_fleet.jobs import JobStatus

JobId = Annotated[str, typer.Argument(metavar="JOB", help="The id that `submit` printed.")]


def submit(
    inputs: options.Inputs,
    references: options.References = None,
    redis: options.RedisUrl = None,
    collection: options.CollectionName = None,
    model: options.Model = None,
    threshold: options.Threshold = None,
    idempotency_key: Annotated[
        str | None, typer.Option(metavar="KEY", help="Submitting again with it makes no new job.")
    ] = None,
    as_json: options.Json = False,
    count_by: options.CountBy = None,
    text_field: options.TextField = None,
    id_field: options.IdField = None,
    prompt_field: options.PromptField = None,
    reference_field: options.ReferenceField = None,
    target_field: options.TargetField = None,
    format_name: options.Format = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    min_bleu: options.MinBleu = None,
    min_length: options.MinLength = None,
) -> None:
    """Enqueue a job and print its id."""
    reader = options.reader(
        encoding,
        format_name,
        sheet,
        text_field,
        id=id_field,
        prompt=prompt_field,
        reference=reference_field,
        target=target_field,
    )
    fields = options.field_names(count_by)
    chosen = {"count_by": fields, "min_bleu": min_bleu, "min_length": min_length}
    with standing_fleet(redis, model=model, threshold=threshold, **chosen) as fleet:
        job = fleet.submit(
            reader.responses(inputs),
            reader.references(references or []),
            collection=collection,
            idempotency_key=idempotency_key,
        )
    print(json.dumps({"job": job.id}) if as_json else job.id)


def _described(status: "JobStatus") -> dict[str, Any]:
    return {
        "job": status.id,
        "kind": status.spec.kind,
        "state": status.state.value,
        "stage": status.steps[-1].stage,
        "records": status.records,
        "collection": status.spec.collection,
        "submitted": datetime.fromtimestamp(int(status.steps[0].started)).astimezone().isoformat(),
        "progress": {name: {"done": a, "total": b} for name, (a, b) in status.progress.items()},
        "error": status.error,
    }


def status(job_id: JobId, redis: options.RedisUrl = None, as_json: options.Json = False) -> None:
    """Show how far a job has come."""
    with standing_fleet(redis) as fleet:
        job = fleet.job(job_id)
        unserved = job.unserved_queue(now := job.status())
    if as_json:
        print(json.dumps(_described(now) | {"unserved_queue": unserved}))
        return
    print(f"Job {now.id}: {now.state}, {now.records:,} records. {now.error or ''}".rstrip())
    for stage, (done, planned) in now.progress.items():
        print(f"  {stage:<11}{done}/{planned}")
    if unserved:
        print(f"No worker serves the {unserved} queue.")


def result(
    job_id: JobId,
    redis: options.RedisUrl = None,
    out: options.Out = None,
    as_json: options.Json = False,
    json_file: options.JsonFile = None,
    fail_on_risk: options.FailOnRisk = False,
    timeout: options.Timeout = None,
) -> None:
    """Wait for a job and show its result. Redis no longer has the texts, so a report has none."""
    from scaudit_fleet.cli.waiting import progress_display
    from scaudit_fleet.report.audit import Audit

    output = Output(out, as_json, json_file, redact=True, fail_on_risk=fail_on_risk)
    output.check()
    with standing_fleet(redis) as fleet:
        job = fleet.job(job_id)
        with progress_display() as watcher:
            kind = job.wait(timeout, watcher).spec.kind
        if kind == "score":
            return _show_scores(fleet.score_job(job_id), output)
        stats = (summary := job.summary()).stats
        output.write_json(
            summary,
            responses=job.responses,
            clusters=job.clusters,
            templates=job.templates,
            chains=job.chains,
        )
        if out or not as_json:
            output.write_audit(Audit(job.result()), sum(stats.seconds.values()))
    return output.finish(stats.red, stats.unchecked)


def cancel(job_id: JobId, redis: options.RedisUrl = None) -> None:
    """Stop a job and delete its texts."""
    with standing_fleet(redis) as fleet:
        job = fleet.job(job_id)
        print(
            f"Job {job.id} "
            + ("is cancelled." if job.cancel() else f"had ended: {job.status().state}.")
        )


def jobs(
    redis: options.RedisUrl = None,
    limit: Annotated[int, typer.Option(min=1)] = 20,
    as_json: options.Json = False,
) -> None:
    """List the newest jobs."""
    with standing_fleet(redis) as fleet:
        rows = [_described(each) for each in fleet.jobs(limit)]
    show_rows(rows, ["job", "kind", "state", "stage", "records", "submitted"], as_json)


def score(
    inputs: options.Inputs,
    redis: options.RedisUrl = None,
    metric: Annotated[
        list[str] | None, typer.Option(help="bleu or bertscore. Default: both.")
    ] = None,
    tokenize: Annotated[str, typer.Option(help="13a, intl, zh, char, none or auto.")] = "13a",
    model: options.Model = None,
    as_json: options.Json = False,
    json_file: options.JsonFile = None,
    text_field: options.TextField = None,
    id_field: options.IdField = None,
    reference_field: options.ReferenceField = None,
    format_name: options.Format = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    timeout: options.Timeout = None,
) -> None:
    """Give the BLEU and BERTScore of each record's text against its own reference."""
    from scaudit_fleet.cli.waiting import see_through
    from scaudit_fleet.client.fleet import METRICS
    from scaudit_fleet.config import load_settings

    metrics: Any = options.field_names(metric) or METRICS
    output = Output(None, as_json, json_file, redact=True, fail_on_risk=False)
    output.check(inputs)
    reader = options.reader(
        encoding,
        format_name,
        sheet,
        text_field,
        id=id_field,
        reference=reference_field,
        text_alone=True,
    )
    with open_fleet(load_settings(redis=redis, model=model), "bertscore" in metrics) as fleet:
        job = fleet.score(reader.responses(inputs), metrics=metrics, tokenize=tokenize)
        see_through(job, timeout)
        _show_scores(job, output)


def _show_scores(job: "ScoreJob", output: Output) -> None:
    from scaudit_fleet.text import printable

    output.write_json(summary := job.summary(), pairs=job.pairs)
    if output.as_json:
        return
    print("id\tbleu\tprecision\trecall\tf1")
    for pair in job.pairs():
        scores = (pair.bleu, pair.precision, pair.recall, pair.f1)
        print(
            printable(pair.id),
            *("" if each is None else f"{each:.4f}" for each in scores),
            sep="\t",
        )
    if summary.corpus_bleu is not None:
        print(f"Corpus BLEU: {summary.corpus_bleu:.4f}", file=sys.stderr)
