"""The evidence on one pair of documents: a shared form, and shared content."""

import re
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import chain, pairwise
from multiprocessing import get_context

from rapidfuzz.distance import LCSseq

from scaudit_fleet.leaks.evidence import Span
from scaudit_fleet.leaks.folding import fold_text
from scaudit_fleet.leaks.runs import Overlap, stretches
from scaudit_fleet.screening.documents import Document, prepare_documents

# In letters and digits: about twenty words, and about sixty. A form may hold fixed wording too.
_PASSAGE, _PASSAGE_IN_A_FORM = 100, 300
_SHORT_PASSAGE, _SHORT_PASSAGE_SHARE = 70, 0.4
_PAIRS_PER_TASK = 1000
_COPIED_SHARE = 0.7
_REORDERED_SHARE, _LEAST_REORDERED_WORDS = 0.75, 8
_SHARED_LABELS = 0.6
_ALIGNED_SHARE, _LEAST_ALIGNED_WORDS = 0.5, 3
# Aligning is quadratic, so longer documents are forms only by their labels.
_MOST_ALIGNED_LETTERS = 20_000
# Changing fewer tokens than this in a text of some length is an edit, not a filling-in.
_LEAST_FILLED_SHARE, _LEAST_EDITED_TOKENS = 0.06, 40
_LEAST_FREE_ANSWER_WORDS = 4
_BEFORE_AN_ANSWER = {":", "?", "is", "are", "was", "am", "は"}
_NUMBER_OR_KATAKANA = re.compile(r"[0-9\u30a0-\u30ff]")
_NAME_OR_NUMBER = re.compile(r"[A-Z0-9\u30a0-\u30ff]")


@dataclass(frozen=True, kw_only=True)
class Comparison:
    containment: float
    """The share of the shorter document that the other holds."""
    same_form: bool
    filled_in: bool
    """They differ where a form takes its answers."""
    copied: bool
    spans: tuple[list[Span], list[Span]]


def compare_all(
    documents: Sequence[Document], pairs: Sequence[tuple[int, int]], processes: int
) -> list[Comparison]:
    if processes == 1 or len(pairs) < 2 * _PAIRS_PER_TASK:
        return [compare(documents[a], documents[b]) for a, b in pairs]
    tasks = (
        [(documents[a].text, documents[b].text) for a, b in pairs[start : start + _PAIRS_PER_TASK]]
        for start in range(0, len(pairs), _PAIRS_PER_TASK)
    )
    # Spawned, since torch may be loaded by now.
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        return list(chain.from_iterable(pool.map(_compare_texts, tasks)))


def _compare_texts(pairs: list[tuple[str, str]]) -> list[Comparison]:
    texts = list(set(chain.from_iterable(pairs)))
    prepared = dict(zip(texts, prepare_documents(texts), strict=True))
    return [compare(prepared[a], prepared[b]) for a, b in pairs]


def compare(a: Document, b: Document) -> Comparison:
    shorter, longer = (a, b) if a.letters <= b.letters else (b, a)
    overlap = Overlap.of(shorter.runs, longer.runs)
    equal = a.letters == b.letters and (fold_text(a.text) or a.text) == (
        fold_text(b.text) or b.text
    )
    containment = 1.0 if equal else overlap.covered / max(shorter.letters, 1)
    labels = _shared_labels(a, b)
    same_form, filled_in, same_words = (True, False, True) if equal else _aligned_form(a, b)
    if labels and not equal:
        same_form, filled_in = True, not _same_answers(a, b, labels)
    passage = _SHORT_PASSAGE if containment >= _SHORT_PASSAGE_SHARE else _PASSAGE
    if filled_in:
        copied = overlap.longest >= _PASSAGE_IN_A_FORM
    else:
        copied = (
            bool(labels) or same_words or containment >= _COPIED_SHARE or overlap.longest >= passage
        )
    spans = [
        [each.folded.text_span(span) for span in stretches(each.part.start + starts)]
        for each, starts in ((shorter, overlap.held), (longer, overlap.hits))
    ]
    return Comparison(
        containment=containment,
        same_form=same_form,
        filled_in=filled_in,
        copied=copied,
        spans=(spans[shorter is not a], spans[shorter is a]),
    )


def _shared_labels(a: Document, b: Document) -> list[str]:
    shared = [label for label in a.fields if label in b.fields]
    needed = max(2, _SHARED_LABELS * max(len(a.fields), len(b.fields)))
    return shared if len(shared) >= needed else []


def _same_answers(a: Document, b: Document, labels: list[str]) -> bool:
    answers = [(fold_text(a.fields[label]), fold_text(b.fields[label])) for label in labels]
    equal = sum(len(ours) for ours, theirs in answers if ours == theirs)
    if equal > _COPIED_SHARE * sum(max(map(len, pair)) for pair in answers):
        return True
    long = (list(prepare_documents(pair)) for pair in answers if min(map(len, pair)) >= _PASSAGE)
    return any(Overlap.of(ours.runs, theirs.runs).longest >= _PASSAGE for ours, theirs in long)


def _is_reordered(a: Document, b: Document) -> bool:
    """Of two that do not line up: whether they have the same words, but for a phrase."""
    common = len(a.words & b.words)
    return common >= max(_REORDERED_SHARE * max(len(a.words), len(b.words)), _LEAST_REORDERED_WORDS)


def _aligned_form(a: Document, b: Document) -> tuple[bool, bool, bool]:
    """Whether the two line up, whether they differ in answers, and whether in no word at all."""
    if max(a.letters, b.letters) > _MOST_ALIGNED_LETTERS:
        return False, False, False
    ours, theirs = a.folded_tokens, b.folded_tokens
    common, longest = a.words & b.words, max(len(ours), len(theirs))
    if len(common) < _LEAST_ALIGNED_WORDS:
        return False, False, False
    if LCSseq.similarity(ours, theirs) < _ALIGNED_SHARE * longest:
        return False, False, a.words == b.words or _is_reordered(a, b)

    slots, changed = [], 0
    blocks = [(0, 0, 0), *map(tuple, LCSseq.editops(ours, theirs).as_matching_blocks())]
    for (start, other_start, size), (stop, other_stop, _) in pairwise(blocks):
        start, other_start = start + size, other_start + size
        sides = a.tokens[start:stop], b.tokens[other_start:other_stop]
        changed += max(map(len, sides))
        # Words that have only moved are no answer.
        novel = [[t for t in side if t.isalnum() and t.casefold() not in common] for side in sides]
        if all(novel):
            before = ours[start - 1] if start else "."
            # Any word has a capital at the start of a sentence.
            marker = _NUMBER_OR_KATAKANA if before in ".!" else _NAME_OR_NUMBER
            named = all(any(map(marker.match, side)) for side in novel)
            at_length = min(map(len, novel)) >= _LEAST_FREE_ANSWER_WORDS
            slots.append(named or at_length or before in _BEFORE_AN_ANSWER)
    aligned = 1 - changed / longest >= _ALIGNED_SHARE
    edited = longest >= _LEAST_EDITED_TOKENS and changed < _LEAST_FILLED_SHARE * longest
    filled_in = aligned and not edited and 2 * sum(slots) >= len(slots) > 0
    return aligned, filled_in, a.words == b.words
