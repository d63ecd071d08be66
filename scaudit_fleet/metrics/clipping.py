"""Counts the n-grams of each candidate that its references hold, clipped as BLEU does."""

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.metrics.compiling import compiled

_MIXER = np.uint64(0xD6E8FEB86659FD93)
# A table this sparse seldom probes twice, which is worth more than its size.
_SLOTS_PER_NGRAM = 4
_HELD, _BEST, _USED, _USER = range(4)


@compiled("uint64[]", "int64[]", "int64[]", "int64[]", "int64")
def clipped_matches(hashes: Array, offsets: Array, rows: Array, sizes: Array, orders: int) -> Array:
    """Matches per order for each segment: a candidate followed by its references.

    `rows` lists the segments' texts end to end, and `sizes` says how many each has.
    """
    matches = np.zeros((len(sizes), orders), np.int64)
    first = 0
    for segment in range(len(sizes)):
        members = rows[first : first + sizes[segment]]
        first += len(members)
        bits = 2
        while 1 << bits < _SLOTS_PER_NGRAM * (offsets[members[0] + 1] - offsets[members[0]]):
            bits += 1
        shift, last = np.uint64(64 - bits), np.uint64((1 << bits) - 1)
        keys, counts = np.empty(1 << bits, np.uint64), np.empty((1 << bits, 4), np.int32)
        for order in range(orders):
            counts[:] = 0
            found = 0
            for member in range(len(members)):
                tokens = hashes[offsets[members[member]] : offsets[members[member] + 1]]
                for start in range(len(tokens) - order):
                    gram = np.uint64(0)
                    for step in range(order + 1):
                        gram = (gram ^ tokens[np.uint64(start + step)]) * _MIXER
                        gram ^= gram >> np.uint64(29)
                    slot = gram >> shift
                    while (counts[slot, _HELD] != 0) & (keys[slot] != gram):
                        slot = (slot + np.uint64(1)) & last
                    if member == 0:
                        keys[slot] = gram
                        counts[slot, _HELD] += 1
                        continue
                    # A match is a use beyond any earlier reference's, up to the candidate's own.
                    used = counts[slot, _USED] * (counts[slot, _USER] == member) + 1
                    gained = (used > counts[slot, _BEST]) & (used <= counts[slot, _HELD])
                    counts[slot, _USED], counts[slot, _USER] = used, member
                    counts[slot, _BEST] += gained
                    found += gained
            matches[segment, order] = found
            if not found:
                break
    return matches
