"""The key under which a guessable secret gets its finding's id.

Baselines are committed to repositories, and a plain hash in one would let anyone test guesses.
"""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from scaudit_fleet.config import Settings


def finding_key(settings: Settings) -> str:
    """The setting, or else one that is made once for this user on this machine."""
    if settings.finding_key:
        return settings.finding_key
    # Not in the folder of `up`, which must hold nothing else.
    path, fresh = user_data_path("scaudit-fleet-key") / "finding-key", secrets.token_hex(32)
    # Where it cannot be kept, such findings are new in every run, which is the safe side.
    with suppress(OSError):
        if not path.exists():
            _create(path, fresh)
        return path.read_text().strip() or fresh
    return fresh


def _create(path: Path, key: str) -> None:
    """Whole and private from the start. Of two processes that race, the first wins."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
        print(key, file=draft, flush=True)
        os.link(draft.name, path)
