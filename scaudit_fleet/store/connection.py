"""Connects to Redis, and checks that it is fit to hold jobs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import redis
from redis.backoff import ExponentialBackoff
from redis.retry import Retry

from scaudit_fleet.errors import InputError, RedisUnavailableError

SOCKET_SECONDS = 30
CONNECT_SECONDS = 5

_SOCKET_SCHEMES = ("unix", "redis+socket")
_OLDEST_SERVER = (6, 2)

# redis-py types each reply as "a value or an awaitable", which every call would have to cast away.
Redis = Any


@dataclass(frozen=True)
class RedisAddress:
    """One URL in the spellings that redis-py, Celery and a log each need."""

    url: str = field(repr=False)

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            usable = parts.scheme in (*_SOCKET_SCHEMES, "redis", "rediss") and parts.port != 0
        except ValueError:
            usable = False
        # An unescaped password spills into the other parts, where it could not be masked.
        if not usable or "@" in parts.path + parts.query + parts.fragment:
            raise InputError(
                "Expected a Redis URL that starts with redis://, rediss:// or unix://, "
                "with any special character in its password percent-encoded."
            )

    def __str__(self) -> str:
        parts = urlsplit(self.url)
        login, _, host = parts.netloc.rpartition("@")
        return f"{parts.scheme}://{'***@' if login else ''}{host}{parts.path}"

    def _spelled(self, socket_scheme: str, database_option: str) -> str:
        parts = urlsplit(self.url)
        scheme, options = parts.scheme, dict(parse_qsl(parts.query))
        if scheme in _SOCKET_SCHEMES:
            scheme = socket_scheme
            options[database_option] = options.pop("db", options.pop("virtual_host", "0"))
        elif scheme == "rediss":
            # Without these Celery's broker accepts any certificate.
            options = {"ssl_cert_reqs": "required"} | options
        return f"{scheme}://{parts.netloc}{parts.path}{'?' * bool(options)}{urlencode(options)}"

    @property
    def for_celery(self) -> str:
        return self._spelled("redis+socket", "virtual_host")

    def connect(self, *, patient: bool = True) -> Redis:
        """A patient client rides out a restart of the server, of up to about half a minute."""
        pool = redis.BlockingConnectionPool.from_url(
            self._spelled("unix", "db"),
            socket_timeout=SOCKET_SECONDS if patient else CONNECT_SECONDS,
            socket_connect_timeout=CONNECT_SECONDS,
            retry=Retry(ExponentialBackoff(cap=2, base=0.05), 18 if patient else 1),
        )
        return redis.Redis.from_pool(pool)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn redis-py's errors, which may quote a command and its text, into ours."""
        try:
            yield
        except redis.AuthenticationError:
            raise RedisUnavailableError(f"Redis at {self} refused the login.") from None
        except redis.OutOfMemoryError:
            raise RedisUnavailableError(f"Redis at {self} is full. Raise maxmemory.") from None
        except (redis.ConnectionError, redis.TimeoutError) as error:
            raise RedisUnavailableError(f"Cannot reach Redis at {self}: {error}") from None
        except redis.RedisError as error:
            kind = type(error).__name__
            raise RedisUnavailableError(f"Redis at {self} refused a command ({kind}).") from None

    def check_server(self) -> None:
        with self.explained(), self.connect(patient=False) as client:
            problems = server_problems(client.info())
        if problems:
            raise RedisUnavailableError(f"Redis at {self} cannot be used. {' '.join(problems)}")


def server_problems(info: dict[str, Any]) -> list[str]:
    problems = []
    if tuple(map(int, str(info["redis_version"]).split(".")[:2])) < _OLDEST_SERVER:
        problems.append(f"It is version {info['redis_version']}: upgrade it to 6.2 or newer.")
    if info.get("cluster_enabled"):
        problems.append("It is a Redis Cluster, where Celery's chords cannot span slots.")
    if info["maxmemory"] and info["maxmemory_policy"] != "noeviction":
        problems.append(
            f"It may evict jobs ({info['maxmemory_policy']}): set maxmemory-policy to noeviction."
        )
    return problems


def server_time(client: Redis) -> float:
    """One clock for all machines."""
    seconds, microseconds = client.time()
    return float(seconds + microseconds / 1e6)
