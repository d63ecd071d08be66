"""A model's word embeddings. For a multilingual model they are most of its size."""

import json
import os
import weakref
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

from scaudit_fleet.metrics.encoder.device import Device

_HEADER_SIZE_BYTES = 8


def word_table(path: Path, name: str, table: Tensor, device: Device) -> Callable[[Tensor], Tensor]:
    """Gives the float32 rows of token ids. `table` is the tensor `name` of a safetensors file."""
    if device.place.type == "cpu":
        return _RowsOnDisk(path, name, table.dtype, table.shape[1])
    return table.to(device.place, torch.float32).__getitem__


class _RowsOnDisk:
    """Reads just the rows that are asked for. Mapped, nearly all would come to be resident."""

    def __init__(self, path: Path, name: str, dtype: torch.dtype, width: int) -> None:
        self._file = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)
        header_size = int.from_bytes(os.read(self._file, _HEADER_SIZE_BYTES), "little")
        start, _ = json.loads(os.read(self._file, header_size))[name]["data_offsets"]
        self._start = _HEADER_SIZE_BYTES + header_size + start
        self._dtype, self._row_bytes = dtype, width * dtype.itemsize

    def __call__(self, ids: Tensor) -> Tensor:
        distinct, places = torch.unique(ids, return_inverse=True)
        offsets = (self._start + distinct * self._row_bytes).tolist()
        rows = bytearray().join(os.pread(self._file, self._row_bytes, at) for at in offsets)
        return torch.frombuffer(rows, dtype=self._dtype).view(len(distinct), -1).float()[places]
