"""Submits jobs to a fleet and waits for their results."""

from scaudit_fleet.client.fleet import Fleet
from scaudit_fleet.client.job import Job

__all__ = ["Fleet", "Job"]
