"""Finds the F1 threshold that best fits labelled groups or pairs."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from math import comb
from statistics import fmean

import numpy as np

from scaudit_fleet.config import Settings
from scaudit_fleet.errors import InputError
from scaudit_fleet.inputs.labels import LabelledGroups, LabelledPairs
from scaudit_fleet.metrics import bertscore
from scaudit_fleet.pipeline.in_process import InProcess
from scaudit_fleet.records import Record

MAX_CHARACTERS = 10_000_000
"""All vectors are held at once."""

# Thresholds are counted in thousandths.
_THRESHOLDS = range(200, 1000, 5)
_SHOWN = (-50, -30, -20, -10, -5, 0, 5, 10, 20, 30, 50)
_COARSE_STEP = 5
_ABOUT_EQUAL, _FAR_PAST_THE_BEST = 0.003, 0.2

_Counter = Callable[[float], tuple[int, int, int]]
"""For a threshold: the pairs rightly joined, all those joined, and those that should be."""


@dataclass(frozen=True)
class Fit:
    threshold: float
    precision: float
    recall: float

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / max(self.precision + self.recall, 1e-9)


def calibrate(
    files: Sequence[LabelledPairs | LabelledGroups], settings: Settings
) -> tuple[Fit, list[Fit]]:
    """The best fit, and some around it. Low thresholds are slow, so the search goes downwards."""
    counters = [
        _of_pairs(each, settings) if isinstance(each, LabelledPairs) else _of_groups(each, settings)
        for each in files
    ]
    fits: dict[int, Fit] = {}

    def measure(threshold: int) -> float:
        counts = [count(threshold / 1000) for count in counters]
        precision = fmean(right / joined if joined else 1 for right, joined, _ in counts)
        recall = fmean(right / wanted for right, _, wanted in counts)
        return fits.setdefault(threshold, Fit(threshold / 1000, precision, recall)).f1

    for threshold in _THRESHOLDS[::-_COARSE_STEP]:
        if measure(threshold) < max(each.f1 for each in fits.values()) - _FAR_PAST_THE_BEST:
            break
    while True:
        best = _best(fits)
        wanted = {best + step for step in (*_SHOWN, *range(-20, 25, 5))}.intersection(_THRESHOLDS)
        if wanted <= fits.keys():
            return fits[best], [fits[best + step] for step in _SHOWN if best + step in wanted]
        for threshold in wanted - fits.keys():
            measure(threshold)


def _best(fits: dict[int, Fit]) -> int:
    """Of thresholds that fit about equally the highest, since a wrong merge costs the most.

    Where some fit perfectly, the middle one, which leaves room on both sides.
    """
    if perfect := [threshold for threshold, each in fits.items() if each.f1 == 1]:
        return min(sorted(perfect), key=lambda each: abs(2 * each - min(perfect) - max(perfect)))
    highest = max(each.f1 for each in fits.values())
    return max(threshold for threshold, each in fits.items() if each.f1 >= highest - _ABOUT_EQUAL)


def _of_pairs(labels: LabelledPairs, settings: Settings) -> _Counter:
    same = np.array(labels.same, dtype=bool)
    if same.all() or not same.any():
        raise InputError("Calibration needs pairs that are the same, and pairs that are not.")
    options = settings.encoder_options
    f1 = bertscore(labels.firsts, labels.seconds, model=settings.worker_model, **options).f1
    return lambda least: ((f1[same] >= least).sum(), (f1 >= least).sum(), same.sum())


def _of_groups(labels: LabelledGroups, settings: Settings) -> _Counter:
    """Runs a whole job at each threshold, so that it is the fleet's own result that is tuned."""
    if not 1 < len(set(labels.groups)) < len(labels.groups):
        raise InputError("Calibration needs at least two groups, and a group with two texts.")
    if sum(map(len, labels.texts)) > MAX_CHARACTERS:
        raise InputError(f"Calibration takes {MAX_CHARACTERS:,} characters a file. Use a sample.")
    jobs = InProcess(settings)
    records = [Record(id=str(number), text=text) for number, text in enumerate(labels.texts)]

    def count(threshold: float) -> tuple[int, int, int]:
        result = jobs.cluster(records, threshold=threshold, min_length=0)
        clusters = [each.cluster or each.id for each in result.responses]
        right = _pairs_within(zip(clusters, labels.groups, strict=True))
        return right, _pairs_within(clusters), _pairs_within(labels.groups)

    return count


def _pairs_within(labels: Iterable[Hashable]) -> int:
    return sum(comb(count, 2) for count in Counter(labels).values())
