"""Which texts hold each n-gram that more than one holds."""

import numpy as np
from scipy import sparse

from scaudit_fleet.arrays import Array, budget_slices, row_mask
from scaudit_fleet.metrics.compiling import compiled
from scaudit_fleet.metrics.ngrams import TokenRows

# Hashing makes several passes, which are quick on a block that stays in the processor's cache.
_BLOCK_TOKENS = 1 << 15


def postings(texts: TokenRows, salts: Array, order: int) -> sparse.csr_array:
    """A row for each shared n-gram and a column for each text. Unlike salts share nothing.

    A text's second "of the" is another n-gram than its first, so that counting what two texts
    share clips it as BLEU does. A clash of hashes can only add a candidate.
    """
    text_mask = row_mask(len(texts))
    labels = (salts & ~text_mask) | np.arange(len(texts), dtype=np.uint64)
    keys, filled = np.empty(len(texts.hashes), np.uint64), 0
    for block in budget_slices(texts.lengths, _BLOCK_TOKENS):
        grams, label = texts.between(block).ngrams(order, labels[block])
        keys[filled : (filled := filled + len(grams))] = (grams & ~text_mask) ^ label
    keys[:filled].sort()
    holders, starts = _shared_runs(keys[:filled], text_mask)
    entries = np.ones(len(holders), dtype=bool), holders, starts
    return sparse.csr_array(entries, shape=(len(starts) - 1, len(texts)))


@compiled("uint64[]", "uint64")
def _shared_runs(keys: Array, text_mask: np.uint64) -> tuple[Array, Array]:
    holders, starts = np.empty(len(keys), np.int32), np.zeros(len(keys) // 2 + 1, np.int32)
    repeats = np.empty(len(keys), np.uint64)
    held = rows = stop = 0
    while stop < len(keys):
        start, stop = stop, stop + 1
        while stop < len(keys) and (keys[stop] ^ keys[start]) <= text_mask:
            stop += 1
        # Each round takes one occurrence from every text, and leaves the rest for the next.
        source, size = keys[start:stop], stop - start
        while size > 1:
            row_start, left = held, 0
            previous = ~source[0]
            for at in range(size):
                key = source[at]
                if key == previous:
                    repeats[left] = key
                    left += 1
                else:
                    holders[held] = key & text_mask
                    held += 1
                previous = key
            if held - row_start < 2:
                held = row_start
                break
            rows += 1
            starts[rows] = held
            source, size = repeats, left
    return holders[:held].copy(), starts[: rows + 1].copy()
