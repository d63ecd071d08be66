"""What the pipeline needs of a store. `store` provides it on Redis, and `in_process` in memory."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, Protocol

from scaudit_fleet.pipeline.extending.contents import Batch, CollectionContents

Area = Literal["texts", "work", "result"]
"""Only the result outlasts its job."""


class Cache(Protocol):
    """Losing an entry costs time and changes no result."""

    def get(self, texts: Sequence[str]) -> list[bytes | None]: ...
    def put(self, texts: Sequence[str], entries: Sequence[bytes]) -> None: ...


class JobStore(Protocol):
    def write(self, area: Area, fields: Mapping[Any, bytes | str]) -> None: ...
    def read(self, area: Area, fields: Sequence[bytes | str]) -> Iterator[bytes]:
        """Raises UnknownJobError at a field that is missing."""

    def cache(self, signature: str, *, size: int, seconds: int) -> Cache: ...
    def collection(self, name: str) -> CollectionContents: ...
    def count(self, name: str, amount: int) -> None: ...
    def vector_holders(self) -> int:
        """How many `gpu` workers keep the vectors that they make, in place of a shared cache."""

    def now(self) -> float: ...
    def succeed(self) -> None: ...
    def commit(self, collection: str, batch: Batch) -> None:
        """Succeed, and in the same step make the job's rows in its collection count."""
