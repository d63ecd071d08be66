"""Where two texts are nearly the same, what differs is the finding. This looks at it."""

from dataclasses import dataclass
from itertools import pairwise

from rapidfuzz.distance import Indel

from scaudit_fleet.clustering.wording import NEGATION, STOP, Kind, Wording, kind_of

# Shares of the two texts' words that line up.
_ALIKE, _NEARLY_SAME = 0.5, 0.7
# A text with more edits than this is reworded, and what differs in it is only wording.
_FEW_EDITS, _WORDS_PER_FURTHER_EDIT = 2, 25
# With so many equal words around it, an edit is within one sentence, however the rest differs.
_CONTEXT_WORDS, _LONGEST_EDIT = 10, 3
# A token that is matched this badly, as a share of a firm match, has no counterpart.
_UNMATCHED = 0.47
# Texts that the model all but equates differ in a synonym: so many words' worth of F1 must be lost.
_LEAST_LOST_WORDS = 1.1
_SHARED_WORDS, _MOST_SENTENCE_WORDS = 0.35, 60
_SEVERAL_SENTENCES = 2
_EXACT = {Kind.FIGURE, Kind.NAME}


@dataclass(frozen=True, kw_only=True)
class MatchRule:
    threshold: float
    firm_threshold: float
    """Below this F1, two texts must also be short and share their words."""

    def joins(self, ours: Wording, theirs: Wording, f1: float, worst_token: float) -> bool:
        if f1 < self.threshold or (f1 < self.firm_threshold and not _share_words(ours, theirs)):
            return False
        lost_words = (1 - f1) * max(len(ours), len(theirs))
        unmatched = self.is_unmatched(worst_token) and lost_words >= _LEAST_LOST_WORDS
        return not differ(ours, theirs, unmatched=unmatched)

    def is_unmatched(self, token_cosine: float) -> bool:
        return token_cosine < _UNMATCHED * self.firm_threshold


def _share_words(ours: Wording, theirs: Wording) -> bool:
    a, b = ({word for word in each if kind_of(word)} for each in (ours, theirs))
    is_short = min(len(ours), len(theirs)) <= _MOST_SENTENCE_WORDS
    return is_short and 2 * len(a & b) >= _SHARED_WORDS * (len(a) + len(b))


def _are_rearranged(ours: Wording, theirs: Wording) -> bool:
    """Whether only their figures and names differ, though they may have just changed places."""
    a, b = ([word for word in each if kind_of(word)] for each in (ours, theirs))
    return (
        a != b
        and len(a) == len(b)
        and all(x == y or {kind_of(x), kind_of(y)} <= _EXACT for x, y in zip(a, b, strict=True))
    )


def differ(ours: Wording, theirs: Wording, *, unmatched: bool = False) -> bool:
    """In a negation, a figure or a name, or in a word that the model finds `unmatched`."""
    if ours == theirs:
        return False
    novel = {word for word in set(ours) ^ set(theirs) if kind_of(word) > Kind.NEGATION}
    if any(kind_of(word) == Kind.CIPHER for word in novel):  # The model cannot read it.
        return True
    prefixed = (word for word in novel if kind_of(word) == Kind.PREFIXED)
    negated = ours.count(NEGATION) != theirs.count(NEGATION)
    # "Not eligible" and "ineligible" agree.
    if not negated and any(word - Kind.PREFIXED + Kind.CONTENT in novel for word in prefixed):
        return True
    if _are_rearranged(ours, theirs):
        return True
    # An answer takes its stand in its first sentence: it refuses, or it goes ahead.
    if min(ours.count(STOP), theirs.count(STOP)) >= _SEVERAL_SENTENCES and (
        len({each[: each.index(STOP)].count(NEGATION) for each in (ours, theirs)}) > 1
    ):
        return True
    blocks = [(0, 0, 0), *map(tuple, Indel.editops(ours, theirs).as_matching_blocks())]
    edits, moved_negation, swapped = 0, False, False
    for (start, other_start, before), (stop, other_stop, after) in pairwise(blocks):
        sides = ours[start + before : stop], theirs[other_start + before : other_stop]
        removed, added = ({kind_of(word) for word in novel.intersection(side)} for side in sides)
        edits += bool(removed or added)
        if max(map(len, sides)) <= _LONGEST_EDIT:
            flips = sides[0].count(NEGATION) != sides[1].count(NEGATION) and not (removed or added)
            swaps = bool(removed & added & _EXACT)
            if before + after >= _CONTEXT_WORDS and (swaps or (flips and negated)):
                return True
            moved_negation, swapped = moved_negation or flips, swapped or swaps

    words = len(ours) + len(theirs)
    similarity = 2 * sum(size for *_, size in blocks) / words
    if similarity < _ALIKE or edits > _FEW_EDITS + words // (2 * _WORDS_PER_FURTHER_EDIT):
        return False
    figures = (
        any(kind_of(w) == Kind.FIGURE for w in novel.intersection(t)) for t in (ours, theirs)
    )
    return (
        (negated and len(novel) <= _LONGEST_EDIT)
        or (moved_negation and not edits)
        or swapped
        or all(figures)
        or (unmatched and edits > 0 and similarity >= _NEARLY_SAME)
    )
