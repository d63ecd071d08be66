"""Which documents copy each other? In-process, with no Redis."""

from scaudit_fleet.screening.screen import Screening, batch_evaluate, screen

__all__ = ["Screening", "batch_evaluate", "screen"]
