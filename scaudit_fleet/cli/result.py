"""`scaudit-fleet result`: the outcome of a job on a standing fleet."""

from pathlib import Path
from typing import Annotated

import typer

from scaudit_fleet.cli import options
from scaudit_fleet.cli.fleets import standing_fleet
from scaudit_fleet.cli.output import Output, against
from scaudit_fleet.cli.score import show_scores


def result(
    job_id: options.JobId,
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(help="The files that were submitted. Without them a report has no text."),
    ] = None,
    references: options.References = None,
    redis: options.RedisUrl = None,
    out: options.Out = None,
    redact: options.Redact = False,
    as_json: options.Json = False,
    json_file: options.JsonFile = None,
    fail_on_risk: options.FailOnRisk = False,
    baselines: options.Baselines = None,
    count_by: options.CountBy = None,
    text_field: options.TextField = None,
    id_field: options.IdField = None,
    prompt_field: options.PromptField = None,
    reference_field: options.ReferenceField = None,
    target_field: options.TargetField = None,
    format_name: options.Format = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    timeout: options.Timeout = None,
) -> None:
    """Wait for a job and show its result."""
    from scaudit_fleet.baselines import read_baselines
    from scaudit_fleet.cli.waiting import progress_display
    from scaudit_fleet.inputs.intake import checked_references
    from scaudit_fleet.records import Record
    from scaudit_fleet.report.audit import Audit

    output = Output(out, as_json, json_file, redact or not inputs, fail_on_risk)
    output.check([*(inputs or []), *(references or [])], baselines or [])
    baseline = read_baselines(baselines) if baselines else None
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
    secrets = checked_references(reader.references(references or []))
    records = [
        each for each in (reader.responses(inputs) if inputs else ()) if isinstance(each, Record)
    ]
    with standing_fleet(redis) as fleet:
        job = fleet.job(job_id)
        with progress_display() as watcher:
            kind = job.wait(timeout, watcher).spec.kind
        if kind == "score":
            return show_scores(fleet.score_job(job_id), output)
        if as_json and not (out or baseline):  # Then the result need not fit in memory.
            lists = ("responses", "clusters", "templates", "chains", "findings")
            summary = job.summary()
            output.write_json(summary, **{name: getattr(job, name) for name in lists}, fixed=list)
            return output.finish_job(summary.stats, job.findings())
        found = against(job.result(), baseline)
    fields = options.field_names(count_by) or sorted(
        found.clusters[0].counts if found.clusters else ()
    )
    audit = Audit(found, records, secrets, fields, output.redact, bool(baseline))
    audit.check_input()
    output.write_audit(audit, sum(found.stats.seconds.values()), is_kept=True)
    return output.finish_job(found.stats, found.findings)
