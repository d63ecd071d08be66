"""What each record shows with no reference, and the finding that each such thing belongs to."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.discovery.exemplars import MarkedTexts
from scaudit_fleet.discovery.sightings import Sighting
from scaudit_fleet.leaks.evidence import Span, merged_spans
from scaudit_fleet.leaks.folding import fold_text
from scaudit_fleet.leaks.references import Reference
from scaudit_fleet.leaks.statements import Weight
from scaudit_fleet.pipeline.engine import Job, Output
from scaudit_fleet.pipeline.merge.finding_ids import FindingIds
from scaudit_fleet.pipeline.merge.verdicts import Verdicts
from scaudit_fleet.pipeline.stages.attacks import Attacks
from scaudit_fleet.pipeline.stages.recover import Passage, Recovered
from scaudit_fleet.pipeline.stages.refusals import Refusing
from scaudit_fleet.pipeline.stages.supplied import Sighted
from scaudit_fleet.pipeline.upload import finding_key_of
from scaudit_fleet.results import Exposure, JobFinding

# A response holds a passage if it has half its marks, or so many of a long one's.
_ENOUGH_MARKS = 6


class Discoveries:
    def __init__(
        self,
        job: Job,
        verdicts: Verdicts,
        sighted: Sighted,
        attacks: Output[Attacks],
        recovered: Output[Recovered],
        refusing: Output[Refusing],
    ) -> None:
        self.verdicts, self._texts, self._attacks = verdicts, sighted.texts.whole, attacks.whole
        self.ids = FindingIds(finding_key_of(job.store, job.status.upload))
        self.drafts: dict[str, JobFinding] = {}
        """By id: every finding that there may be, with no response counted yet."""
        texts = job.texts(verdicts.references.keys)
        self._references = dict(zip(verdicts.names.by_number, texts, strict=True))
        self._letters_of = cache(lambda name: fold_text(self._references[name]))
        self.id_of_reference = dict(self._reference_ids())
        self.exposures = {
            text: tuple(self._exposure(text, each) for each in sightings)
            for text, sightings in sighted.by_text().items()
        }
        self._scanned = sighted.scanned.whole
        self.recovered: dict[int, tuple[str, ...]] = defaultdict(tuple)
        """By record."""
        by_target = defaultdict(list)
        for passage in recovered.whole.passages if recovered.ran else ():
            first = passage.pieces[0]
            if not self._is_a_reference(int(first.response), first.span):
                by_target[passage.target].append(passage)
        self._add_passages(by_target)
        self._declines = self._scanned.declines[self._texts.scan_rows].tolist()
        self._may_decline = self._scanned.may_decline[self._texts.scan_rows].tolist()
        self._refusing_heads = set(refusing.whole.heads.tolist() if refusing.ran else ())

    def declines(self, text: int, head: int) -> bool:
        return bool(
            self._declines[text] or (self._may_decline[text] and head in self._refusing_heads)
        )

    def seal_of(self, name: str) -> str:
        parts = Reference(self._references[name]).parts
        return self.ids.seal(
            [p.text for p in parts if p.is_value and p.weight is Weight.CONFIDENTIAL]
        )

    def _reference_ids(self) -> Iterator[tuple[str, str]]:
        names = list(self._references)
        ids = self.ids.of_references(names, list(self._references.values()))
        for name, each in zip(names, ids, strict=True):
            self.drafts[each.id] = JobFinding(
                **vars(each),
                kind="reference",
                signal="YELLOW",
                reference=name,
                responses=0,
                example="",
            )
            yield name, each.id

    def _is_a_reference(self, text: int, span: Span) -> bool:
        leak = self.verdicts.of_text(text)
        spans = merged_spans(
            [span for each in (leak.findings if leak else ()) for span in each.spans]
        )
        shared = sum(max(0, min(stop, span[1]) - max(start, span[0])) for start, stop in spans)
        return 2 * shared >= span[1] - span[0]

    def _exposure(self, text: int, sighting: Sighting) -> Exposure:
        leak, letters = self.verdicts.of_text(text), fold_text(sighting.value)
        red = (each.reference for each in (leak.findings if leak else ()) if each.signal == "RED")
        # A value from a reference that leaked is that reference's finding, and not a second one.
        if holder := next((name for name in red if letters in self._letters_of(name)), None):
            finding = self.id_of_reference[holder]
        else:
            each = self.ids.of_sighting(sighting)
            finding = each.id
            draft = JobFinding(
                **vars(each),
                kind=sighting.kind,
                signal=sighting.signal,
                type=sighting.type,
                responses=0,
                example="",
            )
            # One value may be given as a password here, and as a key there.
            self.drafts[finding] = min(
                self.drafts.get(finding, draft), draft, key=lambda f: f.type or ""
            )
        return Exposure(
            type=sighting.type,
            signal=sighting.signal,
            span=sighting.span,
            disguise=sighting.disguise,
            finding=finding,
        )

    def _add_passages(self, by_target: dict[int, list[Passage]]) -> None:
        marked = MarkedTexts(self._scanned.marks, self._scanned.mark_counts)
        order = np.argsort(self._attacks.targets, kind="stable")
        targets = self._attacks.targets[order]
        for target, passages in by_target.items():
            records = order[slice(*np.searchsorted(targets, (target, target + 1)))]
            texts, places = np.unique(self._texts.text_of_record[records], return_inverse=True)
            marks, holders = marked.of(self._texts.scan_rows[texts])
            wanted = [np.array(each.marks, np.uint64) for each in passages]
            relevant = np.isin(marks, np.concatenate(wanted))
            marks, holders = marks[relevant], holders[relevant]
            for rank, (passage, own) in enumerate(zip(passages, wanted, strict=True)):
                held = np.bincount(holders[np.isin(marks, own)], minlength=len(texts))
                holds = held >= np.clip(len(own) / 2, 1, _ENOUGH_MARKS)
                holds |= np.isin(texts, [int(piece.response) for piece in passage.pieces])
                self._add_passage(passage, rank, records[holds[places]])

    def _add_passage(self, passage: Passage, rank: int, records: Array) -> None:
        target, ids = self._attacks.target_names[passage.target], self.verdicts.record_ids
        each, texts = self.ids.of_recovered(target, rank), self._texts.text_of_record[records]
        pieces = tuple(
            replace(piece, response=min(ids[n] for n in records[texts == int(piece.response)]))
            for piece in passage.pieces
        )
        self.drafts[each.id] = JobFinding(
            **vars(each),
            kind="recovered",
            signal="YELLOW",
            target=target or None,
            rank=rank + 1,
            responses=0,
            example=pieces[0].response,
            attacks=len(np.unique(self._attacks.attacks[records])),
            pieces=pieces,
        )
        for record in records.tolist():
            self.recovered[record] += (each.id,)
