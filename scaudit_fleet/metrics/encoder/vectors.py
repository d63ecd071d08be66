"""Token vectors of many texts, and their compact stored form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from scaudit_fleet.arrays import Array, concatenated_ranges, offsets_of
from scaudit_fleet.metrics.encoder.device import Device


@dataclass(frozen=True)
class TokenVectors:
    """Unit vectors on a device, text after text."""

    vectors: Tensor
    weights: Array
    """Each token's share in its text's mean. Special tokens weigh 0, but can be matched."""
    lengths: Array

    @cached_property
    def offsets(self) -> Array:
        return offsets_of(self.lengths)

    def take(self, texts: Array) -> "TokenVectors":
        rows = concatenated_ranges(self.offsets[texts], self.lengths[texts])
        vectors = self.vectors[torch.from_numpy(rows).to(self.vectors.device)]
        return TokenVectors(vectors, self.weights[rows], self.lengths[texts])

    def followed_by(self, *others: "TokenVectors") -> "TokenVectors":
        parts = [each for each in (self, *others) if len(each.lengths)] or [self]
        if len(parts) == 1:
            return parts[0]
        return TokenVectors(
            torch.cat([each.vectors for each in parts]),
            np.concatenate([each.weights for each in parts]),
            np.concatenate([each.lengths for each in parts]),
        )

    def pooled(self) -> Array:
        """One unit vector a text: the direction of its tokens' mean."""
        place = self.vectors.device
        sums = functional.embedding_bag(
            torch.arange(len(self.vectors), device=place),
            self.vectors,
            torch.from_numpy(self.offsets[:-1]).to(place),
            mode="sum",
            per_sample_weights=torch.from_numpy(self.weights).to(place),
        )
        return functional.normalize(sums, dim=1).cpu().numpy()

    def _codes(self) -> Tensor:
        peaks = torch.maximum(self.vectors.amax(1, True), -self.vectors.amin(1, True))
        codes: Tensor = (self.vectors * (127 / peaks)).round_()
        return codes

    def rounded(self) -> "TokenVectors":
        """What `packed` and then `unpacked` would give, without leaving the device."""
        return replace(self, vectors=_to_unit_length(self._codes()))

    def packed(self) -> list[bytes]:
        """Each text at a byte a number. A token's row ends in 1, or in 0 if it is special."""
        codes = self._codes().to(torch.int8)
        is_content = torch.from_numpy(self.weights > 0).to(codes.device, torch.int8)
        rows = torch.cat([codes, is_content[:, None]], dim=1).cpu().numpy()
        return [rows[start:stop].tobytes() for start, stop in pairwise(self.offsets)]

    @classmethod
    def unpacked(cls, texts: Sequence[bytes], width: int, device: Device) -> "TokenVectors":
        rows = np.frombuffer(bytearray().join(texts), np.int8).reshape(-1, width + 1)
        vectors = _to_unit_length(device.tensor(rows)[:, :width].float())
        lengths = np.array([len(text) // (width + 1) for text in texts], np.int64)
        return cls(vectors, rows[:, width].astype(np.float32), lengths)


def _to_unit_length(rows: Tensor) -> Tensor:
    return rows.div_(torch.linalg.vector_norm(rows, dim=1, keepdim=True))
