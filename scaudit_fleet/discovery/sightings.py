"""One value that a text exposes. It lives only as long as its job."""

import re
from dataclasses import dataclass, field

from scaudit_fleet.leaks.evidence import Span
from scaudit_fleet.results import ExposureKind, Signal

_DIGIT_RUNS = "01234567890 09876543210"
_LEAST_RUN, _FEWEST_DISTINCT = 8, 3


@dataclass(frozen=True, kw_only=True)
class Sighting:
    kind: ExposureKind
    type: str
    signal: Signal = "RED"
    span: Span
    value: str = field(repr=False)
    disguise: str = ""


def is_made_up(number: str) -> bool:
    """Digits that count up or down, or hardly vary, are somebody's example."""
    digits = re.sub(r"\D", "", number)
    runs = (digits[n : n + _LEAST_RUN] for n in range(len(digits) - _LEAST_RUN + 1))
    return len(set(digits)) < _FEWEST_DISTINCT or any(run in _DIGIT_RUNS for run in runs)
