import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest

from scaudit_fleet.config import load_settings
from scaudit_fleet.pipeline import engine
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.in_process import InProcess
from scaudit_fleet.pipeline.tables import ByHead, ByText, JsonRows, schema_of
from tests.processes import ROOT


@dataclass(frozen=True)
class Numbers:
    values: ByText
    count: int
    notes: JsonRows[str]


def numbers(values):
    return Numbers(
        np.array(values, np.int64), len(values), JsonRows.of(str, (f"é\n{n}" for n in values))
    )


@dataclass(frozen=True)
class Halve(Stage[Numbers, Numbers], name="halve", queue="cpu"):
    given: Output[Numbers]

    def plan(self, job):
        values = self.given.whole.values
        return [numbers(part) for part in np.array_split(values, 3)] if values.max() > 1 else []

    def run(self, job, unit):
        return numbers(unit.values // 2)


@pytest.mark.parametrize("count", [3, 60, 64, 200])
def test_a_loop_of_stages_runs_each_step_once_on_tables_in_many_pieces(monkeypatch, count):
    monkeypatch.setattr(engine, "_PIECE_BYTES", 64)
    calls = []

    def begin(job: Job) -> Numbers:
        calls.append(job)
        return numbers(range(count))

    def plan(job):
        latest = job.derive(begin)
        while (halved := job.run(Halve(latest))).ran:
            latest = halved
        return latest.whole, len(job.status.steps) - 1

    table, steps = InProcess(load_settings()).run(plan, [])

    assert (len(calls), steps) == (1, (count - 1).bit_length() - 1)
    assert table.values.tolist() == [n >> steps for n in range(count)]
    assert (table.count, list(table.notes)) == (count, [f"é\n{n >> steps}" for n in range(count)])


@dataclass(frozen=True)
class Triple(Stage[Numbers, Numbers], name="triple", queue="gpu"):
    values: list[int]

    def plan(self, job):
        return [numbers([each]) for each in self.values]

    def run(self, job, unit):
        return numbers(unit.values * 3)


@pytest.mark.parametrize("tripled", [[], [1, 2]])
@pytest.mark.parametrize("halved", [[0], [8, 6, 4]])
def test_two_stages_share_a_step_and_each_gets_its_own_units(tripled, halved):
    def begin(job: Job) -> Numbers:
        return numbers(halved)

    def plan(job):
        outputs = job.run_together(Triple(tripled), Halve(job.derive(begin)))
        return [each.whole.values.tolist() if each.ran else [] for each in outputs], job.status

    values, status = InProcess(load_settings()).run(plan, [])

    assert values == [[3 * n for n in tripled], [n // 2 for n in halved if n]]
    assert len(status.steps) == 1 + any(values)
    if all(values):
        assert [status.steps[1].holding(n)[0].queue for n in range(5)] == ["gpu"] * 2 + ["cpu"] * 3


def test_a_schema_follows_names_and_what_indexes_each_column():
    def schema(**columns):
        return schema_of(dataclass(type("Table", (), {"__annotations__": columns})))

    assert schema(a=ByText) == schema(a=ByText)
    assert len({schema(a=ByText), schema(b=ByText), schema(a=ByHead), schema(a=int)}) == 4


def test_mypy_catches_a_stage_that_reads_the_wrong_table(tmp_path):
    plans = (ROOT / "scaudit_fleet" / "pipeline" / "plans.py").read_text()
    (tmp_path / "wrong.py").write_text(plans.replace("Embed(heads,", "Embed(copies,", 1))
    command = [sys.executable, "-m", "mypy", tmp_path / "wrong.py"]
    found = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert 'Argument 1 to "Embed" has incompatible type "Output[Copies]"' in found
    assert "Found 1 error" in found
