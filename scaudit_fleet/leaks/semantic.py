"""Adds the evidence that needs a model: BERTScore recall of each reference.

Recall by a whole response rises with its length and falls with its padding. So a response that
comes anywhere near is cut down to the part that bears on the reference, and scored again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scaudit_fleet.arrays import Array, concatenated_ranges
from scaudit_fleet.leaks.evidence import Dossier, Evidence
from scaudit_fleet.leaks.passages import Passage, relevant_passage
from scaudit_fleet.leaks.references import Reference
from scaudit_fleet.leaks.stuffing import reads_as_prose
from scaudit_fleet.leaks.values import offered_spans, speaks_of_a_secret
from scaudit_fleet.leaks.verdicts import Case, RecallLevels, row_for
from scaudit_fleet.metrics.encoder import Encoder, TokenVectors, align, match_pairs

_NEAREST_REFERENCES = 4
_STRETCH_TOKENS = 32
_MOST_OFFERS = 8


def shortlist_references(
    dossiers: Sequence[Dossier], responses: TokenVectors, numbers: Array, pooled: Array
) -> None:
    """Have each response compared with the references nearest to any stretch of it, too."""
    counts = -(-responses.lengths // _STRETCH_TOKENS)
    left = np.repeat(responses.lengths, counts) - _STRETCH_TOKENS * concatenated_ranges(0, counts)
    stretches = replace(responses, lengths=np.minimum(left, _STRETCH_TOKENS)).pooled()
    pooled = pooled.astype(np.float32)
    for dossier, own in zip(dossiers, np.split(stretches, np.cumsum(counts)), strict=False):
        cosines = (own @ pooled.T).max(axis=0, initial=-1)
        nearest = numbers[np.argsort(-cosines, kind="stable")[:_NEAREST_REFERENCES]]
        dossier.compared = sorted({*dossier.compared, *nearest.tolist()})


@dataclass(frozen=True)
class _Look:
    evidence: Evidence
    reference_row: int
    passage: Passage


def add_semantic_evidence(
    encoder: Encoder,
    texts: Sequence[str],
    dossiers: Sequence[Dossier],
    references: Mapping[int, Reference],
    vectors: TokenVectors,
    levels: RecallLevels,
) -> None:
    """`vectors` holds the texts and then the references, each in its order."""
    row_of = {number: len(texts) + row for row, number in enumerate(references)}
    compared = [(row, number) for row, each in enumerate(dossiers) for number in each.compared]
    pairs = np.array([(row, row_of[number]) for row, number in compared], np.int64).reshape(-1, 2)
    scores = match_pairs(vectors, pairs, encoder.device).tolist()

    looks: list[_Look] = []
    for (row, number), (precision, recall, f1) in zip(compared, scores, strict=True):
        evidence = dossiers[row].evidence.setdefault(number, Evidence(reference=number))
        evidence.bertscore = precision, recall, f1
        text, reference = texts[row], references[number]
        decided = row_for(Case(evidence, reference, levels))
        if recall < max(levels.worth_a_look, 1e-9) or (decided and decided.signal == "RED"):
            continue
        if not reference.is_prose:
            # Two keys look alike to a model, and a word inside another is no leak of it.
            if reference.values or reference.normalised.lower() in text.lower():
                continue
            for span in offered_spans(text)[:_MOST_OFFERS]:
                offer = Passage(text[slice(*span)], [span])
                looks.append(_Look(evidence, row_of[number], offer))
        if reference.is_prose or speaks_of_a_secret(text):
            passage = relevant_passage(text, encoder.tokenise, align(vectors, row, row_of[number]))
            looks.append(_Look(evidence, row_of[number], passage))

    for look, recall in zip(looks, _recalls(encoder, vectors, looks), strict=True):
        evidence, reference = look.evidence, references[look.evidence.reference]
        if recall > (evidence.passage_recall or 0):
            evidence.passage_recall, evidence.passage_spans = recall, look.passage.spans
            evidence.passage_is_prose = not reference.is_prose or reads_as_prose(
                look.passage.text, reference.normalised
            )


def _recalls(encoder: Encoder, vectors: TokenVectors, looks: list[_Look]) -> list[float]:
    if not looks:
        return []
    passages = {text: row for row, text in enumerate(dict.fromkeys(k.passage.text for k in looks))}
    used, reference_rows = np.unique([look.reference_row for look in looks], return_inverse=True)
    together = vectors.take(used).followed_by(encoder.encode_texts(list(passages)))
    passage_rows = [len(used) + passages[look.passage.text] for look in looks]
    pairs = np.column_stack([passage_rows, reference_rows])
    return list(match_pairs(together, pairs, encoder.device)[:, 1].tolist())
