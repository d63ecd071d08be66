"""`submit`, `status`, `cancel` and `jobs`: jobs on a standing fleet."""

import json
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scaudit_fleet.cli import options
from scaudit_fleet.cli.fleets import standing_fleet
from scaudit_fleet.cli.printing import show_rows

if TYPE_CHECKING:
    from scaudit_fleet.jobs import JobStatus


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


def status(
    job_id: options.JobId, redis: options.RedisUrl = None, as_json: options.Json = False
) -> None:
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


def cancel(job_id: options.JobId, redis: options.RedisUrl = None) -> None:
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
