"""Reads the user's files as records."""

from scaudit_fleet.inputs.json_lines import read_records

__all__ = ["read_records"]
