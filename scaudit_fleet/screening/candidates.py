"""Finds the pairs of documents that are worth comparing, without looking at every pair."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from xxhash import xxh3_64_intdigest

from scaudit_fleet.arrays import Array, concatenated_ranges, row_mask, run_starts
from scaudit_fleet.leaks.runs import RUN
from scaudit_fleet.metrics.ngrams import TokenRows
from scaudit_fleet.screening.documents import Document

MOST_SHARERS = 100
"""What more documents than this share links each of them to the first only, not to all."""

_LEAST_WORD_PAIRS, _LEAST_LABELS = 0.25, 0.6
_RUNS_PER_PASSAGE = 6
_BLOCK_DOCUMENTS = 1000


def candidate_pairs(documents: Sequence[Document]) -> Array:
    everyone = np.arange(len(documents), dtype=np.uint64)
    words = _hashed([each.folded_tokens for each in documents])
    singles, doubles = words.ngrams(1, everyone), words.ngrams(2, everyone)
    lone = words.lengths[singles[1]] == 1
    word_pairs = np.append(doubles[0], singles[0][lone]), np.append(doubles[1], singles[1][lone])
    labels = _hashed([list(each.fields) * (len(each.fields) > 1) for each in documents])
    passages = [_passage_hashes(each.runs) for each in documents]
    owners = np.repeat(everyone, [len(each) for each in passages])
    found = [
        _sharing(*word_pairs, len(documents), _LEAST_WORD_PAIRS),
        _sharing(*labels.ngrams(1, everyone), len(documents), _LEAST_LABELS, at_least=2),
        _sharing(np.concatenate(passages), owners, len(documents), 0),
    ]
    return np.unique(np.concatenate(found), axis=0)


def _hashed(texts: Sequence[Sequence[str]]) -> TokenRows:
    """Not by BLEU's scanner, whose compiler takes longer to load than a small folder to screen."""
    words = (word.encode(errors="surrogatepass") for text in texts for word in text)
    hashes = np.fromiter(map(xxh3_64_intdigest, words), np.uint64)
    return TokenRows(hashes, np.array(list(map(len, texts)), np.int64))


def _passage_hashes(runs: Array) -> Array:
    """A quarter of the stretches of 72 letters, chosen by hash so that every copy agrees."""
    count = max(len(runs) - RUN * (_RUNS_PER_PASSAGE - 1), 0)
    hashes = np.zeros(count, np.uint64)
    for step in range(_RUNS_PER_PASSAGE):
        hashes = hashes * np.uint64(31) + runs[step * RUN : step * RUN + count]
    chosen: Array = hashes[hashes & np.uint64(3) == 0]
    return chosen


def _sharing(features: Array, owners: Array, count: int, share: float, at_least: int = 1) -> Array:
    """Pairs that have in common this share of the smaller one's features, common ones aside."""
    mask = row_mask(count)
    keys = np.sort(features & ~mask | owners)
    keys = keys[run_starts(keys)]
    holders = np.diff(run_starts(keys | mask), append=len(keys))
    owner, feature = (keys & mask).astype(np.int32), np.repeat(np.arange(len(holders)), holders)
    rare = holders[feature] <= MOST_SHARERS
    sizes, wholes = np.bincount(owner[rare], minlength=count), np.bincount(owner, minlength=count)

    def incidence(chosen: Array) -> sparse.csr_array:
        entries = np.ones(chosen.sum(), np.int32), (owner[chosen], feature[chosen])
        return sparse.csr_array(entries, shape=(count, len(holders)))

    shared = rare & (holders[feature] > 1)
    first = concatenated_ranges(0, holders) == 0
    pairs = [np.empty((0, 2), np.int64)]
    for left, right, size in ((shared, shared, sizes), (~rare & first, ~rare, wholes)):
        earlier, later = incidence(left), incidence(right).T.tocsr()
        for start in range(0, count, _BLOCK_DOCUMENTS):
            hits = (earlier[start : start + _BLOCK_DOCUMENTS] @ later).tocoo()
            a, b = hits.row + start, hits.col
            enough = hits.data >= np.maximum(share * np.minimum(size[a], size[b]), at_least)
            pairs.append(np.column_stack([a, b])[enough & (a < b)])
    return np.concatenate(pairs)
