"""Which unit a worker takes, where workers keep the vectors that they make.

There a message is only a ticket for some unit of its step. It stays on the shared queue, so a
worker that is lost or added needs no care.
"""

import time
from collections.abc import Iterator

import numpy as np

from scaudit_fleet.arrays import Array, run_starts
from scaudit_fleet.jobs import NO_HOLDER, State
from scaudit_fleet.pipeline.held_vectors import this_holder
from scaudit_fleet.store.job import CALLBACK, StoredJob

# A holder scores so many units in the time that another worker takes to encode the texts of one.
_FEW_UNITS = 4
_WAIT_SECONDS = 0.1

# The job and the step that this process last worked on, with the unit.
_latest: dict[tuple[str, int], int] = {}


def units_for(job: StoredJob, step: int, done: list[int]) -> Iterator[int]:
    """What to try with one ticket: one unit, or all that others are leaving to this process.

    The caller adds to `done` each unit that it completes.
    """
    me = this_holder()
    while (status := job.status()).step == step and status.state is State.RUNNING:
        holders = np.repeat(*np.array(status.steps[step].holders).T)
        free, running = (np.array(each, np.int64) for each in job.open_units(status))
        # A callback, or a unit of the stage beside this one, has a message of its own.
        free, running = (
            each[(each != CALLBACK) & (each < len(holders))] for each in (free, running)
        )
        is_waited_for = 0 < np.count_nonzero(holders[free] == me) <= _FEW_UNITS
        if not len(free) or (done and not is_waited_for):
            return
        if (unit := choose_unit(free, running, holders, me, _latest.get((job.id, step)))) is None:
            time.sleep(_WAIT_SECONDS)
        else:
            _latest.clear()
            _latest[job.id, step] = unit
            yield unit


def choose_unit(
    free: Array, running: Array, holders: Array, me: int, last: int | None
) -> int | None:
    """None if each unit that is left will soon be done by the worker that has its vectors."""
    if len(own := free[holders[free] == me]):
        return int(own[0])
    names, backlogs = np.unique(holders[free], return_counts=True)
    will_cope = np.isin(names, holders[running]) & (backlogs <= _FEW_UNITS) & (names != NO_HOLDER)
    if not len(free := free[np.isin(holders[free], names[~will_cope])]):
        return None
    # Neighbouring units share texts or subjects, so a worker goes on from where it was.
    if last is not None and last + 1 in free:
        return last + 1
    gaps = np.split(free, run_starts(free - np.arange(len(free)))[1:])
    widest = max(gaps, key=len)
    return int(widest[len(widest) // 2 if widest[0] else 0])
