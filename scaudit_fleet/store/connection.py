"""Connects to Redis, and checks that it is fit to hold jobs."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import redis
from redis.backoff import ExponentialBackoff
from redis.retry import Retry

from scaudit_fleet.errors import InputError, RedisUnavailableError

SOCKET_SECONDS = 30
CONNECT_SECONDS = 5

_SOCKET_SCHEMES = ("unix", "redis+socket")
_SCHEMES = (*_SOCKET_SCHEMES, "redis", "rediss", "sentinel")
_SENTINEL_PORT = 26379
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
            usable = parts.scheme in _SCHEMES and all(port != 0 for _, port in self._hosts)
            usable &= parts.scheme != "sentinel" or bool(self._master_and_database[0])
        except ValueError:
            usable = False
        # An unescaped password spills into the other parts, where it could not be masked.
        if not usable or "@" in parts.path + parts.query + parts.fragment:
            raise InputError(
                "Expected a Redis URL: redis://HOST, rediss://HOST, unix://PATH or "
                "sentinel://HOST,HOST/MASTER, with special characters in a password "
                "percent-encoded. Redis Cluster cannot run Celery's chords."
            )

    @property
    def _hosts(self) -> list[tuple[str | None, int | None]]:
        hosts = urlsplit(self.url).netloc.rpartition("@")[2].split(",")
        return [(each.hostname, each.port) for each in (urlsplit(f"//{host}") for host in hosts)]

    @property
    def _is_sentinel(self) -> bool:
        return self.url.startswith("sentinel:")

    @property
    def _master_and_database(self) -> tuple[str, int]:
        master, _, database = urlsplit(self.url).path.strip("/").partition("/")
        return master, int(database or 0)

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
        if not self._is_sentinel:
            return self._spelled("redis+socket", "virtual_host")
        login, at, hosts = urlsplit(self.url).netloc.rpartition("@")
        database = self._master_and_database[1]
        return ";".join(f"sentinel://{login}{at}{host}/{database}" for host in hosts.split(","))

    @property
    def celery_options(self) -> dict[str, str]:
        return {"master_name": self._master_and_database[0]} if self._is_sentinel else {}

    def connect(self, *, patient: bool = True) -> Redis:
        """A patient client rides out a restart of the server, of up to about half a minute."""
        timing: dict[str, Any] = {
            "socket_timeout": SOCKET_SECONDS if patient else CONNECT_SECONDS,
            "socket_connect_timeout": CONNECT_SECONDS,
            "retry": Retry(ExponentialBackoff(cap=2, base=0.05), 18 if patient else 1),
        }
        if not self._is_sentinel:
            pool = redis.BlockingConnectionPool.from_url(self._spelled("unix", "db"), **timing)
            return redis.Redis.from_pool(pool)
        parts, (master, database) = urlsplit(self.url), self._master_and_database
        login = {
            name: unquote(getattr(parts, name) or "") or None for name in ("username", "password")
        }
        hosts = [(host, port or _SENTINEL_PORT) for host, port in self._hosts]
        quick = {"socket_timeout": CONNECT_SECONDS, "retry": None}
        sentinel: Any = redis.Sentinel
        return sentinel(hosts, sentinel_kwargs=quick).master_for(
            master, db=database, **login, **timing
        )

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn redis-py's errors, which may quote a command and its text, into ours."""
        try:
            yield
        except redis.AuthenticationError:
            raise RedisUnavailableError(f"Redis at {self} refused the login.") from None
        except (redis.ConnectionError, redis.TimeoutError) as error:
            raise RedisUnavailableError(f"Cannot reach Redis at {self}: {error}") from None
        except redis.RedisError as error:
            if is_full(error):
                raise RedisUnavailableError(f"Redis at {self} is full. Raise maxmemory.") from None
            kind = type(error).__name__
            raise RedisUnavailableError(f"Redis at {self} refused a command ({kind}).") from None

    def check_server(self) -> None:
        with self.explained(), self.connect(patient=False) as client:
            problems = server_problems(client.info())
        if problems:
            raise RedisUnavailableError(f"Redis at {self} cannot be used. {' '.join(problems)}")


def is_full(error: BaseException) -> bool:
    """Inside a script or a transaction the refusal comes as a plain error."""
    in_words = isinstance(error, redis.ResponseError) and "used memory > 'maxmemory'" in str(error)
    return in_words or isinstance(error, redis.OutOfMemoryError)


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
