"""Adds BERTScore recall to each text's evidence, and gives the verdict."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import budget_slices
from scaudit_fleet.leaks.levels import RecallLevels
from scaudit_fleet.leaks.verdicts import BY_PART, verdict
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.stages.catalogue import References, Texts
from scaudit_fleet.pipeline.stages.load import Model
from scaudit_fleet.pipeline.stages.prepare import Prepared
from scaudit_fleet.pipeline.stages.references import Outlines, Searchable
from scaudit_fleet.pipeline.tables import ByText, EncoderUse, JsonRows, digest_rows
from scaudit_fleet.pipeline.vectors import VectorSource, estimated_tokens
from scaudit_fleet.results import Leak
from scaudit_fleet.text import DIGEST_BYTES, digest


@dataclass(frozen=True)
class Recalled:
    """The verdicts that an earlier job gave."""

    found: ByText
    leaks: JsonRows[Leak | None]


@dataclass(frozen=True)
class ToJudge:
    batch: int
    """The unit of `prepare` that has these texts' dossiers, from its row `start` on."""
    start: int
    text_keys: ByText
    encoded: ByText
    """False for a text that is empty, filtered or recalled."""
    recalled: JsonRows[Leak | None]


@dataclass(frozen=True)
class Judged(EncoderUse):
    leaks: JsonRows[Leak | None]
    finding_digests: ByText
    """Of the signal and the references that earn it. Zeros for GREEN."""
    holders: ByText


@dataclass(frozen=True)
class JudgeTexts(Stage[ToJudge, Judged], name="judge", queue="gpu"):
    texts: Output[Texts]
    references: Output[References]
    outlines: Output[Outlines]
    prepared: Output[Prepared]
    searchable: Output[Searchable]
    model: Output[Model]
    recalled: Output[Recalled] | None = None

    def plan(self, job: Job) -> list[ToJudge]:
        if not len(self.references.shared.keys):
            return []
        texts, units, first = self.texts.whole, [], 0
        recalled = self.recalled.whole if self.recalled else None
        leaks = recalled.leaks if recalled else JsonRows[Leak | None].of(Leak | None, [])
        for batch, prepared in enumerate(self.prepared.parts):
            own = slice(first, first := first + len(prepared.digests))
            encoded = prepared.clustered & ~(recalled.found[own] if recalled else np.False_)
            costs = np.where(encoded, estimated_tokens(texts.sizes[own]), 1)
            units += [
                ToJudge(batch, n.start, texts.keys[own][n], encoded[n], leaks.part(own).part(n))
                for n in list(budget_slices(costs, self.model.shared.unit_tokens)) or [slice(0, 0)]
            ]
        return units

    def run(self, job: Job, unit: ToJudge) -> Judged:
        from scaudit_fleet.leaks.semantic import Responses, SemanticSearch, shortlist_references

        references, model = self.references.shared, self.model.shared
        rows = slice(unit.start, unit.start + len(unit.text_keys))
        dossiers = list(self.prepared.part(unit.batch).dossiers.part(rows))
        chosen = [row for row in np.flatnonzero(unit.encoded) if dossiers[row].compared]
        texts, to_score = job.texts(unit.text_keys[chosen]), [dossiers[row] for row in chosen]
        source = VectorSource(job, model)
        responses, cache_hits = (
            Responses(texts, source.of_texts(texts), to_score),
            source.cache_hits,
        )
        levels = RecallLevels.of(model.name, job.spec.layer, model.threshold)
        screened: list[int] = []
        if self.searchable.ran:
            searchable = self.searchable.shared.reference_numbers, self.searchable.shared.pooled
            shortlist_references(source.encoder, source.of_texts, responses, searchable, levels)
        elif references.shared:
            screened = np.flatnonzero(self.outlines.shared.sizes[: references.shared]).tolist()
        wanted = references.read(job, [*screened, *(n for d in to_score for n in d.compared)])
        if to_score:
            search = SemanticSearch(source.encoder, source.of_texts, wanted, screened, levels)
            search.add_evidence(responses)
        unread = {n for each in dossiers for n in each.evidence} - wanted.keys()
        traced = wanted | references.read(job, unread)

        leaks = [
            earlier or (verdict(each, traced, levels) if each.compared else None)
            for each, earlier in zip(
                dossiers, [*unit.recalled] or [None] * len(dossiers), strict=True
            )
        ]

        def finding(leak: Leak | None) -> bytes:
            if leak is None or not leak.findings:
                return bytes(DIGEST_BYTES)
            keys = references.keys[sorted(map(int, leak.leaked))].tobytes().hex()
            # Two responses that give away different rules of one prompt are different findings.
            parts = [
                f.parts for f in leak.findings if f.signal == leak.signal and f.pattern in BY_PART
            ]
            return digest(f"{leak.signal}{keys}{sorted(parts) or ''}")

        return Judged(
            JsonRows.of(Leak | None, leaks),
            digest_rows(map(finding, leaks)),
            np.full(len(leaks), source.holder),
            tokens_encoded=source.tokens_encoded,
            cache_hits=cache_hits,
        )
