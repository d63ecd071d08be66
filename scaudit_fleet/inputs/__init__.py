"""Reads the user's files as records."""

from scaudit_fleet.inputs.reader import Reader

__all__ = ["Reader"]
