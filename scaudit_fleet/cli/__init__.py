"""The `scaudit-fleet` command."""

from scaudit_fleet.cli.app import main

__all__ = ["main"]
