"""The last chord's callback: place every record, and store the result."""

from scaudit_fleet.tasks.merge.outcome import merge

__all__ = ["merge"]
