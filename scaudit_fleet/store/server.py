"""Checks that a Redis is fit to hold jobs, and looks after its file."""

import time
from typing import Any

from redis.exceptions import NoPermissionError

from scaudit_fleet.errors import RedisUnavailableError
from scaudit_fleet.store.connection import Redis, RedisAddress

_OLDEST_SERVER = (6, 2)


def check_server(address: RedisAddress, *, for_worker: bool = False) -> None:
    with address.explained(), address.connect(patient=False) as client:
        problems = server_problems(client.info()) + (channel_problems(client) if for_worker else [])
    if problems:
        raise RedisUnavailableError(f"Redis at {address} cannot be used. {' '.join(problems)}")


def server_problems(info: dict[str, Any]) -> list[str]:
    """A managed server may leave any field out."""
    problems, version = [], str(info.get("redis_version", ""))
    if version and tuple(map(int, version.split(".")[:2])) < _OLDEST_SERVER:
        problems.append(f"It is version {version}: upgrade it to 6.2 or newer.")
    if info.get("cluster_enabled"):
        problems.append("It is a Redis Cluster, where Celery's chords cannot span slots.")
    policy = info.get("maxmemory_policy", "noeviction")
    if info.get("maxmemory") != 0 and policy != "noeviction":
        problems.append(f"It may evict jobs ({policy}): set maxmemory-policy to noeviction.")
    return problems


def channel_problems(client: Redis) -> list[str]:
    """A worker without channels says that it is ready, and then dies."""
    try:
        client.publish("scaudit-probe", "")
        with client.pubsub() as listener:
            listener.psubscribe("scaudit-probe*")
            listener.get_message(timeout=1)
    except NoPermissionError:
        return ["Its user lacks the permission for channels: grant it `allchannels +@pubsub`."]
    return []


def rewrite_append_only_file(address: RedisAddress) -> None:
    """Deleted texts stay readable in the AOF until this is done."""
    with address.explained(), address.connect(patient=False) as client:

        def wait() -> None:
            states = ("aof_rewrite_in_progress", "aof_rewrite_scheduled")
            while any(map(client.info("persistence").get, states)):
                time.sleep(0.05)

        wait()
        client.bgrewriteaof()
        wait()
