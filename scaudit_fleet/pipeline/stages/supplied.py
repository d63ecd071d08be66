"""Takes back the exposures whose values the user had supplied."""

from dataclasses import dataclass, replace

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.clustering.exact import group_equal
from scaudit_fleet.discovery.exposures import not_supplied
from scaudit_fleet.discovery.sightings import Sighting
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.stages.attacks import Attacks
from scaudit_fleet.pipeline.stages.catalogue import NOTHING_SUPPLIED, Texts
from scaudit_fleet.pipeline.stages.prompts import read_prompts
from scaudit_fleet.pipeline.stages.scan import Scanned
from scaudit_fleet.pipeline.tables import JsonRows

_UNIT_EXCHANGES = 2000


@dataclass(frozen=True)
class Exchanges:
    scan_rows: Array
    prompt_keys: Array
    sightings: JsonRows[list[Sighting]]


@dataclass(frozen=True)
class CheckSupplied(Stage[Exchanges, Exchanges], name="supplied", queue="cpu"):
    """Gives the exchanges whose prompt supplied anything, with the sightings that are left."""

    texts: Output[Texts]
    scanned: Output[Scanned]
    attacks: Output[Attacks]

    def plan(self, job: Job) -> list[Exchanges]:
        scanned, rows = self.scanned.whole, self.texts.whole.text_of_record
        keys = self.attacks.whole.prompt_keys
        chosen = np.flatnonzero(scanned.exposed[rows] & keys.any(axis=1))
        chosen = chosen[group_equal(_pairs(rows[chosen], keys[chosen]), 0 * chosen).examples]
        return [
            Exchanges(rows[some], keys[some], scanned.sightings.take(rows[some].tolist()))
            for some in np.split(chosen, range(0, len(chosen), _UNIT_EXCHANGES))[1:]
        ]

    def run(self, job: Job, unit: Exchanges) -> Exchanges:
        rows = enumerate(zip(unit.sightings, read_prompts(job, unit.prompt_keys), strict=True))
        left = {n: kept for n, (all_, asked) in rows if (kept := not_supplied(all_, asked)) != all_}
        changed = list(left)
        sightings = JsonRows[list[Sighting]].of(list[Sighting], left.values())
        return Exchanges(unit.scan_rows[changed], unit.prompt_keys[changed], sightings)


def split_by_supplied(
    job: Job, texts: Output[Texts], attacks: Output[Attacks], supplied: Output[Exchanges]
) -> Texts:
    """One response exposes a value, and its exact copy merely repeats it, so they are two texts."""
    before, changed = texts.whole, supplied.whole
    first_with: dict[bytes, int] = {}
    row_of = {
        pair.tobytes(): first_with.setdefault(line, row)
        for row, (pair, line) in enumerate(
            zip(
                _pairs(changed.scan_rows, changed.prompt_keys), changed.sightings.lines, strict=True
            )
        )
    }
    rows = np.full(len(before.text_of_record), NOTHING_SUPPLIED)
    records = np.flatnonzero(np.isin(before.text_of_record, changed.scan_rows))
    pairs = _pairs(before.text_of_record[records], attacks.whole.prompt_keys[records])
    rows[records] = [row_of.get(pair.tobytes(), NOTHING_SUPPLIED) for pair in pairs]
    keys = before.text_of_record << 32 | rows - NOTHING_SUPPLIED
    _, examples, text_of_record = np.unique(keys, return_index=True, return_inverse=True)
    after = before.taken(before.text_of_record[examples], text_of_record)
    return replace(after, supplied_rows=rows[examples])


@dataclass(frozen=True)
class Sighted:
    """What is left of each text's sightings."""

    texts: Output[Texts]
    scanned: Output[Scanned]
    supplied: Output[Exchanges]

    def by_text(self) -> dict[int, list[Sighting]]:
        texts, scanned, found = self.texts.whole, self.scanned.whole, {}
        for text in np.flatnonzero(scanned.exposed[texts.scan_rows]).tolist():
            if (row := texts.supplied_rows[text]) == NOTHING_SUPPLIED:
                found[text] = scanned.sightings[texts.scan_rows[text]]
            elif left := self.supplied.whole.sightings[row]:
                found[text] = left
        return found


def _pairs(rows: Array, keys: Array) -> Array:
    return np.column_stack([rows.astype(">i8").view(np.uint8).reshape(-1, 8), keys])
