"""The fleet that a command talks to."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scaudit_fleet.client import Fleet
    from scaudit_fleet.config import Settings


def standing_fleet(redis: str | None, **settings: Any) -> "Fleet":
    from scaudit_fleet.client import Fleet

    return Fleet(redis, **settings)


def open_fleet(settings: "Settings", needs_model: bool = True) -> "Fleet":
    from scaudit_fleet.client import Fleet
    from scaudit_fleet.model_files import download_model

    if settings.redis:
        return Fleet(**settings.model_dump())
    if needs_model:
        # Here, where its progress can be seen.
        download_model(settings.worker_model, settings.revision)
    return Fleet.local(**settings.model_dump())
