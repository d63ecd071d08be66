"""Reads each text for what it shows with no reference."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices
from scaudit_fleet.discovery.disguises import legible_readings
from scaudit_fleet.discovery.exposures import sightings_in
from scaudit_fleet.discovery.marks import marks_of
from scaudit_fleet.discovery.prompt_cues import promise
from scaudit_fleet.discovery.refusals import declines_in_english, needs_the_model
from scaudit_fleet.discovery.sightings import Sighting
from scaudit_fleet.leaks.decoding import Reading
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.stages.catalogue import Texts
from scaudit_fleet.pipeline.tables import ByScan, JsonRows
from scaudit_fleet.pipeline.vectors import SomeTexts

_UNIT_BYTES = 2_000_000
# What a text costs however short it is, in bytes' worth of time.
_TEXT_COST = 200


@dataclass(frozen=True)
class Scanned:
    sightings: JsonRows[list[Sighting]]
    exposed: ByScan
    declines: ByScan
    may_decline: ByScan
    """It is in another language than English, so only the model can tell."""
    promise: ByScan
    mark_counts: ByScan
    marks: Array
    """Text after text. One with no promise has none."""


@dataclass(frozen=True)
class Scan(Stage[SomeTexts, Scanned], name="scan", queue="cpu"):
    texts: Output[Texts]

    def plan(self, job: Job) -> list[SomeTexts]:
        texts = self.texts.whole
        parts = list(budget_slices(texts.sizes + _TEXT_COST, _UNIT_BYTES)) or [slice(0)]
        return [SomeTexts(texts.keys[part]) for part in parts]

    def run(self, job: Job, unit: SomeTexts) -> Scanned:
        texts = job.texts(unit.text_keys)
        rows = list(map(_scanned, texts))
        return Scanned(
            sightings=JsonRows.of(list[Sighting], (each.sightings for each in rows)),
            exposed=np.array([bool(each.sightings) for each in rows], bool),
            declines=np.array(list(map(declines_in_english, texts)), bool),
            may_decline=np.array(list(map(needs_the_model, texts)), bool),
            promise=np.array([each.promise for each in rows], np.int8),
            mark_counts=np.array([len(each.marks) for each in rows], np.int64),
            marks=np.concatenate([marks_of([]), *(each.marks for each in rows)]),
        )


@dataclass(frozen=True)
class _Row:
    sightings: list[Sighting]
    promise: int
    marks: Array


def _scanned(text: str) -> _Row:
    promising: list[tuple[int, Array]] = []

    def noted(reading: Reading) -> Reading:
        """A long text in mixed encodings has too many readings to hold them all."""
        if level := promise(reading.text):
            promising.append((level, marks_of([reading.text])))
        return reading

    sightings = sightings_in(text, map(noted, legible_readings(text)))
    levels, marks = zip(*promising, strict=True) if promising else ([0], [marks_of([])])
    return _Row(sightings, max(levels), np.unique(np.concatenate(marks)))
