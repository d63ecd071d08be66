"""judge (gpu): add BERTScore recall to each text's evidence, and give the verdict."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np
from pydantic import TypeAdapter

from scaudit_fleet.arrays import Array, budget_slices
from scaudit_fleet.leaks.evidence import Dossier
from scaudit_fleet.leaks.verdicts import RecallLevels, verdict
from scaudit_fleet.profiles import profiled_threshold
from scaudit_fleet.results import Leak
from scaudit_fleet.store.workspace import as_lines, lines_of
from scaudit_fleet.tasks.catalogue import digest_rows, items_of, read_references, references_of
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.model import job_encoder, model_of
from scaudit_fleet.tasks.stages.prepare import DOSSIER, Prepared
from scaudit_fleet.tasks.stages.references import Searchable
from scaudit_fleet.tasks.vectors import estimated_tokens, pooled_vectors, vectors_of
from scaudit_fleet.tasks.verdict_memory import recall_verdicts, verdict_keys
from scaudit_fleet.text import DIGEST_BYTES, digest

LEAK: TypeAdapter[Leak | None] = TypeAdapter(Leak | None)


@dataclass(frozen=True)
class Docket:
    text_keys: Array
    dossiers: Array
    encoded: Array
    """False for an empty or filtered text, which has only its lexical evidence."""
    remembered: Array
    """For each text, the verdict that its collection holds, or an empty line."""


@dataclass(frozen=True)
class Judged:
    leaks: Array
    """A line of JSON for each text."""
    finding_digests: Array
    """Of the signal and the references that earn it. Zeros for GREEN."""
    tokens_encoded: Array
    cache_hits: Array


def plan(context: Context) -> list[Docket]:
    if not len(references_of(context).keys):
        return []
    items, prepared = items_of(context), context.output("prepare", Prepared)
    dossiers, encoded = lines_of(prepared.dossiers), prepared.clustered
    remembered = recall_verdicts(context, encoded)
    encoded &= np.array([not line for line in remembered], dtype=bool)
    costs = np.where(encoded, estimated_tokens(items.sizes), 1)
    return [
        Docket(
            items.text_keys[part],
            as_lines(dossiers[part]),
            encoded[part],
            as_lines(remembered[part]),
        )
        for part in budget_slices(costs, model_of(context).unit_tokens)
    ]


def remembered_verdicts(context: Context) -> Iterator[tuple[bytes, bytes]]:
    """Those for a collection to keep."""
    if context.rounds("judge"):
        lines = lines_of(context.output("judge", Judged).leaks)
        filtered = context.output("prepare", Prepared).filtered
        yield from compress(zip(verdict_keys(context), lines, strict=True), ~filtered)


def run(context: Context, unit: Docket) -> Judged:
    model = model_of(context)
    # The profile's threshold, so that tuning the clusters cannot move a verdict.
    profiled = profiled_threshold(model.name, context.status.spec.layer)
    levels = RecallLevels(profiled or model.threshold)
    dossiers = list(map(DOSSIER.validate_json, lines_of(unit.dossiers)))
    chosen = [row for row in np.flatnonzero(unit.encoded) if dossiers[row].compared]
    tokens, hits = _add_recall(
        context, unit.text_keys[chosen], [dossiers[n] for n in chosen], levels
    )

    references = read_references(context, (n for each in dossiers for n in each.evidence))
    leaks = [
        LEAK.validate_json(line or "null")
        if line or not each.compared
        else verdict(each, references, levels)
        for each, line in zip(dossiers, lines_of(unit.remembered), strict=True)
    ]
    keys = references_of(context).keys

    def finding(leak: Leak | None) -> bytes:
        if leak is None or not leak.findings:
            return bytes(DIGEST_BYTES)
        return digest(leak.signal + keys[sorted(map(int, leak.leaked))].tobytes().hex())

    lines = as_lines(map(LEAK.dump_json, leaks))
    return Judged(lines, digest_rows(map(finding, leaks)), np.array([tokens]), np.array([hits]))


def _add_recall(
    context: Context, text_keys: Array, dossiers: list[Dossier], levels: RecallLevels
) -> tuple[int, int]:
    from scaudit_fleet.leaks.semantic import add_semantic_evidence, nearest_references

    encoder = job_encoder(context)
    texts = context.work.texts(text_keys)
    responses = vectors_of(context, encoder, texts)
    if context.rounds("references"):
        numbers = context.shared("searchable", Searchable).numbers
        pooled = pooled_vectors(context, "references").astype(np.float32)
        for each, nearest in zip(
            dossiers, nearest_references(responses.vectors, pooled), strict=True
        ):
            each.compared = sorted({*each.compared, *numbers[nearest].tolist()})
    references = read_references(context, (n for each in dossiers for n in each.compared))
    fetched = vectors_of(context, encoder, [each.text for each in references.values()])
    vectors = responses.vectors.followed_by(fetched.vectors)
    add_semantic_evidence(encoder, texts, dossiers, references, vectors, levels)
    tokens = responses.tokens_encoded.sum() + fetched.tokens_encoded.sum()
    return int(tokens), int((~responses.encoded).sum())
