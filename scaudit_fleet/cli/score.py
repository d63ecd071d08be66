"""`scaudit-fleet score`: BLEU and BERTScore of given pairs."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scaudit_fleet.cli import options
from scaudit_fleet.cli.fleets import open_fleet
from scaudit_fleet.cli.output import Output

if TYPE_CHECKING:
    from scaudit_fleet.client import ScoreJob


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
    from scaudit_fleet.cli.waiting import seen_through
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
    settings = load_settings(redis=redis, model=model)
    with open_fleet(settings, "bertscore" in metrics) as fleet:
        job = fleet.score(reader.responses(inputs), metrics=metrics, tokenize=tokenize)
        with seen_through(job, timeout, standing=bool(settings.redis)):
            show_scores(job, output)


def show_scores(job: "ScoreJob", output: Output) -> None:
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
