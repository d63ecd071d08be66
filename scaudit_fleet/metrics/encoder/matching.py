"""BERTScore's greedy matching, for many pairs at a time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from scaudit_fleet.arrays import Array, budget_slices, run_starts
from scaudit_fleet.metrics.encoder.device import Device
from scaudit_fleet.metrics.encoder.greedy import match_greedily
from scaudit_fleet.metrics.encoder.vectors import TokenVectors, unit_rows

# Three roundings to half precision, of the two vectors and of their product, move a cosine by less.
_HALF_PRECISION_ERROR = 0.012
_ALIGNMENT_CELLS = 1 << 22
_RUN_TOKENS, _RUN_STEP, _CONTEXT_TOKENS = 12, 3, 126
# So much of the mean of its surroundings is taken off a run of tokens.
_CONTEXT_SHARE = 0.6


def match_pairs(texts: TokenVectors, pairs: Array, device: Device) -> Array:
    """Precision, recall and F1 for each (candidate, reference). A pair with an empty text is 0."""
    return compare_pairs(texts, pairs, device)[:, :3]


def compare_pairs(texts: TokenVectors, pairs: Array, device: Device) -> Array:
    """The same, and then the cosine of the worst-matched token of either text."""
    scores = np.zeros((len(pairs), 4))
    if len(filled := np.flatnonzero(texts.lengths[pairs].all(axis=1))):
        match = _match_in_batches if device.pads else _match_in_place
        scores[filled[:, None], [0, 1, 3]] = match(texts, pairs[filled], device)
    precision, recall = np.minimum(scores[:, :2], 1, out=scores[:, :2]).T
    # Sentence-trained models give negative means, where the harmonic mean has no meaning.
    positive = (precision > 0) & (recall > 0)
    np.divide(2 * precision * recall, precision + recall, out=scores[:, 2], where=positive)
    return scores


def find_matches(texts: TokenVectors, pairs: Array, device: Device, threshold: float) -> Array:
    """F1 and the worst token of each pair: exact where F1 may reach the threshold, else rough."""
    if not device.pads:
        return compare_pairs(texts, pairs, device)[:, 2:]
    texts = texts.expanded()
    rounded = replace(texts, vectors=texts.vectors.to(device.fastest_dtype))
    scores = compare_pairs(rounded, pairs, device)[:, 2:]
    close = scores[:, 0] >= threshold - _HALF_PRECISION_ERROR
    scores[close] = compare_pairs(texts, pairs[close], device)[:, 2:]
    return scores


def best_matches(
    texts: TokenVectors, candidate: int, references: TokenVectors
) -> tuple[Array, Array]:
    """Each reference's recall, and how far through the candidate each of its tokens matches best.

    The references must be `expanded`. One product serves them all, however many and short.
    """
    start, stop = texts.offsets[candidate : candidate + 2]
    tokens = start + np.flatnonzero(texts.weights[start:stop])
    if not len(tokens) or not len(references.weights):
        return np.zeros(len(references.lengths)), np.zeros(len(references.weights))
    cosines, places = np.full(len(references.weights), -1.0), np.zeros(len(references.weights))
    step = max(1, _ALIGNMENT_CELLS // max(references.vectors.shape))
    for first in range(0, len(tokens), step):
        strip = unit_rows(texts.vectors[torch.from_numpy(tokens[first : first + step])])
        best, at = (each.cpu().numpy() for each in (references.vectors @ strip.T).max(dim=1))
        cosines, places = np.maximum(cosines, best), np.where(best > cosines, first + at, places)
    owners = np.repeat(np.arange(len(references.lengths)), references.lengths)
    sums, counts = (
        np.bincount(owners, each * references.weights, len(references.lengths))
        for each in (cosines, 1)
    )
    return sums / np.maximum(counts, 1), (places + 0.5) / len(tokens)


def places_near(texts: TokenVectors, candidate: int, pooled: Array, least: Array | float) -> Array:
    """How far through a text each run of words stands that has the meaning of any pooled vector."""
    start, stop = texts.offsets[candidate : candidate + 2]
    tokens = start + np.flatnonzero(texts.weights[start:stop])
    places = [np.empty(0)]
    # Each part is about one window of the encoder.
    for part in np.array_split(tokens, -(-len(tokens) // _CONTEXT_TOKENS) or 1):
        if not (length := min(_RUN_TOKENS, len(part))) or not len(pooled):
            break
        rows = unit_rows(texts.vectors[torch.from_numpy(part)]).cpu()
        first = np.arange(0, len(part) - length + _RUN_STEP, _RUN_STEP).clip(max=len(part) - length)
        inside = (np.arange(len(part)) - first[:, None]).astype(np.uint32) < length
        # In torch, since the threads of NumPy's products would spin against the encoder's.
        shares = torch.from_numpy(inside / length - _CONTEXT_SHARE / len(part)).float()
        cosines = (unit_rows(shares @ rows) @ torch.from_numpy(pooled).T).numpy()
        is_near = (cosines >= least).any(axis=1)
        places.append(np.searchsorted(tokens, part[0]) + first[is_near] + length / 2)
    return np.concatenate(places) / max(len(tokens), 1)


def _match_in_place(texts: TokenVectors, pairs: Array, device: Device) -> Array:
    order, scores = np.argsort(pairs[:, 1], kind="stable"), np.empty((len(pairs), 3))
    costs = texts.lengths[pairs[order]].prod(axis=1)
    parts = budget_slices(costs, min(device.batch_cells, costs.sum() / device.lanes))
    match = partial(match_greedily, texts.vectors.numpy(), texts.weights, texts.offsets)
    scores[order] = np.concatenate(device.run(match, (pairs[order[part]] for part in parts)))
    return scores


def _match_in_batches(texts: TokenVectors, pairs: Array, device: Device) -> Array:
    texts = texts.expanded()
    padded = _padded(texts.lengths)[pairs]
    # With the longer text first there are half as many shapes, and so fuller batches.
    flipped = padded[:, 0] < padded[:, 1]
    pairs = np.where(flipped[:, None], pairs[:, ::-1], pairs)
    shapes = np.sort(padded, axis=1)[:, ::-1]
    batches = list(_batches(shapes, texts.vectors.shape[1], device.batch_cells))
    match = partial(_match, texts, device.tensor(texts.weights), pairs, shapes, device)
    scores = np.empty((len(pairs), 3))
    scores[np.concatenate(batches)] = torch.cat(device.run(match, batches)).cpu().numpy()
    scores[flipped, :2] = scores[flipped, 1::-1]
    return scores


def _padded(lengths: Array) -> Array:
    """Round up to one of four lengths an octave."""
    step = 1 << np.maximum(np.frexp(lengths)[1] - 3, 3)
    padded: Array = -(-lengths // step) * step
    return padded


def _batches(shapes: Array, width: int, cells: int) -> Iterator[Array]:
    keys = shapes[:, 0] << 32 | shapes[:, 1]
    order = np.argsort(keys, kind="stable")
    for alike in np.split(order, run_starts(keys[order]))[1:]:
        longer, shorter = shapes[alike[0]]
        size = max(1, cells // (longer * shorter + (longer + shorter) * width))
        yield from np.split(alike, range(size, len(alike), size))


def _match(
    texts: TokenVectors, weights: Tensor, pairs: Array, shapes: Array, device: Device, batch: Array
) -> Tensor:
    def side(column: int) -> tuple[Tensor, Tensor]:
        chosen = pairs[batch, column, None]
        positions = np.arange(shapes[batch[0], column])
        # Padding repeats the last token, which changes no maximum, so nothing needs masking.
        last = texts.lengths[chosen] - 1
        rows = device.tensor(texts.offsets[chosen] + np.minimum(positions, last))
        vectors = texts.vectors.index_select(0, rows.flatten()).view(*rows.shape, -1)
        return vectors, weights[rows] * device.tensor(positions <= last)

    (longer, longer_weights), (shorter, shorter_weights) = side(0), side(1)
    best_of_longer = []
    best_of_shorter = torch.full_like(shorter_weights, -1)
    # In strips, so that two very long texts never need their whole similarity matrix.
    for strip in torch.split(longer, max(64, device.batch_cells // shorter_weights.numel()), dim=1):
        similarity = torch.bmm(strip, shorter.transpose(1, 2))
        best_of_longer.append(similarity.amax(2))
        best_of_shorter = torch.maximum(best_of_shorter, similarity.amax(1))
    sides = ((torch.cat(best_of_longer, 1), longer_weights), (best_of_shorter, shorter_weights))
    means = [(best * weight).sum(1) / weight.sum(1) for best, weight in sides]
    worst = [best.float().masked_fill(weight == 0, 1).amin(1) for best, weight in sides]
    return torch.stack([*means, torch.minimum(*worst)], dim=1)
