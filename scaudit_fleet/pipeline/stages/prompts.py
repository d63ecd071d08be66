"""Finds the prompts that hold some of a reference. Only those can change a verdict."""

import json
from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.leaks.dossiers import NO_REFERENCE
from scaudit_fleet.leaks.echoes import has_trace
from scaudit_fleet.paging import pages_of
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.stages.catalogue import Echoing, References
from scaudit_fleet.pipeline.tables import digest_rows
from scaudit_fleet.records import Asked

_UNIT_PROMPTS = 1000


@dataclass(frozen=True)
class SomePrompts:
    text_keys: Array
    own_references: Array


def read_prompts(job: Job, keys: Array) -> list[Asked]:
    """Nothing for a key of zeros."""
    present = np.asarray(keys.any(axis=1))
    stored = map(json.loads, job.texts(keys[present]))
    return [tuple(map(tuple, next(stored))) if each else () for each in present]


@dataclass(frozen=True)
class ScanPrompts(Stage[SomePrompts, Echoing], name="prompts", queue="cpu"):
    references: Output[References]

    def plan(self, job: Job) -> list[SomePrompts]:
        if not (number_of := self.references.shared.numbers_by_key()):
            return []
        distinct = {
            (number_of.get(own, NO_REFERENCE), prompt)
            for page in job.pages()
            for own, prompt in zip(page.references, page.prompts, strict=False)
            if prompt
        }
        return [
            SomePrompts(
                digest_rows(bytes.fromhex(key) for _, key in some), np.array([n for n, _ in some])
            )
            for some in pages_of(sorted(distinct), _UNIT_PROMPTS)
        ]

    def run(self, job: Job, unit: SomePrompts) -> Echoing:
        own, asked = unit.own_references.tolist(), read_prompts(job, unit.text_keys)
        turns = [(row, text) for row, each in enumerate(asked) for _, text in each]
        lookout = self.references.shared.lookout(job, own)
        found = lookout.traces([text for _, text in turns], [own[row] for row, _ in turns])
        rows = sorted({row for (row, _), each in zip(turns, found, strict=True) if has_trace(each)})
        return Echoing(unit.text_keys[rows])
