"""Every key that the fleet writes, apart from Celery's own. All start with `scaudit:<format>:`.

jobs                      sorted set  job id by time of creation
active                    set         ids of the jobs that have not ended
job:<id>                  hash        state, spec, steps, records, error
job:<id>:texts            hash        SHA-256 of a text -> the text; deleted when the job ends
job:<id>:work             hash        name -> what a stage left for the next; deleted likewise
job:<id>:units            hash        progress and attempts of the current step's units
job:<id>:lease:<step>:<n> string      token of the process that is running a unit
job:<id>:result           hash        summary, and pages of responses and clusters
collection:<name>:lock    string      key of the job that is adding to it
  ...:batches             hash        job's tag -> what it added; its rows count once it is here
  ...:clusters            hash        cluster id -> representative's id, size and verdict
  ...:members             hash        digest of a text and its verdict -> cluster and first id
  ...:vectors             hash        cluster id -> token vectors of its representative
  ...:wordings            hash        cluster id -> short hashes of its representative's words
  ...:index               hash        segment -> cluster ids, and their pooled vectors
  ...:verdicts            hash        digest of a text and its references -> verdict
untidy                    set         collections that may hold rows which do not count
untidy:surveyed           string      set once those of earlier releases have been added
collection:importing/<id>:...         the same parts, until an import is whole and renamed
vectors:<encoder>:<hash>  string      token vectors of a text, or the scores of a unit of pairs
vectors:ages              sorted set  vector keys by time of writing
vectors:sizes             hash        vector key -> bytes, and "total"
workers                   hash        worker name -> its queues and when it was last seen
workers:<host>:<pid>      string      the model and device of a gpu worker
counters                  hash        totals for Prometheus
sweep                     string      lock of the reconciler
sweep:notes               string      what its last sweep saw
"""

from dataclasses import dataclass
from typing import get_args

from scaudit_fleet.pipeline.extending.contents import Part

STORE_FORMAT = 1

_PREFIX = f"scaudit:{STORE_FORMAT}:"

JOBS = f"{_PREFIX}jobs"
ACTIVE = f"{_PREFIX}active"
VECTOR_AGES = f"{_PREFIX}vectors:ages"
VECTOR_SIZES = f"{_PREFIX}vectors:sizes"
WORKERS = f"{_PREFIX}workers"
COUNTERS = f"{_PREFIX}counters"
UNTIDY = f"{_PREFIX}untidy"
SURVEYED = f"{UNTIDY}:surveyed"
SWEEP = f"{_PREFIX}sweep"
SWEEP_NOTES = f"{_PREFIX}sweep:notes"


def worker_model(host: str, pid: int) -> str:
    return f"{WORKERS}:{host}:{pid}"


def vectors(encoder: str, text: str) -> str:
    return f"{_PREFIX}vectors:{encoder}:{text}"


@dataclass(frozen=True)
class JobKeys:
    id: str

    @property
    def record(self) -> str:
        return f"{_PREFIX}job:{self.id}"

    @property
    def units(self) -> str:
        return f"{self.record}:units"

    def area(self, name: str) -> str:
        return f"{self.record}:{name}"

    def lease(self, step: int, unit: int) -> str:
        return f"{self.record}:lease:{step}:{unit}"


COLLECTION_PARTS: tuple[Part, ...] = get_args(Part)


@dataclass(frozen=True)
class CollectionKeys:
    name: str

    @property
    def lock(self) -> str:
        return self.part("lock")

    def part(self, part: str) -> str:
        return f"{_PREFIX}collection:{self.name}:{part}"
