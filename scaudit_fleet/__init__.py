"""Turns many language-model responses into a short list of distinct findings."""

from importlib import import_module
from typing import TYPE_CHECKING

from scaudit_fleet.version import __version__ as __version__

if TYPE_CHECKING:
    from scaudit_fleet.baselines import compare as compare
    from scaudit_fleet.baselines import read_baselines as read_baselines
    from scaudit_fleet.client import Collection as Collection
    from scaudit_fleet.client import Fleet as Fleet
    from scaudit_fleet.client import Job as Job
    from scaudit_fleet.client.asynchronous import AsyncFleet as AsyncFleet
    from scaudit_fleet.client.asynchronous import bertscore_async as bertscore_async
    from scaudit_fleet.client.asynchronous import cluster_responses as cluster_responses
    from scaudit_fleet.errors import FleetError as FleetError
    from scaudit_fleet.errors import InputError as InputError
    from scaudit_fleet.errors import JobTimeoutError as JobTimeoutError
    from scaudit_fleet.judge import Judge as Judge
    from scaudit_fleet.records import Record as Record
    from scaudit_fleet.results import Result as Result
    from scaudit_fleet.screening import batch_evaluate as batch_evaluate

# Imported on first use, so that the metrics and the small helper processes start quickly.
_HOMES = {
    "baselines": ("compare", "read_baselines"),
    "client": ("Collection", "Fleet", "Job"),
    "client.asynchronous": ("AsyncFleet", "bertscore_async", "cluster_responses"),
    "errors": ("FleetError", "InputError", "JobTimeoutError"),
    "judge": ("Judge",),
    "records": ("Record",),
    "results": ("Result",),
    "screening": ("batch_evaluate",),
}


__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
