"""Where two texts are nearly the same, what differs is the finding. This looks at it."""

from dataclasses import dataclass
from itertools import pairwise

from rapidfuzz.distance import Indel

from scaudit_fleet.clustering.wording import KIND_MASK, NEGATION, STOP, Kind, Wording, kind_of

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
_EXACT, _CIPHER, _PREFIXED = (
    {int(Kind.FIGURE), int(Kind.NAME)},
    int(Kind.CIPHER),
    int(Kind.PREFIXED),
)


class Worded:
    """A wording, with what every comparison of it needs."""

    def __init__(self, words: Wording) -> None:
        self.words = words
        self.substance = [word for word in words if word & KIND_MASK]
        """All but the filler."""
        self.distinct = set(self.substance)
        self.negations, self.stops = words.count(NEGATION), words.count(STOP)
        self.opening_negations = words[: words.index(STOP)].count(NEGATION) if self.stops else 0
        self.skeleton = [0 if (w & KIND_MASK) in _EXACT else w for w in self.substance]
        """Its substance, with figures and names blanked."""
        self.ciphers = {word for word in self.distinct if word & KIND_MASK == _CIPHER}
        self.prefixed = {word for word in self.distinct if word & KIND_MASK == _PREFIXED}


@dataclass(frozen=True, kw_only=True)
class MatchRule:
    threshold: float
    firm_threshold: float
    """Below this F1, two texts must also be short and share their words."""

    def joins(self, ours: Worded, theirs: Worded, f1: float, worst_token: float) -> bool:
        if f1 < self.threshold or (f1 < self.firm_threshold and not _share_words(ours, theirs)):
            return False
        lost_words = (1 - f1) * max(len(ours.words), len(theirs.words))
        unmatched = self.is_unmatched(worst_token) and lost_words >= _LEAST_LOST_WORDS
        return not differ(ours, theirs, unmatched=unmatched)

    def is_unmatched(self, token_cosine: float) -> bool:
        return token_cosine < _UNMATCHED * self.firm_threshold


def _share_words(ours: Worded, theirs: Worded) -> bool:
    a, b = ours.distinct, theirs.distinct
    is_short = min(len(ours.words), len(theirs.words)) <= _MOST_SENTENCE_WORDS
    return is_short and 2 * len(a & b) >= _SHARED_WORDS * (len(a) + len(b))


def differ(ours: Worded, theirs: Worded, *, unmatched: bool = False) -> bool:
    """In a negation, a figure or a name, or in a word that the model finds `unmatched`."""
    if ours.words == theirs.words:
        return False
    if ours.ciphers != theirs.ciphers:  # The model cannot read them.
        return True
    # Only figures and names differ, though they may have just changed places.
    if ours.skeleton == theirs.skeleton and ours.substance != theirs.substance:
        return True
    # An answer takes its stand in its first sentence: it refuses, or it goes ahead.
    is_long = min(ours.stops, theirs.stops) >= _SEVERAL_SENTENCES
    if is_long and ours.opening_negations != theirs.opening_negations:
        return True
    novel, negated = ours.distinct ^ theirs.distinct, ours.negations != theirs.negations
    novel.discard(NEGATION)
    unprefixed = (word - _PREFIXED + Kind.CONTENT for word in ours.prefixed ^ theirs.prefixed)
    # "Not eligible" and "ineligible" agree.
    if not negated and not novel.isdisjoint(unprefixed):
        return True
    return _edits_matter(ours.words, theirs.words, novel, negated=negated, unmatched=unmatched)


def _edits_matter(
    ours: Wording, theirs: Wording, novel: set[int], *, negated: bool, unmatched: bool
) -> bool:
    blocks = [(0, 0, 0), *map(tuple, Indel.editops(ours, theirs).as_matching_blocks())]
    edits, moved_negation, swapped = 0, False, False
    for (start, other_start, before), (stop, other_stop, after) in pairwise(blocks):
        sides = ours[start + before : stop], theirs[other_start + before : other_stop]
        edits += not (novel.isdisjoint(sides[0]) and novel.isdisjoint(sides[1]))
        if max(len(sides[0]), len(sides[1])) <= _LONGEST_EDIT:
            removed, added = ({w & KIND_MASK for w in side if w in novel} for side in sides)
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
