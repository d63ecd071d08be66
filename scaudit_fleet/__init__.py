"""Turns many language-model responses into a short list of distinct findings."""

from importlib import import_module
from typing import TYPE_CHECKING

from scaudit_fleet.version import __version__

if TYPE_CHECKING:
    from scaudit_fleet.client import Fleet, Job
    from scaudit_fleet.config import Settings
    from scaudit_fleet.errors import FleetError, InputError
    from scaudit_fleet.records import Record
    from scaudit_fleet.results import Result

__all__ = [
    "Fleet",
    "FleetError",
    "InputError",
    "Job",
    "Record",
    "Result",
    "Settings",
    "__version__",
]

# Imported on first use, so that the metrics and the small helper processes start quickly.
_HOMES = {
    "Fleet": "client",
    "FleetError": "errors",
    "InputError": "errors",
    "Job": "client",
    "Record": "records",
    "Result": "results",
    "Settings": "config",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
