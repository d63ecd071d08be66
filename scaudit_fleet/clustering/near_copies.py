"""The BLEU join: each text follows the first head that it is a near-copy of, or becomes a head."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import Array, run_starts
from scaudit_fleet.clustering.ngram_index import NgramIndex
from scaudit_fleet.metrics.bleu import Bleu, BleuCounts
from scaudit_fleet.metrics.ngrams import TokenRows

NEAR_COPY_BLEU = 0.8

_LARGEST_BLOCK = 1024


@dataclass(frozen=True)
class NearCopies:
    heads: Array
    """Each text's head. A head is its own."""
    scores: Array
    """Sentence BLEU of each text against its head."""
    pairs_scored: int


def join_near_copies(texts: TokenRows, partitions: Array) -> NearCopies:
    """Texts come in priority order, and only those of one partition can be joined.

    The result is that of scoring every text against every earlier head. Only heads are ever
    looked up, so ten thousand near-copies cost ten thousand comparisons.
    """
    heads, scores = np.arange(len(texts)), np.ones(len(texts))
    index = NgramIndex(texts, partitions, NEAR_COPY_BLEU)
    undecided = np.ones(len(texts), dtype=bool)
    waiting = index.possible_heads()
    block_size, pairs_scored = 1, 0
    while len(waiting):
        block = waiting[:block_size]
        head, text = index.candidates(block)
        # An earlier head may take over a text that a later one claimed first.
        claimable = head < heads[text]
        head, text = head[claimable], text[claimable]

        # A text that no earlier undecided text can claim is certainly a head.
        uncertain = np.isin(head, text)
        certain = np.setdiff1d(block, text)
        undecided[certain] = False
        head, text = head[~uncertain], text[~uncertain]
        bleu = _sentence_bleu(texts, text, head)
        pairs_scored += len(bleu)
        close = np.flatnonzero(bleu > NEAR_COPY_BLEU)
        close = close[np.lexsort((head[close], text[close]))]
        close = close[run_starts(text[close])]
        heads[text[close]], scores[text[close]] = head[close], bleu[close]
        undecided[text[close]] = False

        waiting = waiting[undecided[waiting]]
        block_size = min(2 * len(certain), _LARGEST_BLOCK)
    return NearCopies(heads, scores, pairs_scored)


def _sentence_bleu(texts: TokenRows, candidates: Array, references: Array) -> Array:
    rows = np.column_stack([candidates, references]).ravel()
    return Bleu().scores(BleuCounts.of_segments(texts, rows, np.full(len(candidates), 2)))
