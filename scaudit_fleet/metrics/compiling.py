"""Compiles the loops that NumPy cannot express. numba is slow to import, so import these late."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, TypeVar

import numba

F = TypeVar("F", bound=Callable[..., Any])


def compiled(*parameters: str, reorder: bool = False) -> Callable[[F], F]:
    """Each parameter is a type: `int64`, an array `int64[]`, a matrix `int64[,]` or a view `[:,:]`.

    An array is only read, unless its type ends in `!`, and `|` joins alternatives. Fixed types mean
    one compilation, which is kept on disk and is safe for workers to race for. With `reorder`,
    arithmetic on floats may be regrouped, which lets a loop take many at a time.
    """
    types = list(product(*(map(_type_named, each.split(" | ")) for each in parameters)))

    def decorate(function: F) -> F:
        build: Callable[..., Callable[[F], F]] = partial(
            numba.njit, types, nogil=True, fastmath=reorder
        )
        try:
            return build(cache=True)(function)
        except Exception:  # No folder is writable, or a crash has damaged the file in it.
            return build()(function)

    return decorate


def _type_named(name: str) -> Any:
    element, is_array, shape = name.partition("[")
    kind = getattr(numba, element)
    if not is_array:
        return kind
    layout = "A" if ":" in shape else "C"
    return numba.types.Array(kind, 1 + shape.count(","), layout, readonly=not shape.endswith("!"))
