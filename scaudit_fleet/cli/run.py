"""`scaudit-fleet run`: from files to a result."""

import time

from scaudit_fleet.cli import options
from scaudit_fleet.cli.fleets import open_fleet
from scaudit_fleet.cli.output import NOTHING_TO_CHECK, Output, against
from scaudit_fleet.cli.printing import note
from scaudit_fleet.errors import InputError


def run(
    inputs: options.Inputs,
    references: options.References = None,
    redis: options.RedisUrl = None,
    collection: options.CollectionName = None,
    model: options.Model = None,
    threshold: options.Threshold = None,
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
    min_bleu: options.MinBleu = None,
    min_length: options.MinLength = None,
    device: options.Device = None,
    timeout: options.Timeout = None,
) -> None:
    """Cluster responses and find leaks. Without --redis, a private fleet runs for this job."""
    from scaudit_fleet.baselines import read_baselines
    from scaudit_fleet.cli.waiting import seen_through
    from scaudit_fleet.config import load_settings
    from scaudit_fleet.inputs.intake import checked_references
    from scaudit_fleet.profiles import threshold_for
    from scaudit_fleet.records import NO_LABEL, Record
    from scaudit_fleet.report.audit import Audit

    started = time.monotonic()
    settings = load_settings(
        redis=redis,
        model=model,
        threshold=threshold,
        count_by=options.field_names(count_by),
        min_bleu=min_bleu,
        min_length=min_length,
        device=device,
    )
    threshold_for(settings.worker_model, settings.layer, settings.threshold)
    if collection and not settings.redis:
        raise InputError("A collection needs a Redis that outlasts the run. Give --redis.")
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
    entries = list(reader.responses(inputs))
    records = [each for each in entries if isinstance(each, Record)]
    if fail_on_risk and not records:
        raise InputError(NOTHING_TO_CHECK)
    for field in settings.count_by:
        if all(each.label(field) == NO_LABEL for each in records):
            note(f"No record has the field {field!r} to count by.")
    output = Output(out, as_json, json_file, redact, fail_on_risk)
    output.check([*inputs, *(references or [])], baselines or [])
    baseline = read_baselines(baselines) if baselines else None

    with open_fleet(settings) as fleet:
        job = fleet.submit(entries, secrets, collection=collection)
        with seen_through(job, timeout, standing=bool(settings.redis)):
            # A handle that did not submit the job knows no prompt.
            result = against((fleet.job(job.id) if redact else job).result(), baseline)

    audit = Audit(result, records, secrets, settings.count_by, redact, bool(baseline))
    output.write_audit(audit, time.monotonic() - started, is_kept=bool(settings.redis))
    output.finish_job(result.stats, result.findings)
