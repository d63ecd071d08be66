"""Finds which texts could be near-copies of which, without comparing them.

BLEU is at most the mean of its precisions. So if each n-gram weighs its share of its order, a
text that misses more than `ORDERS * (1 - bleu)` of its weight in another cannot exceed `bleu`.
"""

import numpy as np
from scipy import sparse

from scaudit_fleet.arrays import Array
from scaudit_fleet.metrics.ngrams import ORDERS, TokenRows, ngram_totals

# A text is indexed by its rarest n-grams, up to this multiple of the weight that it may miss.
# Any multiple above 1 is exact. A larger one reads more of the index and leaves fewer candidates.
_PROBE_DEPTH = 1.75
_SPREADER = np.uint64(0xD6E8FEB86659FD93)


class NgramIndex:
    def __init__(self, texts: TokenRows, partitions: Array, bleu: float) -> None:
        from scaudit_fleet.clustering.postings import postings

        allowance = ORDERS * (1 - bleu) + 1e-4  # On the safe side of rounding.
        # Smoothing gives a lone n-gram that is missed half a match, so it weighs a half.
        totals = ngram_totals(texts.lengths)
        shares = 1 / np.maximum(totals, 2)
        salts = partitions.astype(np.uint64) * _SPREADER
        by_order = [postings(texts, salts, order) for order in range(1, ORDERS + 1)]

        # What no other text holds is missed for certain, and rules most texts out at once.
        held = np.column_stack(
            [np.bincount(each.indices, minlength=len(texts)) for each in by_order]
        )
        missed = ((totals - held) * shares).sum(axis=1)
        hopeful = np.flatnonzero(missed < allowance)
        # Only the n-grams of these matter from here on.
        weights = [each[:, hopeful] for each in by_order]
        for order, each in enumerate(weights):
            each.data = shares[hopeful, order][each.indices]
        probes = sparse.vstack(weights, "csr")
        needed = np.flatnonzero(np.diff(probes.indptr))
        holder_counts = np.concatenate([np.diff(each.indptr) for each in by_order])
        rarest_first = needed[np.argsort(holder_counts[needed], kind="stable")]

        probes = probes[rarest_first].tocsc()
        running = np.cumsum(probes.data) - probes.data
        sizes = np.diff(probes.indptr)
        before = running - np.repeat(np.append(running, 0)[probes.indptr[:-1]], sizes)
        probes.data[before + np.repeat(missed[hopeful], sizes) > _PROBE_DEPTH * allowance] = 0
        probes.eliminate_zeros()

        used = np.flatnonzero(np.bincount(probes.indices))
        self._probers = hopeful
        self._required = probes.sum(axis=0) + missed[hopeful] - allowance
        self._probes = probes[used].tocsr()
        self._grams = sparse.vstack(by_order, "csr")[rarest_first[used]].T.tocsr()

    def possible_heads(self) -> Array:
        return np.flatnonzero(np.diff(self._grams.indptr))

    def candidates(self, heads: Array) -> tuple[Array, Array]:
        """Every (head, text) in which the text may be a near-copy of the head."""
        hits = (self._grams[heads] @ self._probes).tocoo()
        enough = hits.data > self._required[hits.col]
        return heads[hits.row[enough]], self._probers[hits.col[enough]]
