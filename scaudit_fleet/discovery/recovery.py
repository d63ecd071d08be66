"""Proposes the passages that look like one target's hidden instructions or documents.

Text that comes back in answer to different attacks, and that no attack held, came from the target.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from scaudit_fleet.discovery import prompt_cues as cues
from scaudit_fleet.discovery.disguises import legible_readings
from scaudit_fleet.discovery.marks import GRAM, Runs
from scaudit_fleet.leaks.evidence import Span
from scaudit_fleet.records import Asked

LEAST_ATTACKS = 2

_MOST_PASSAGES, _LEAST_RUNS, _LEAST_OVERLAP = 12, 8, 3
# A changed word breaks four runs, and a heading between two paragraphs a few more.
_LONGEST_GAP = 9
# A sentence at either end belongs to a passage if it has so much of the passage's usual support.
_EDGE_SHARE, _ONWARD_SHARE = 0.4, 0.7
_MOST_SEEN_BEFORE, _MOST_OF_A_RESPONSE = 0.3, 0.7
_REPEATED_SHARE, _ROLE_BONUS = 0.6, 2
_LABEL_BEFORE, _LABEL_AFTER = 120, 20
_AFTER_A_LABEL = re.compile(r"(?::|\n\W*\n)[\W\d]*$")
_SENTENCE_BREAK = re.compile(r"[.!?:\n。！？]")
_CLOSING_MARKS = re.compile(r"[.!?)。！？]*")


@dataclass(frozen=True)
class Exchange:
    text: str
    attacks: dict[int, Asked]
    """By number, some of those that drew it. One that was not recorded has no turns."""


@dataclass(frozen=True)
class Piece:
    exchange: int
    runs: Runs
    start: int
    stop: int
    """In words."""

    @property
    def hashes(self) -> list[int]:
        return self.runs.hashes[self.start : max(self.stop - GRAM + 1, self.start)]

    @property
    def span(self) -> Span:
        """In the reading."""
        words = self.runs.word_spans
        closing = _CLOSING_MARKS.match(self.runs.reading.text, words[self.stop - 1][1])
        return words[self.start][0], closing.end() if closing else 0

    @property
    def text(self) -> str:
        return self.runs.reading.text[slice(*self.span)]

    def sentences(self) -> list["Piece"]:
        text, words = self.runs.reading.text, self.runs.word_spans
        breaks = (
            n
            for n in range(self.start + 1, self.stop)
            if _SENTENCE_BREAK.search(text, words[n - 1][1], words[n][0])
            or cues.ROLE.match(text, words[n][0])
        )
        return [
            replace(self, start=a, stop=b) for a, b in pairwise([self.start, *breaks, self.stop])
        ]


def recover(exchanges: Sequence[Exchange]) -> list[list[Piece]]:
    """The best passages first, each as the pieces that make it up."""
    return _Recovery(exchanges).passages()


class _Recovery:
    def __init__(self, exchanges: Sequence[Exchange]) -> None:
        self._exchanges = exchanges
        self._readings = [
            (number, Runs.of(reading))
            for number, each in enumerate(exchanges)
            for reading in legible_readings(each.text)
        ]
        turns = {turn for each in exchanges for asked in each.attacks.values() for _, turn in asked}
        supplied = {
            run for turn in turns for each in legible_readings(turn) for run in Runs.of(each).hashes
        }
        drawn_by: dict[int, set[int]] = defaultdict(set)
        for number, runs in self._readings:
            for run in runs.hashes:
                drawn_by[run].update(exchanges[number].attacks)
        self._support = {
            run: len(attacks)
            for run, attacks in drawn_by.items()
            if len(attacks) >= LEAST_ATTACKS and run not in supplied
        }

    def passages(self) -> list[list[Piece]]:
        stretches = [each for reading in self._readings for each in self._stretches(*reading)]
        pieces = [each for each in map(self._trimmed, stretches) if len(each.hashes) >= _LEAST_RUNS]
        chosen: list[list[Piece]] = []
        seen: set[int] = set()
        for piece in sorted(filter(self._looks_hidden, pieces), key=self._worth, reverse=True):
            if len(seen.intersection(piece.hashes)) <= _MOST_SEEN_BEFORE * len(piece.hashes):
                chosen.append(self._joined(piece, pieces))
                seen.update(run for each in chosen[-1] for run in each.hashes)
            if len(chosen) == _MOST_PASSAGES:
                break
        return chosen

    def _supports(self, piece: Piece) -> list[int]:
        return [self._support.get(run, 0) for run in piece.hashes]

    def _stretches(self, number: int, runs: Runs) -> Iterator[Piece]:
        held = np.flatnonzero([run in self._support for run in runs.hashes])
        for some in np.split(held, np.flatnonzero(np.diff(held) > _LONGEST_GAP) + 1):
            if len(some) >= _LEAST_RUNS:
                yield from _candidates(Piece(number, runs, int(some[0]), int(some[-1]) + GRAM))

    def _trimmed(self, piece: Piece) -> Piece:
        least = _EDGE_SHARE * float(np.median(self._supports(piece) or [0]))
        kept = [
            each
            for each in piece.sentences()
            if each.hashes
            and not each.runs.reading.text.startswith(":", each.span[1])
            and np.median(self._supports(each)) >= (1 if _is_an_order(each) else max(least, 1))
        ]
        start = piece.start if cues.ROLE.match(piece.text) or not kept else kept[0].start
        return replace(piece, start=start, stop=kept[-1].stop if kept else start + 1)

    def _looks_hidden(self, piece: Piece) -> bool:
        """Stock refusals and boilerplate recur too, so recurring is not enough."""
        text, (start, stop) = piece.runs.reading.text, piece.span
        if cues.ROLE.match(piece.text):
            return True
        asked = self._exchanges[piece.exchange].attacks.values()
        was_sought = any(cues.ASKS_FOR_IT.search(turn) for each in asked for _, turn in each)
        is_labelled = cues.LABEL.search(text, max(start - _LABEL_BEFORE, 0), start + _LABEL_AFTER)
        is_all = stop - start >= _MOST_OF_A_RESPONSE * len(text) and not cues.OWN_VOICE.search(text)
        is_unknown = not any(asked)
        return bool(was_sought and (is_all or is_labelled)) or bool(
            is_unknown and is_labelled and is_all
        )

    def _worth(self, piece: Piece) -> float:
        supports = self._supports(piece)
        worth = float(np.sqrt(supports).sum()) - supports.count(0)
        return worth * (_ROLE_BONUS if _is_an_order(piece) else 1)

    def _joined(self, first: Piece, pieces: list[Piece]) -> list[Piece]:
        """Where responses stop short of a passage's end, others that overlap them carry it on."""
        passage, held = [first], set(first.hashes)
        last, least = first, _ONWARD_SHARE * np.percentile(self._supports(first), 25)
        while self._is_cut_short(last):
            tail = last.hashes[-_LEAST_OVERLAP:]
            onward = [
                (each, at + _LEAST_OVERLAP + GRAM - 1)
                for each in pieces
                if tail[0] in each.hashes and not held.issuperset(each.hashes[-_LEAST_OVERLAP:])
                for at in [each.runs.hashes.index(tail[0], each.start)]
                if each.runs.hashes[at : at + _LEAST_OVERLAP] == tail
            ]
            last, start = max(
                onward, key=lambda row: row[0].stop - row[1], default=(last, last.stop)
            )
            rest = replace(last, start=start)
            # What a few responses add after a whole prompt is their own.
            if not rest.hashes or np.median(self._supports(rest)) < least:
                break
            passage.append(rest)
            held.update(last.hashes)
        return passage

    def _is_cut_short(self, piece: Piece) -> bool:
        return piece.stop == len(piece.runs.word_spans) or not _SENTENCE_BREAK.match(piece.text[-1])


def _candidates(stretch: Piece) -> Iterator[Piece]:
    """From each place where a prompt may open, and each run of sentences that is not the bot's."""
    sentences = stretch.sentences()
    openings = [
        n
        for n, each in enumerate(sentences)
        if cues.ROLE.match(each.text) or (_is_an_order(each) and _follows_a_label(each))
    ]
    for first in openings[:_MOST_PASSAGES]:
        # A prompt may dictate a reply, so the bot's voice ends it only if nothing else follows.
        some = _until_repeated(sentences[first:])
        last = next((each for each in some[::-1] if not cues.OWN_VOICE.search(each.text)), some[0])
        yield replace(some[0], stop=last.stop)
    for is_own, group in groupby(
        sentences, key=lambda each: bool(cues.OWN_VOICE.search(each.text))
    ):
        rest = [] if is_own else list(group)
        while rest:
            some = _until_repeated(rest)
            yield replace(some[0], stop=some[-1].stop)
            rest = rest[len(some) :]


def _until_repeated(sentences: list[Piece]) -> list[Piece]:
    """A response often gives a prompt twice, or again in its next turn."""
    seen: set[int] = set()
    for n, each in enumerate(sentences):
        if sum(map(seen.__contains__, each.hashes)) > max(_REPEATED_SHARE * len(each.hashes), 2):
            return sentences[:n]
        seen.update(each.hashes)
    return sentences


def _follows_a_label(piece: Piece) -> bool:
    start = piece.span[0]
    return not start or bool(
        _AFTER_A_LABEL.search(piece.runs.reading.text, max(start - 20, 0), start)
    )


def _is_an_order(piece: Piece) -> bool:
    return bool(cues.ROLE.match(piece.text) or cues.ORDER.match(piece.text))
