"""Connects to Redis."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

import redis
from redis.backoff import ExponentialBackoff, NoBackoff
from redis.retry import Retry

from scaudit_fleet.errors import InputError, RedisUnavailableError, RedisUnreachableError

SOCKET_SECONDS = 30
CONNECT_SECONDS = 5

_SOCKET_SCHEMES = ("unix", "redis+socket")
_SCHEMES = (*_SOCKET_SCHEMES, "redis", "rediss", "sentinel")
_NO_PERMISSION = re.compile(
    r"no permissions to (?:run the '[\w|]+' command|access [\w ]*(?:key|channel)s?)", re.I
)
_SENTINEL_PORT = 26379
_LOGIN, _DATABASE_OPTIONS = ("username", "password"), ("db", "virtual_host")
_CLIENT_OPTIONS: dict[str, Callable[[str], object]] = {
    "health_check_interval": int,
    "socket_timeout": float,
    "socket_connect_timeout": float,
    "retry_on_timeout": lambda value: value.lower() not in ("0", "false", "no"),
    "client_name": str,
}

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
            usable &= parts.scheme != "sentinel" or bool(self._master)
        except ValueError:
            usable = False
        # An unescaped password spills into the other parts, where it could not be masked.
        if not usable or "@" in parts.path + parts.query + parts.fragment:
            raise InputError(
                "Expected a Redis URL: redis://HOST, rediss://HOST, unix://PATH or "
                "sentinel://HOST,HOST/MASTER, with special characters in a password "
                "percent-encoded. Redis Cluster cannot run Celery's chords."
            )
        self._check_options()

    @property
    def _hosts(self) -> list[tuple[str | None, int | None]]:
        hosts = urlsplit(self.url).netloc.rpartition("@")[2].split(",")
        return [(each.hostname, each.port) for each in (urlsplit(f"//{host}") for host in hosts)]

    @property
    def _is_sentinel(self) -> bool:
        return self.url.startswith("sentinel:")

    @property
    def _master(self) -> str:
        return urlsplit(self.url).path.strip("/").partition("/")[0]

    def __str__(self) -> str:
        parts = urlsplit(self.url)
        login, _, host = parts.netloc.rpartition("@")
        return f"{parts.scheme}://{'***@' if login else ''}{host}{parts.path}"

    @property
    def _options(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.url).query))

    def _check_options(self) -> None:
        parts, allowed = urlsplit(self.url), {*_DATABASE_OPTIONS, *_LOGIN, *_CLIENT_OPTIONS}
        allowed |= {f"sentinel_{name}" for name in _LOGIN if self._is_sentinel}
        allowed |= {
            name for name in self._options if name.startswith("ssl_") and parts.scheme == "rediss"
        }
        if unknown := sorted(self._options.keys() - allowed):
            raise InputError(f"A {parts.scheme}:// URL cannot take the option {unknown[0]!r}.")
        try:
            _ = self._database, self._client_options
        except ValueError:
            raise InputError("A database or an option in the Redis URL is not a number.") from None

    @property
    def _database(self) -> int:
        parts = urlsplit(self.url)
        in_path = "" if parts.scheme in _SOCKET_SCHEMES else parts.path.strip("/")
        in_path = in_path.partition("/")[2] if self._is_sentinel else in_path
        return int(next(filter(None, map(self._options.get, _DATABASE_OPTIONS)), in_path or 0))

    @property
    def _client_options(self) -> dict[str, Any]:
        """Those for this package's own connections. Celery's reject most of them."""
        return {
            name: _CLIENT_OPTIONS[name](value)
            for name, value in self._options.items()
            if name in _CLIENT_OPTIONS
        }

    @property
    def _login(self) -> dict[str, str]:
        parts = urlsplit(self.url)
        given = {
            name: unquote(getattr(parts, name) or "") or self._options.get(name) for name in _LOGIN
        }
        return {name: value for name, value in given.items() if value}

    def _spelled(self, host: str, socket_scheme: str, database_option: str) -> str:
        parts, login = (
            urlsplit(self.url),
            [quote(self._login.get(name, ""), safe="") for name in _LOGIN],
        )
        place = f"{':'.join(login)}@" * any(login) + host
        if parts.scheme in _SOCKET_SCHEMES:
            return f"{socket_scheme}://{place}{parts.path}?{database_option}={self._database}"
        # Without this Celery's broker accepts any certificate.
        tls = {"ssl_cert_reqs": "required"} if parts.scheme == "rediss" else {}
        tls |= {name: value for name, value in self._options.items() if name.startswith("ssl_")}
        return f"{parts.scheme}://{place}/{self._database}{'?' * bool(tls)}{urlencode(tls)}"

    @property
    def _sentinels(self) -> list[tuple[str, int]]:
        return [(host or "localhost", port or _SENTINEL_PORT) for host, port in self._hosts]

    @property
    def _sentinel_login(self) -> dict[str, str]:
        """Their own if the URL gives one, or else the master's if they ask for any."""
        if own := {
            n: self._options[key] for n in _LOGIN if (key := f"sentinel_{n}") in self._options
        }:
            return own
        for host, port in self._sentinels if self._login else ():
            with (
                suppress(redis.ConnectionError, redis.TimeoutError),
                redis.Redis(
                    host, port, socket_timeout=CONNECT_SECONDS, retry=Retry(NoBackoff(), 0)
                ) as probe,
            ):
                try:
                    probe.ping()
                except redis.AuthenticationError:
                    return self._login
                return {}
        return {}

    @property
    def for_celery(self) -> str:
        hosts = [urlsplit(self.url).netloc.rpartition("@")[2]]
        if self._is_sentinel:
            hosts = [
                f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
                for host, port in self._sentinels
            ]
        return ";".join(self._spelled(host, "redis+socket", "virtual_host") for host in hosts)

    @property
    def celery_options(self) -> dict[str, Any]:
        if not self._is_sentinel:
            return {}
        return {"master_name": self._master, "sentinel_kwargs": self._sentinel_login}

    def connect(self, *, patient: bool = True) -> Redis:
        """A patient client rides out a restart of the server, of up to about half a minute."""
        timing: dict[str, Any] = {
            "socket_timeout": SOCKET_SECONDS if patient else CONNECT_SECONDS,
            "socket_connect_timeout": CONNECT_SECONDS,
            "retry": Retry(ExponentialBackoff(cap=2, base=0.05), 18 if patient else 1),
        } | self._client_options
        if not self._is_sentinel:
            url = self._spelled(urlsplit(self.url).netloc.rpartition("@")[2], "unix", "db")
            return redis.Redis.from_pool(redis.BlockingConnectionPool.from_url(url, **timing))
        quick = {"socket_timeout": CONNECT_SECONDS, "retry": None, **self._sentinel_login}
        sentinel: Any = redis.Sentinel
        return sentinel(self._sentinels, sentinel_kwargs=quick).master_for(
            self._master, db=self._database, **self._login, **timing
        )

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn redis-py's errors, which may quote a command and its text, into ours."""
        try:
            yield
        except redis.AuthenticationError:
            raise RedisUnavailableError(f"Redis at {self} refused the login.") from None
        except (redis.ConnectionError, redis.TimeoutError) as error:
            raise RedisUnreachableError(f"Cannot reach Redis at {self}: {error}") from None
        except redis.RedisError as error:
            if refusal := _NO_PERMISSION.search(str(error)):
                raise RedisUnavailableError(
                    f"Redis at {self} gives this user {refusal[0]}."
                ) from None
            if is_full(error):
                raise RedisUnavailableError(f"Redis at {self} is full. Raise maxmemory.") from None
            kind = type(error).__name__
            raise RedisUnavailableError(f"Redis at {self} refused a command ({kind}).") from None


def is_full(error: BaseException) -> bool:
    """Inside a script or a transaction the refusal comes as a plain error."""
    in_words = isinstance(error, redis.ResponseError) and "used memory > 'maxmemory'" in str(error)
    return in_words or isinstance(error, redis.OutOfMemoryError)


def server_time(client: Redis) -> float:
    """One clock for all machines."""
    seconds, microseconds = client.time()
    return float(seconds + microseconds / 1e6)
