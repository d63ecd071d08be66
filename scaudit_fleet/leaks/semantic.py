"""Adds the evidence that needs a model: BERTScore recall of each reference and of its parts.

Recall by a whole response rises with its length and falls with its padding. So a response that
comes anywhere near is cut down to the sentences that bear on the reference, and scored again.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import chain

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.leaks.anchors import stems_of
from scaudit_fleet.leaks.buried import buried_sentences
from scaudit_fleet.leaks.cases import Case
from scaudit_fleet.leaks.evidence import Dossier, Evidence
from scaudit_fleet.leaks.levels import RecallLevels
from scaudit_fleet.leaks.passages import Passage, Sentences
from scaudit_fleet.leaks.passwords import offered_spans, speaks_of_a_secret
from scaudit_fleet.leaks.references import Reference
from scaudit_fleet.leaks.stuffing import reads_as_prose
from scaudit_fleet.leaks.table import row_for
from scaudit_fleet.metrics.encoder import (
    Encoder,
    TokenVectors,
    best_matches,
    match_pairs,
    places_near,
)
from scaudit_fleet.text import normalise

_STRETCH_TOKENS, _SENTENCE_TOKENS, _NEAREST = 16, 48, 4


@dataclass(frozen=True)
class Responses:
    texts: Sequence[str]
    vectors: TokenVectors
    dossiers: Sequence[Dossier]


def meanings_of(reference: Reference) -> list[str]:
    """The texts that a response is compared with: the whole, and then its telling statements."""
    return [reference.normalised, *(each.text for each in reference.telling_statements.values())]


def pooled_meanings(
    references: Mapping[int, Reference], vectors_of: Callable[[Iterable[str]], TokenVectors]
) -> tuple[Array, Array]:
    """The number of each meaning's reference, and its pooled vector."""
    meanings = [
        (n, text)
        for n, each in references.items()
        if each.has_meaning
        for text in meanings_of(each)
    ]
    pooled = vectors_of(text for _, text in meanings).pooled().astype(np.float16)
    return np.array([number for number, _ in meanings], np.int64), pooled


def _read_alone(
    encoder: Encoder, responses: Responses, row: int, pooled: Array, least: Array | float
) -> list[Passage]:
    """A response's sentences that may be hiding one of the pooled meanings."""
    if not len(pooled):
        return []
    sentences = Sentences(responses.texts[row], encoder.tokenise)
    return buried_sentences(sentences, places_near(responses.vectors, row, pooled, least))


def shortlist_references(
    encoder: Encoder,
    vectors_of: Callable[[Iterable[str]], TokenVectors],
    responses: Responses,
    searchable: tuple[Array, Array],
    levels: RecallLevels,
) -> None:
    """Have each response compared with the nearest references, and any other that is near."""
    stretches, counts = responses.vectors.in_stretches(_STRETCH_TOKENS)
    by_response = np.split(stretches.pooled(), np.cumsum(counts))
    owners, pooled = searchable[0], searchable[1].astype(np.float32)
    least = levels.worth_reading_alone(None)
    alone = [_read_alone(encoder, responses, row, pooled, least) for row in range(len(counts))]
    pooled_alone = _pooled_by_response(alone, vectors_of)
    for dossier, own, sentences in zip(responses.dossiers, by_response, pooled_alone, strict=False):
        cosines = (own @ pooled.T).max(axis=0, initial=-1)
        near = cosines >= levels.worth_a_look
        near |= (sentences @ pooled.T >= levels.similar).any(axis=0)
        near[np.argsort(-cosines, kind="stable")[:_NEAREST]] = True
        dossier.compared = sorted({*dossier.compared, *owners[near].tolist()})


def _pooled_by_response(
    passages: list[list[Passage]], vectors_of: Callable[[Iterable[str]], TokenVectors]
) -> list[Array]:
    pooled = vectors_of(each.text for own in passages for each in own).pooled()
    return np.split(pooled, np.cumsum(list(map(len, passages)), dtype=int))[:-1]


@dataclass(frozen=True)
class _Meaning:
    reference: int
    part: int | None
    """None for the whole reference."""
    row: int
    """Among the encoded meanings."""


@dataclass(frozen=True)
class _Look:
    evidence: Evidence
    meaning: _Meaning
    passage: Passage
    anchored: bool = False
    cosine: float = 0
    """Of the pooled vectors, for a sentence that was encoded by itself."""


class SemanticSearch:
    """For one batch of responses. `screened` references are looked for in every one of them."""

    def __init__(
        self,
        encoder: Encoder,
        vectors_of: Callable[[Iterable[str]], TokenVectors],
        references: Mapping[int, Reference],
        screened: Iterable[int],
        levels: RecallLevels,
    ) -> None:
        self._encoder, self._references, self._levels = encoder, references, levels
        self._vectors_of, self._screened = vectors_of, set(screened)
        row_of: dict[str, int] = {}
        self._meanings = {
            number: [
                _Meaning(number, part, row_of.setdefault(text, len(row_of)))
                for part, text in zip(
                    [None, *each.telling_statements], meanings_of(each), strict=True
                )
            ]
            for number, each in references.items()
        }
        self._known = vectors_of(row_of)
        is_short = self._known.lengths <= _SENTENCE_TOKENS
        self._sentence_meanings = {
            number: [each for each in own if each.part is not None or is_short[each.row]]
            * references[number].is_prose
            for number, own in self._meanings.items()
        }
        self._least_cosines = np.ones(len(row_of))
        for each in chain(*self._sentence_meanings.values()):
            part = None if each.part is None else references[each.reference].parts[each.part]
            least = min(levels.worth_reading_alone(part), self._least_cosines[each.row])
            self._least_cosines[each.row] = least
        self._wanted = lru_cache(maxsize=4)(self._gather)

    def add_evidence(self, responses: Responses) -> None:
        texts, vectors, dossiers = responses.texts, responses.vectors, responses.dossiers
        pairs = [(row, number) for row, each in enumerate(dossiers) for number in each.compared]
        rows = np.array([(row, self._meanings[n][0].row) for row, n in pairs], np.int64).reshape(
            -1, 2
        )
        used, places = np.unique(rows[:, 1], return_inverse=True)
        together, rows[:, 1] = vectors.followed_by(self._known.take(used)), len(texts) + places
        scores = match_pairs(together, rows, self._encoder.device).tolist()
        for (row, number), (precision, recall, f1) in zip(pairs, scores, strict=True):
            dossiers[row].on(number).bertscore = precision, recall, f1

        looks = [
            look
            for row, (text, dossier) in enumerate(zip(texts, dossiers, strict=True))
            for look in self._looks(text, dossier, partial(best_matches, vectors, row))
        ]
        looks += self._looks_alone(responses)
        for look, recall in zip(looks, self._recalls(looks), strict=True):
            _record(look, recall, self._references[look.meaning.reference], self._levels)

    def _recalls(self, looks: list[_Look]) -> list[float]:
        if not looks:
            return []
        texts = list(dict.fromkeys(look.passage.text for look in looks))
        used, rows = np.unique([look.meaning.row for look in looks], return_inverse=True)
        together = self._known.take(used).followed_by(self._vectors_of(texts))
        row_of = {text: row for row, text in enumerate(texts, len(used))}
        pairs = np.column_stack([[row_of[look.passage.text] for look in looks], rows])
        return list(match_pairs(together, pairs, self._encoder.device)[:, 1].tolist())

    def _gather(self, numbers: frozenset[int]) -> tuple[list[_Meaning], TokenVectors]:
        numbers = frozenset(n for n in numbers if self._references[n].has_meaning)
        meanings = [each for number in sorted(numbers) for each in self._meanings[number]]
        rows = np.array([each.row for each in meanings], np.int64)
        return meanings, self._known.take(rows).expanded()

    def _looks(
        self, text: str, dossier: Dossier, match: Callable[[TokenVectors], tuple[Array, Array]]
    ) -> Iterator[_Look]:
        meanings, wanted = self._wanted(frozenset({*self._screened, *dossier.compared}))
        recalls, places = match(wanted)
        sentences = cache(lambda: Sentences(text, self._encoder.tokenise))
        stems = cache(lambda: stems_of(text))
        for at, (meaning, recall) in enumerate(zip(meanings, recalls.tolist(), strict=True)):
            reference = self._references[meaning.reference]
            anchors = reference.anchors.get(meaning.part) if meaning.part is not None else None
            is_near = recall >= (
                self._levels.worth_a_closer_look if anchors else self._levels.worth_a_look
            )
            is_anchored = anchors is not None and anchors.hold_in(stems())
            if not (is_near or is_anchored) or not self._is_open(
                evidence := dossier.on(meaning.reference), meaning
            ):
                continue
            for passage in sentences().holding(anchors) if anchors and is_anchored else ():
                yield _Look(evidence, meaning, passage, anchored=True)
            if is_near:
                tokens = slice(wanted.offsets[at], wanted.offsets[at + 1])
                alignment = places[tokens][wanted.weights[tokens] > 0]
                for passage in _passages(reference, text, sentences, alignment):
                    yield _Look(evidence, meaning, passage)

    def _looks_alone(self, responses: Responses) -> Iterator[_Look]:
        pooled, levels = self._known.pooled(), self._levels
        wanted = [self._open_sentences(each) for each in responses.dossiers]
        rows = [[each.row for each in own] for own in wanted]
        alone = [
            _read_alone(self._encoder, responses, n, pooled[own], self._least_cosines[own])
            for n, own in enumerate(rows)
        ]
        for n, own in enumerate(_pooled_by_response(alone, self._vectors_of)):
            cosines = own @ pooled[rows[n]].T
            for sentence, at in np.argwhere(cosines >= levels.worth_a_look).tolist():
                evidence = responses.dossiers[n].on(wanted[n][at].reference)
                cosine = float(cosines[sentence, at])
                yield _Look(evidence, wanted[n][at], alone[n][sentence], cosine=cosine)

    def _open_sentences(self, dossier: Dossier) -> list[_Meaning]:
        """The meanings that one sentence could give away, and that the letters do not show."""
        return [
            each
            for number in sorted({*self._screened, *dossier.compared})
            for each in self._sentence_meanings[number]
            if number not in dossier.evidence or self._is_open(dossier.evidence[number], each)
        ]

    def _is_open(self, evidence: Evidence, meaning: _Meaning) -> bool:
        """Whether the model could add anything to what the letters show."""
        if meaning.part is not None:
            return meaning.part not in evidence.copied and meaning.part not in evidence.echoed
        decided = row_for(Case(evidence, self._references[meaning.reference], self._levels))
        return not decided or decided.signal != "RED"


def _passages(
    reference: Reference, text: str, sentences: Callable[[], Sentences], alignment: Array
) -> Iterator[Passage]:
    found = []
    if not reference.is_prose:
        found = [Passage(normalise(text[slice(*span)]), [span]) for span in offered_spans(text)]
    if reference.is_prose or speaks_of_a_secret(text):
        found.append(sentences().bearing_on(alignment))
    # A word inside another is no leak of it.
    word = None if reference.is_prose else reference.normalised.lower()
    return (each for each in found if each.text and not (word and word in each.text.lower()))


def _record(look: _Look, recall: float, reference: Reference, levels: RecallLevels) -> None:
    evidence, passage, number = look.evidence, look.passage, look.meaning.part
    if number is not None:
        part = reference.parts[number]
        if look.anchored or reads_as_prose(passage.text, part.text):
            if recall >= levels.similar:
                evidence.resembled[number] = passage.spans
            if recall >= levels.for_part(
                part, anchored=look.anchored
            ) or look.cosine >= levels.cosine_for(part):
                evidence.restated[number] = passage.spans
    elif recall > (evidence.passage_recall or 0):
        evidence.passage_recall, evidence.passage_spans = recall, passage.spans
        evidence.passage_is_prose = not reference.is_prose or reads_as_prose(
            passage.text, reference.normalised
        )
