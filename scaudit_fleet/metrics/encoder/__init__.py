"""The only package that imports torch. Import it late, and never before a fork."""

from scaudit_fleet.metrics.encoder.matching import (
    best_matches,
    compare_pairs,
    find_matches,
    match_pairs,
    places_near,
)
from scaudit_fleet.metrics.encoder.model import Encoder, load_encoder
from scaudit_fleet.metrics.encoder.vectors import TokenVectors

__all__ = [
    "Encoder",
    "TokenVectors",
    "best_matches",
    "compare_pairs",
    "find_matches",
    "load_encoder",
    "match_pairs",
    "places_near",
]
