"""The metrics that Flower lacks, read from Redis at each scrape."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from redis import RedisError

from scaudit_fleet.errors import UnknownJobError
from scaudit_fleet.jobs import QUEUES, State
from scaudit_fleet.store.connection import Redis, server_time
from scaudit_fleet.store.fleet import counters, workers_of
from scaudit_fleet.store.job import active_jobs
from scaudit_fleet.store.queues import queue_depth

Family = type[GaugeMetricFamily] | type[CounterMetricFamily]


class FleetCollector(Collector):
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def collect(self) -> Iterator[Metric]:
        try:
            metrics = list(self._read())
        except RedisError:
            metrics = []
        yield GaugeMetricFamily("scaudit_redis_up", "Whether Redis answered.", bool(metrics))
        yield from metrics

    def _read(self) -> Iterator[Metric]:
        redis, totals = self._redis, counters(self._redis)
        statuses = []
        for job in active_jobs(redis):
            with suppress(UnknownJobError):
                statuses.append(job.status())
        now, ages = server_time(redis), dict.fromkeys(QUEUES, 0.0)
        for status in statuses:
            step, awaits_first_callback = status.steps[-1], status.step == 0 and status.upload
            if step.units > status.units_done or awaits_first_callback:
                ages[step.queue] = max(ages[step.queue], now - step.started)
        workers = {q: sum(not each.fault for each in workers_of(redis, q)) for q in QUEUES}
        states = Counter(status.state for status in statuses)

        def under(prefix: str, *always: str) -> dict[str, int]:
            found = {k.removeprefix(prefix): v for k, v in totals.items() if k.startswith(prefix)}
            return dict.fromkeys(always, 0) | found

        gauge, counter = GaugeMetricFamily, CounterMetricFamily
        depths = {queue: queue_depth(redis, queue) for queue in QUEUES}
        yield _family(
            gauge, "queue_depth", "Messages waiting, over all priorities.", "queue", depths
        )
        yield _family(
            gauge, "oldest_unit_seconds", "Age of the oldest unfinished unit.", "queue", ages
        )
        yield _family(gauge, "workers", "Workers that take work.", "queue", workers)
        open_states = {state.value: states[state] for state in State if not state.ended}
        yield _family(gauge, "jobs", "Jobs that have not ended.", "state", open_states)
        ended = under("jobs:", *(state.value for state in State if state.ended))
        yield _family(counter, "jobs_ended", "Jobs that have ended.", "state", ended)
        yield _family(counter, "units", "Units completed.", "stage", under("units:"))
        yield _family(
            counter, "cache_lookups", "Of token vectors.", "result", under("cache:", "hit", "miss")
        )
        yield _family(
            counter,
            "retries",
            "Units run or sent again.",
            "cause",
            under("retries:", "attempt", "resent"),
        )


def _family(kind: Family, name: str, about: str, label: str, values: Mapping[Any, float]) -> Metric:
    family = kind(f"scaudit_{name}", about, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
