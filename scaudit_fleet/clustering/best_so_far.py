"""Keeps each query's highest cosines as blocks of them arrive."""

from scaudit_fleet.arrays import Array
from scaudit_fleet.metrics.compiling import compiled


@compiled("float32[,]!", "int64[,]!", "int64[]", "float32[,]", "int64[]")
def keep_best(best: Array, found: Array, rows: Array, cosines: Array, labels: Array) -> None:
    """The rows of `best` and `found` stay sorted. Of equal cosines, the first to arrive leads."""
    last = best.shape[1] - 1
    for at, row in enumerate(rows):
        kept, names = best[row], found[row]
        for column in range(len(labels)):
            cosine = cosines[at, column]
            if cosine > kept[last]:
                place = last
                while place > 0 and kept[place - 1] < cosine:
                    kept[place] = kept[place - 1]
                    names[place] = names[place - 1]
                    place -= 1
                kept[place] = cosine
                names[place] = labels[column]
