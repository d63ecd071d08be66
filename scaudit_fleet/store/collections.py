"""A collection's contents in Redis."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import chain
from typing import Any

from scaudit_fleet.errors import InputError, JobCancelledError
from scaudit_fleet.paging import json_adapter, pages_of
from scaudit_fleet.pipeline.extending.contents import Batch, CollectionContents, Part
from scaudit_fleet.store import keys
from scaudit_fleet.store.connection import Redis

_SCRIPT = (files(__package__) / "collections.lua").read_bytes()
_NAME = re.compile(r"[\w.-]{1,100}")
_FIELDS_PER_COMMAND = 500


class StoredCollection(CollectionContents):
    def __init__(self, redis: Redis, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise InputError("A collection's name is 1 to 100 letters, digits, '.', '_' or '-'.")
        self.redis, self.name, self.keys = redis, name, keys.CollectionKeys(name)
        self._script = redis.register_script(_SCRIPT)

    def _call(
        self, action: str, *arguments: object, job: str = "", parts: Sequence[str] = ()
    ) -> bool:
        names = [self.keys.lock, keys.UNTIDY, self.keys.part("batches"), keys.JobKeys(job).record]
        names += map(self.keys.part, parts)
        return bool(self._script(names, [action, self.name, *arguments]))

    def batches(self) -> list[Batch]:
        stored = map(json_adapter(Batch).validate_json, self.redis.hvals(self.keys.part("batches")))
        return sorted(stored, key=lambda each: each.order)

    def read(self, part: Part, fields: Sequence[str | bytes]) -> Iterator[Any]:
        for some in pages_of(fields, _FIELDS_PER_COMMAND):
            yield from self.redis.hmget(self.keys.part(part), some)

    def lock(self, job: str) -> bool:
        return self._call("lock", job=job)

    def write(self, job: str, part: Part, fields: Iterable[tuple[str | bytes, bytes]]) -> None:
        for some in pages_of(fields, _FIELDS_PER_COMMAND):
            if not self._call("write", *chain.from_iterable(some), job=job, parts=[part]):
                raise JobCancelledError(f"Job {job} has ended.")

    def delete(self) -> None:
        if not self._call("delete", parts=keys.COLLECTION_PARTS):
            raise InputError(f"A job is adding to {self.name!r}. Wait for it, or cancel it.")

    def tidy(self) -> None:
        """Remove the rows of jobs that never ended well, unless a job is adding to it now."""
        batches = self.batches()
        if not self._call("discard", len(batches), "", parts=["index"]):
            return
        tags, ids = {each.tag for each in batches}, {each.encode() for each in self.cluster_ids()}
        segments = {name.encode() for each in batches for name in each.segments}
        strays: dict[Part, Iterable[bytes]] = {
            "vectors": set(self.redis.hkeys(self.keys.part("vectors"))) - ids,
            "wordings": set(self.redis.hkeys(self.keys.part("wordings"))) - ids,
            "clusters": set(self.redis.hkeys(self.keys.part("clusters"))) - ids,
            "index": [
                n
                for n in self.redis.hkeys(self.keys.part("index"))
                if n.split(b":", 1)[1] not in segments
            ],
            "members": (
                n for n, row in self._scan("members") if json.loads(row)["tag"] not in tags
            ),
            "verdicts": () if batches else (name for name, _ in self._scan("verdicts")),
        }
        for part, fields in strays.items():
            for some in pages_of(fields, _FIELDS_PER_COMMAND):
                if not self._call("discard", len(batches), *some, parts=[part]):
                    return
        self._call("tidied", len(batches))

    def _scan(self, part: Part) -> Any:
        return self.redis.hscan_iter(self.keys.part(part), count=2000)


def collection_names(redis: Redis, part: Part = "batches") -> list[str]:
    before, after = keys.CollectionKeys("*").part(part).split("*")
    found = {key.decode() for key in redis.scan_iter(f"{before}*{after}", count=5000)}
    return sorted(filter(_NAME.fullmatch, (key[len(before) : -len(after)] for key in found)))


def tidy_collections(redis: Redis) -> None:
    if not redis.exists(keys.SURVEYED):
        # Releases before 0.3.0 did not note which collections a job had left rows in.
        for name in collection_names(redis, "vectors"):
            redis.sadd(keys.UNTIDY, name)
        redis.set(keys.SURVEYED, 1)
    for name in redis.smembers(keys.UNTIDY):
        StoredCollection(redis, name.decode()).tidy()
