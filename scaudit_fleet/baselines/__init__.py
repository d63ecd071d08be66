"""Compares a result's findings with those that are known, and with what people decided."""

from scaudit_fleet.baselines.comparison import compare
from scaudit_fleet.baselines.entries import Baseline, entries_of, read_baselines

__all__ = ["Baseline", "compare", "entries_of", "read_baselines"]
