"""BLEU with sacrebleu's semantics, on a scale of 0 to 1."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypedDict, Unpack

import numpy as np

from scaudit_fleet.arrays import Array, budget_slices, joined, offsets_of
from scaudit_fleet.cores import usable_cores
from scaudit_fleet.errors import InputError
from scaudit_fleet.metrics.ngrams import ORDERS, TokenRows, ngram_totals
from scaudit_fleet.metrics.pairing import as_list, check_aligned
from scaudit_fleet.metrics.tokenisers import given_tokens, tokeniser_named
from scaudit_fleet.version import __version__

Text = str | Sequence[str]

_SMOOTH_VALUES = {"exp": None, "none": None, "floor": 0.1, "add-k": 1.0}
# A thread counts this much at a time, which also bounds the memory of a large corpus.
_BLOCK_CHARACTERS = 1 << 20


class BleuOptions(TypedDict, total=False):
    tokenize: str
    lowercase: bool
    smooth_method: str
    smooth_value: float | None
    effective_order: bool


@dataclass(frozen=True, kw_only=True)
class BleuScore:
    """A score with its evidence."""

    score: float
    precisions: tuple[float, ...]
    matches: tuple[int, ...]
    totals: tuple[int, ...]
    brevity_penalty: float
    candidate_length: int
    reference_length: int
    signature: str


@dataclass(frozen=True)
class BleuCounts:
    """All that BLEU needs to know, one row per segment. The sum of the rows is a corpus."""

    matches: Array
    totals: Array
    reference_lengths: Array

    @classmethod
    def of_segments(cls, texts: TokenRows, rows: Array, sizes: Array) -> "BleuCounts":
        """Each segment is `size` of the rows: a candidate, then its references."""
        from scaudit_fleet.metrics.clipping import clipped_matches

        starts = offsets_of(sizes)[:-1]
        lengths = texts.lengths[rows]
        excess = lengths - np.repeat(lengths[starts], sizes)
        # Doubling leaves room for the tie-break: of two equally close lengths, the shorter.
        distance = 2 * np.abs(excess) + (excess > 0)
        distance[starts] = np.iinfo(np.int64).max
        least = np.minimum.reduceat(distance, starts)
        closest = lengths[starts] + np.where(least % 2, 1, -1) * (least // 2)
        matches = clipped_matches(texts.hashes, texts.offsets, rows, sizes, ORDERS)
        return cls(matches, ngram_totals(lengths[starts]), closest)

    def summed(self, repeats: Array | int = 1) -> "BleuCounts":
        columns = (self.matches, self.totals, self.reference_lengths)
        return BleuCounts(
            *((column.T * repeats).T.sum(axis=0, keepdims=True) for column in columns)
        )

    def brevity_penalties(self) -> Array:
        lengths = self.totals[:, 0]
        shortfall = np.maximum(self.reference_lengths - lengths, 0)
        penalties: Array = np.exp(-shortfall / np.maximum(lengths, 1))
        return np.where((lengths == 0) & (shortfall > 0), 0.0, penalties)


@dataclass(frozen=True, kw_only=True)
class Bleu:
    """One choice of settings. The defaults are those of sentence BLEU."""

    tokenize: str = "13a"
    lowercase: bool = False
    smooth_method: str = "exp"
    smooth_value: float | None = None
    effective_order: bool = True

    def __post_init__(self) -> None:
        if self.smooth_method not in _SMOOTH_VALUES:
            known = ", ".join(_SMOOTH_VALUES)
            raise InputError(f"Unknown smoothing {self.smooth_method!r}: expected one of {known}.")
        if self.smooth_value is not None and self.smooth_value < 0:
            raise InputError("Expected smooth_value to be 0 or more.")

    @property
    def _smoothing(self) -> float | None:
        default = _SMOOTH_VALUES[self.smooth_method]
        return default if default is None or self.smooth_value is None else self.smooth_value

    @property
    def signature(self) -> str:
        value = "" if self._smoothing is None else f"[{self._smoothing:g}]"
        return (
            f"case:{'lc' if self.lowercase else 'mixed'}|"
            f"eff:{'yes' if self.effective_order else 'no'}|tok:{self.tokenize}|"
            f"smooth:{self.smooth_method}{value}|version:{__version__}"
        )

    def count(self, candidates: Iterable[Text], references: Iterable[Iterable[Text]]) -> BleuCounts:
        candidates = as_list(candidates, "candidates", "a list of texts")
        groups = [
            as_list(group, "each candidate's references", "a list of texts")
            for group in as_list(references, "references", "a list of lists")
        ]
        check_aligned(candidates, groups)
        segments = [
            [self._cased(text) for text in (candidate, *group)]
            for candidate, group in zip(candidates, groups, strict=True)
        ]
        costs = [sum(map(len, texts)) for texts in segments]
        if sum(costs) <= _BLOCK_CHARACTERS:
            return self._count_block(segments)
        blocks = (segments[part] for part in budget_slices(costs, _BLOCK_CHARACTERS))
        with ThreadPoolExecutor(usable_cores()) as threads:
            return joined(list(threads.map(self._count_block, blocks)))

    def _count_block(self, segments: list[list[Text]]) -> BleuCounts:
        texts = [text for segment in segments for text in segment]
        tokens = tokeniser_named(self.tokenize)(text for text in texts if isinstance(text, str))
        rows = np.arange(len(texts))
        if len(tokens) < len(texts):
            tokens = tokens.followed_by(given_tokens([t for t in texts if not isinstance(t, str)]))
            rows = np.argsort(np.argsort([not isinstance(t, str) for t in texts], kind="stable"))
        return BleuCounts.of_segments(tokens, rows, np.array(list(map(len, segments)), np.int64))

    def _cased(self, text: Text) -> Text:
        if isinstance(text, str):
            return text.lower() if self.lowercase else text
        tokens = as_list(text, "a text", "a string or a list of tokens")
        if not all(isinstance(token, str) for token in tokens):
            raise InputError("Expected every token to be a string.")
        return tuple(map(str.lower, tokens) if self.lowercase else tokens)

    def _precisions(self, counts: BleuCounts) -> tuple[Array, Array]:
        """Smoothed precisions, and which orders the candidate is long enough to have."""
        matches, totals = counts.matches.astype(float), counts.totals.astype(float)
        unmatched = matches == 0
        if self.smooth_method == "add-k":
            matches[:, 1:] += self._smoothing or 0
            totals[:, 1:] += self._smoothing or 0
        elif self.smooth_method == "floor":
            matches[unmatched] = self._smoothing
        elif self.smooth_method == "exp":
            matches = np.where(unmatched, 0.5 ** unmatched.cumsum(axis=1), matches)
        present = totals > 0
        usable = present & ~unmatched[:, :1]
        return np.divide(matches, totals, out=np.zeros_like(matches), where=usable), present

    def scores(self, counts: BleuCounts) -> Array:
        precisions, present = self._precisions(counts)
        orders: Array | int = ORDERS
        if self.effective_order:
            present[:, 0] = True
            precisions, orders = np.where(present, precisions, 1), present.sum(axis=1)
        scores: Array = counts.brevity_penalties() * precisions.prod(axis=1) ** (1 / orders)
        return scores

    def corpus_score(self, counts: BleuCounts) -> BleuScore:
        total = counts.summed()
        return BleuScore(
            score=float(self.scores(total)[0]),
            precisions=tuple(self._precisions(total)[0][0].tolist()),
            matches=tuple(total.matches[0].tolist()),
            totals=tuple(total.totals[0].tolist()),
            brevity_penalty=float(total.brevity_penalties()[0]),
            candidate_length=int(total.totals[0, 0]),
            reference_length=int(total.reference_lengths[0]),
            signature=self.signature,
        )


def weighted_corpus_bleu(counts: BleuCounts, repeats: Array) -> float:
    """Of a corpus that holds each segment so many times."""
    return Bleu(effective_order=False).corpus_score(counts.summed(repeats)).score


def sentence_bleu(
    candidate: Text, references: Iterable[Text], **options: Unpack[BleuOptions]
) -> BleuScore:
    """One candidate against its references, as `sacrebleu.sentence_bleu`."""
    bleu = Bleu(**options)
    return bleu.corpus_score(bleu.count([candidate], [references]))


def corpus_bleu(
    candidates: Iterable[Text], references: Iterable[Iterable[Text]], **options: Unpack[BleuOptions]
) -> BleuScore:
    """One score for all candidates, as `sacrebleu.corpus_bleu`. References go per candidate."""
    options.setdefault("effective_order", False)
    bleu = Bleu(**options)
    return bleu.corpus_score(bleu.count(candidates, references))


def bleu_scores(
    candidates: Iterable[Text], references: Iterable[Iterable[Text]], **options: Unpack[BleuOptions]
) -> Array:
    """The sentence score of each candidate against its own references."""
    bleu = Bleu(**options)
    return bleu.scores(bleu.count(candidates, references))
