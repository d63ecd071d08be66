"""Token vectors that stay with the process that made them, for as long as their job runs."""

import os
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field

from scaudit_fleet.text import digest

# Roughly what Python spends on an entry's key and its slot.
_ENTRY_OVERHEAD = 200


def this_holder() -> int:
    """Names this process among the fleet's."""
    return int.from_bytes(digest(f"{socket.gethostname()} {os.getpid()}")[:6]) + 1


@dataclass
class JobVectors:
    """A cache that takes no more once it is full. Evicting would drop what is needed next."""

    room: int = 0
    used: int = 0
    entries: dict[bytes, bytes] = field(default_factory=dict)

    def get(self, texts: Sequence[str]) -> list[bytes | None]:
        return [self.entries.get(digest(text)) for text in texts]

    def put(self, texts: Sequence[str], entries: Sequence[bytes]) -> None:
        for text, entry in zip(texts, entries, strict=True):
            if self.used + (size := len(entry) + _ENTRY_OVERHEAD) <= self.room:
                self.entries[digest(text)], self.used = entry, self.used + size


@dataclass
class HeldVectors:
    by_job: dict[str, JobVectors] = field(default_factory=dict)

    def of(self, tag: str, budget: int) -> JobVectors:
        """All jobs share the budget."""
        own = self.by_job.setdefault(tag, JobVectors())
        own.room = budget - sum(each.used for each in [*self.by_job.values()] if each is not own)
        return own
