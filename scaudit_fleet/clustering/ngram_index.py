"""Finds which texts could be near-copies of which, without comparing them.

BLEU is at most the mean of its precisions. So if each n-gram weighs its share of its order, a
text that misses more than `ORDERS * (1 - bleu)` of its weight in another cannot exceed `bleu`.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from scaudit_fleet.arrays import Array, concatenated_ranges, has_equal_neighbour, run_starts
from scaudit_fleet.metrics.ngrams import ORDERS, TokenRows, ngram_totals

# A text is indexed by its rarest n-grams, up to this multiple of the weight that it may miss.
# Any multiple above 1 is exact. A larger one reads more of the index and leaves fewer candidates.
_PROBE_DEPTH = 1.75
_SPREADER = np.uint64(0xD6E8FEB86659FD93)


class NgramIndex:
    def __init__(self, texts: TokenRows, partitions: Array, bleu: float) -> None:
        allowance = ORDERS * (1 - bleu) + 1e-4  # On the safe side of rounding.
        # Smoothing gives a lone n-gram that is missed half a match, so it weighs a half.
        totals = ngram_totals(texts.lengths)
        shares = 1 / np.maximum(totals, 2)
        salts = np.repeat(partitions.astype(np.uint64) << np.uint64(32), texts.lengths)
        by_order = list(_shared_ngrams(TokenRows(texts.hashes ^ salts, texts.lengths)))

        # What no other text holds is missed for certain, and rules most texts out at once.
        held = np.column_stack(
            [np.bincount(each.indices, minlength=len(texts)) for each in by_order]
        )
        missed = ((totals - held) * shares).sum(axis=1)
        hopeful = np.flatnonzero(missed < allowance)
        for order, each in enumerate(by_order):
            each.data = shares[each.indices, order]
        holders = sparse.vstack(by_order, "csr")
        rarest_first = np.argsort(np.diff(holders.indptr), kind="stable")

        probes = holders[:, hopeful][rarest_first].tocsc()
        running = np.cumsum(probes.data) - probes.data
        sizes = np.diff(probes.indptr)
        before = running - np.repeat(np.append(running, 0)[probes.indptr[:-1]], sizes)
        probes.data[before + np.repeat(missed[hopeful], sizes) > _PROBE_DEPTH * allowance] = 0
        probes.eliminate_zeros()

        used = np.flatnonzero(np.bincount(probes.indices))
        self._probers = hopeful
        self._required = probes.sum(axis=0) + missed[hopeful] - allowance
        self._probes = probes[used].tocsr()
        self._grams = (holders[rarest_first[used]] > 0).T.tocsr().astype(float)

    def possible_heads(self) -> Array:
        return np.flatnonzero(np.diff(self._grams.indptr))

    def candidates(self, heads: Array) -> tuple[Array, Array]:
        """Every (head, text) in which the text may be a near-copy of the head."""
        hits = (self._grams[heads] @ self._probes).tocoo()
        enough = hits.data > self._required[hits.col]
        return heads[hits.row[enough]], self._probers[hits.col[enough]]


def _shared_ngrams(texts: TokenRows) -> Iterator[sparse.csr_array]:
    """For each order, which texts (the columns) hold each n-gram that more than one holds.

    A text's second "of the" is another n-gram than its first, so that counting what two texts
    share clips it as BLEU does. A clash of hashes can only add a candidate.
    """
    text_mask = np.uint64((1 << len(texts).bit_length()) - 1)
    for grams, labels in texts.ngrams(np.arange(len(texts), dtype=np.uint64)):
        grams &= ~text_mask
        grams |= labels
        grams.sort()
        is_repeat = np.append(False, grams[1:] == grams[:-1])[: len(grams)]
        repeats = grams[is_repeat]
        numbers = concatenated_ranges(1, np.diff(run_starts(repeats), append=len(repeats)))
        repeats = np.sort(repeats + (numbers.astype(np.uint64) * _SPREADER & ~text_mask))
        parts = [_holders(keys, text_mask, len(texts)) for keys in (grams[~is_repeat], repeats)]
        yield sparse.vstack(parts, "csr")


def _holders(keys: Array, text_mask: np.uint64, count: int) -> sparse.csr_array:
    keys = keys[has_equal_neighbour(keys | text_mask)]
    rows = np.append(run_starts(keys | text_mask), len(keys)).astype(np.int32)
    entries = np.ones(len(keys), np.float32), (keys & text_mask).astype(np.int32)
    return sparse.csr_array((*entries, rows), shape=(len(rows) - 1, count))
