"""One pass over code points that finds the tokens of any tokeniser, and hashes them."""

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.metrics.compiling import compiled

# Kinds of character. Neighbours of the first two kinds, or two of KATAKANA, are one token.
LETTER, DIGIT, SPACE, MARK, HYPHEN, STOP, KATAKANA = range(7)

_SEED, _MIXER = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15)


@compiled("uint32[]", "int64[]", "uint8[]", "int64")
def scan(codes: Array, offsets: Array, kinds: Array, edge: int) -> tuple[Array, Array]:
    """The hash of every token, and how many each text has. Beyond a text lies the kind `edge`."""
    hashes, lengths = np.empty(len(codes) + 1, np.uint64), np.empty(len(offsets) - 1, np.int64)
    count = 0
    for text in range(len(lengths)):
        first, end = count, offsets[text + 1]
        token, before, previous, stop_is_loose = _SEED, edge, SPACE, False
        for at in range(offsets[text], end):
            code = codes[np.uint64(at)]
            kind = acting = int(kinds[code])
            if kind > SPACE:
                if kind == STOP:
                    # mteval's patterns each consume a neighbour, so in a run like "1..2" only
                    # every second stop is split off. A loose one sticks to a digit after it.
                    stop_is_loose = not stop_is_loose if before == STOP else before == DIGIT
                    after = kinds[codes[at + 1]] if at + 1 < end else edge
                    acting = LETTER if stop_is_loose and after == DIGIT else MARK
                elif kind == HYPHEN:
                    acting = MARK if before == DIGIT and at > offsets[text] else LETTER
            # Without branches, since the end of a word cannot be predicted.
            joined = ((acting | previous) <= DIGIT) | ((acting == KATAKANA) & (previous == acting))
            hashes[np.uint64(count)] = token
            count += (previous != SPACE) & (not joined)
            token = ((token if joined else _SEED) ^ np.uint64(code)) * _MIXER
            token ^= token >> np.uint64(32)
            before, previous = kind, acting
        hashes[count] = token
        count += previous != SPACE
        lengths[text] = count - first
    return hashes[:count].copy(), lengths
