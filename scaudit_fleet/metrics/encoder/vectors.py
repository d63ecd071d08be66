"""Token vectors of many texts, and their compact stored form."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from scaudit_fleet.arrays import Array, budget_slices, concatenated_ranges, offsets_of
from scaudit_fleet.metrics.encoder.device import Device

# So that a long text is never copied whole.
_ROWS_AT_ONCE = 4096


def unit_rows(rows: Tensor) -> Tensor:
    return functional.normalize(rows.float(), dim=1)


def byte_rows(rows: Tensor) -> Tensor:
    return (rows * (127 / rows.abs().amax(1, True))).round_().to(torch.int8)


@dataclass(frozen=True)
class TokenVectors:
    """On a device, text after text."""

    vectors: Tensor
    """From `unit_rows` or from `byte_rows`. Only a row's direction counts."""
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

    def expanded(self) -> "TokenVectors":
        """As unit vectors, which take four times the memory of bytes."""
        is_unit = self.vectors.is_floating_point()
        return self if is_unit else replace(self, vectors=unit_rows(self.vectors))

    def in_stretches(self, tokens: int) -> tuple["TokenVectors", Array]:
        """The same vectors as texts of at most so many tokens, and how many each text makes."""
        counts = -(-self.lengths // tokens)
        left = np.repeat(self.lengths, counts) - tokens * concatenated_ranges(0, counts)
        return replace(self, lengths=np.minimum(left, tokens)), counts

    def pooled(self) -> Array:
        """One unit vector a text: the direction of its tokens' mean."""
        (stretches, counts), place = self.in_stretches(_ROWS_AT_ONCE), self.vectors.device
        owners = np.repeat(np.arange(len(counts)), counts)
        sums = np.zeros((len(counts), self.vectors.shape[1]), np.float32)
        for part in budget_slices(stretches.lengths, _ROWS_AT_ONCE):
            start, stop = stretches.offsets[[part.start, part.stop]]
            some = functional.embedding_bag(
                torch.arange(stop - start, device=place),
                unit_rows(self.vectors[start:stop]),
                torch.from_numpy(stretches.offsets[part] - start).to(place),
                mode="sum",
                per_sample_weights=torch.from_numpy(self.weights[start:stop]).to(place),
            )
            sums[owners[part]] += some.cpu().numpy()  # A full stretch is a part by itself.
        return unit_rows(torch.from_numpy(sums)).numpy()

    def packed(self) -> list[bytes]:
        """Each text of `byte_rows`. A token's row ends in 1, or in 0 if it is special."""
        codes, is_content = self.vectors.cpu().numpy(), self.weights > 0
        texts = [io.BytesIO() for _ in self.lengths]
        for text, (start, stop) in zip(texts, pairwise(self.offsets), strict=True):
            for first in range(start, stop, _ROWS_AT_ONCE):
                rows = slice(first, min(first + _ROWS_AT_ONCE, stop))
                text.write(np.column_stack([codes[rows], is_content[rows]]).data)
        return [text.getvalue() for text in texts]

    @classmethod
    def unpacked(cls, texts: Sequence[bytes], width: int, device: Device) -> "TokenVectors":
        rows = [np.frombuffer(text, np.int8).reshape(-1, width + 1) for text in (b"", *texts)]
        codes = device.tensor(np.concatenate([each[:, :width] for each in rows]))
        weights = np.concatenate([each[:, width] for each in rows], dtype=np.float32)
        return cls(codes, weights, np.array([len(each) for each in rows[1:]], np.int64))
