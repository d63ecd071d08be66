"""Compiles the loops that NumPy cannot express. numba is slow to import, so import these late."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numba

F = TypeVar("F", bound=Callable[..., Any])


def compiled(*parameters: str) -> Callable[[F], F]:
    """Each parameter is a type such as `int64`, or `int64[]` for a flat array that is only read.

    Fixed types mean one compilation, which is kept on disk and is safe for workers to race for.
    """
    types = tuple(
        numba.types.Array(getattr(numba, name[:-2]), 1, "C", readonly=True)
        if name.endswith("[]")
        else getattr(numba, name)
        for name in parameters
    )

    def decorate(function: F) -> F:
        build: Callable[..., Callable[[F], F]] = partial(numba.njit, types, nogil=True)
        try:
            return build(cache=True)(function)
        except Exception:  # No folder is writable, or a crash has damaged the file in it.
            return build()(function)

    return decorate
