"""A collection as a file: JSON Lines with a header, a line for each field, and a checksum."""

import hashlib
import json
from base64 import b64decode, b64encode
from typing import BinaryIO
from uuid import uuid4

from scaudit_fleet.errors import FleetError, InputError
from scaudit_fleet.store.collections import StoredCollection
from scaudit_fleet.store.keys import COLLECTION_PARTS, STORE_FORMAT, CollectionKeys

_KIND = "scaudit-fleet collection"
_BYTES_PER_WRITE = 4 << 20
_STAGING_SECONDS = 3600


def export_collection(collection: StoredCollection, file: BinaryIO) -> None:
    collection.tidy()
    before, checksum = collection.batches(), hashlib.sha256()
    file.write(_line({"kind": _KIND, "format": STORE_FORMAT}))
    for part in COLLECTION_PARTS:
        page = 2 if part == "index" else 200
        for field, value in collection.redis.hscan_iter(collection.keys.part(part), count=page):
            line = _line([part, b64encode(field).decode(), b64encode(value).decode()])
            checksum.update(line.strip())
            file.write(line)
    if collection.batches() != before:
        raise FleetError(f"A job added to {collection.name!r} during the export. Export it again.")
    file.write(_line({"sha256": checksum.hexdigest()}))


def import_collection(collection: StoredCollection, file: BinaryIO) -> None:
    """The collection appears whole or not at all."""
    redis, staging = collection.redis, CollectionKeys(f"importing/{uuid4().hex}")
    _refuse_existing(collection)
    try:
        parts = _stage(collection, staging, file)
        collection.tidy()
        with redis.pipeline() as transaction:
            transaction.watch(collection.keys.lock, collection.keys.part("batches"))
            _refuse_existing(collection)
            if redis.exists(collection.keys.lock):
                raise InputError(f"A job is adding to {collection.name!r}. Use another name.")
            transaction.multi()
            for part in parts:
                transaction.persist(staging.part(part))
                transaction.rename(staging.part(part), collection.keys.part(part))
            transaction.execute()
        collection.tidy()  # An earlier release's export may have rows that do not count.
    finally:
        redis.unlink(*map(staging.part, COLLECTION_PARTS))


def _refuse_existing(collection: StoredCollection) -> None:
    if collection.info():
        raise InputError(f"Collection {collection.name!r} exists. Delete it, or use another name.")


def _stage(collection: StoredCollection, staging: CollectionKeys, file: BinaryIO) -> set[str]:
    checksum, pending = hashlib.sha256(), 0
    parts: set[str] = set()
    try:
        header = json.loads(file.readline(1000))
        if header["kind"] != _KIND or header["format"] != STORE_FORMAT:
            raise InputError(f"The export has format {header['format']}, not {STORE_FORMAT}.")
        with collection.redis.pipeline(transaction=False) as writes:
            for line in file:
                if isinstance(entry := json.loads(line), dict):
                    writes.execute()
                    if entry["sha256"] == checksum.hexdigest():
                        return parts
                    break
                part, field, value = entry
                checksum.update(line.strip())
                parts.add(COLLECTION_PARTS[COLLECTION_PARTS.index(part)])
                writes.hset(staging.part(part), b64decode(field), b64decode(value))
                writes.expire(staging.part(part), _STAGING_SECONDS)
                if (pending := pending + len(line)) > _BYTES_PER_WRITE:
                    writes.execute()
                    pending = 0
    except InputError:
        raise
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError("The file is not an export of a collection, or is cut short or damaged.")


def _line(value: object) -> bytes:
    return f"{json.dumps(value)}\n".encode()
