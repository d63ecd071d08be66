"""Submits jobs to a fleet and waits for their results."""

from scaudit_fleet.client.collection import Collection
from scaudit_fleet.client.fleet import Fleet
from scaudit_fleet.client.job import Job, ScoreJob

__all__ = ["Collection", "Fleet", "Job", "ScoreJob"]
