"""Sets how a `gpu` process allocates. It must run before torch is imported."""

import ctypes
import os
import platform

_SETTINGS = {
    # oneDNN and torch each keep 1,024 kernels, one for each shape, at up to a megabyte apiece.
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "96",
    "LRU_CACHE_CAPACITY": "96",
    # A unit's vectors then take hundreds of page faults, and not hundreds of thousands.
    "THP_MEM_ALLOC_ENABLE": "1",
}
# The numbers of two of mallopt's parameters, from glibc's malloc.h.
_M_TOP_PAD, _M_MMAP_THRESHOLD = -2, -3


def tune_for_encoding() -> None:
    for variable, value in _SETTINGS.items():
        os.environ.setdefault(variable, value)
    # Left to itself, glibc returns each layer's buffers to the system and faults them in again.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_TOP_PAD, 64 << 20)
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 16 << 20)
