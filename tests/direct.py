"""A job's real stages in this process, taking what `Fleet.submit` takes."""

from scaudit_fleet.config import load_settings
from scaudit_fleet.inputs.intake import Intake, checked_references
from scaudit_fleet.pipeline.in_process import InProcess


def run_in_process(responses, references=(), **settings):
    jobs = InProcess(load_settings(**settings))
    return jobs.cluster(Intake(responses), checked_references(references))
