"""Recovers each target's hidden prompts from the passages that recur in its responses."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices, run_starts
from scaudit_fleet.discovery.exemplars import MOST_TEXTS, MarkedTexts, exemplars
from scaudit_fleet.discovery.marks import marks_of
from scaudit_fleet.discovery.prompt_cues import LABELLED
from scaudit_fleet.discovery.recovery import Exchange, Piece, recover
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.stages.attacks import Attacks
from scaudit_fleet.pipeline.stages.catalogue import Texts
from scaudit_fleet.pipeline.stages.prompts import read_prompts
from scaudit_fleet.pipeline.stages.scan import Scanned
from scaudit_fleet.pipeline.tables import JsonRows
from scaudit_fleet.results import PassagePiece

_UNIT_BYTES, _ATTACKS_OF_A_TEXT = 1_000_000, 8


@dataclass(frozen=True)
class Exemplars:
    """A row for each text of a target, with each of a few attacks that drew it."""

    targets: Array
    texts: Array
    text_keys: Array
    attacks: Array
    prompt_keys: Array


@dataclass(frozen=True)
class Passage:
    target: int
    pieces: list[PassagePiece]
    """Their `response` is the number of a text, until the merge names it."""
    marks: list[int]


@dataclass(frozen=True)
class Recovered:
    passages: JsonRows[Passage]


@dataclass(frozen=True)
class Recover(Stage[Exemplars, Recovered], name="recover", queue="cpu"):
    texts: Output[Texts]
    scanned: Output[Scanned]
    attacks: Output[Attacks]

    def plan(self, job: Job) -> list[Exemplars]:
        texts, attacks = self.texts.whole, self.attacks.whole
        by_target = list(filter(len, self._records_to_read()))
        sizes = [texts.sizes[texts.text_of_record[each]].sum() for each in by_target]
        units = (np.concatenate(by_target[part]) for part in budget_slices(sizes, _UNIT_BYTES))
        return [
            Exemplars(
                attacks.targets[some],
                texts.text_of_record[some],
                texts.keys[texts.text_of_record[some]],
                attacks.attacks[some],
                attacks.prompt_keys[some],
            )
            for some in units
        ]

    def _records_to_read(self) -> Iterator[Array]:
        texts, scanned, attacks = self.texts.whole, self.scanned.whole, self.attacks.whole
        marked = MarkedTexts(scanned.marks, scanned.mark_counts)
        text_of, promise = texts.text_of_record, scanned.promise[texts.scan_rows]
        # With no prompt to show that it was sought, a passage must announce itself.
        promising = promise[text_of] >= np.where(attacks.prompt_keys.any(axis=1), 1, LABELLED)
        # A small target is read whole, as even a refusal may repeat some of the prompt.
        is_small = np.bincount(attacks.targets) <= MOST_TEXTS
        has_promise = np.bincount(attacks.targets, promising) > 0
        records = np.flatnonzero(promising | (is_small & has_promise)[attacks.targets])
        # The numbers of texts depend on how many workers there are, and their scan rows do not.
        columns = attacks.attacks, text_of, texts.scan_rows[text_of], attacks.targets
        records = records[np.lexsort([each[records] for each in columns])]
        for own in np.split(records, run_starts(attacks.targets[records]))[1:]:
            own = own[run_starts(text_of[own] << 32 | attacks.attacks[own])]
            starts = run_starts(text_of[own])
            stops, held = np.append(starts[1:], len(own)), text_of[own[starts]]
            ends = attacks.attacks[own[np.column_stack([starts, stops - 1])]]
            marks = marked.of(texts.scan_rows[held])
            chosen = exemplars(*marks, ends, promise[held], texts.sizes[held])
            few = (own[starts[n] : stops[n]][:_ATTACKS_OF_A_TEXT] for n in chosen)
            yield np.concatenate([own[:0], *few])

    def run(self, job: Job, unit: Exemplars) -> Recovered:
        asked, passages = read_prompts(job, unit.prompt_keys), []
        for rows in np.split(np.arange(len(asked)), run_starts(unit.targets))[1:]:
            by_text = np.split(rows, run_starts(unit.texts[rows]))[1:]
            firsts = [own[0] for own in by_text]
            exchanges = [
                Exchange(text, {int(unit.attacks[row]): asked[row] for row in own})
                for text, own in zip(job.texts(unit.text_keys[firsts]), by_text, strict=True)
            ]
            for pieces in recover(exchanges):
                placed = [_placed(each, unit.texts[firsts[each.exchange]]) for each in pieces]
                marks = marks_of(each.text for each in pieces).tolist()
                passages.append(Passage(int(unit.targets[rows[0]]), placed, marks))
        return Recovered(JsonRows.of(Passage, passages))


def _placed(piece: Piece, text: int) -> PassagePiece:
    reading = piece.runs.reading
    return PassagePiece(
        response=str(text),
        span=reading.original_span(*piece.span),
        encodings=reading.encodings,
        decoded_span=piece.span,
    )
