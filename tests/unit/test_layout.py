import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from tests.processes import ROOT

PACKAGE = ROOT / "scaudit_fleet"
FOUNDATION = """arrays config cores errors finding_key jobs languages model_files
own_references paging profiles records
results signatures stamps text version vocabulary"""
LAYERS = [
    ["__main__", "__init__", "cli"],
    ["client", "judge", "monitoring", "report", "calibration"],
    ["workers", "inputs", "screening", "baselines"],
    ["tasks"],
    ["store"],
    ["pipeline"],
    ["discovery"],
    ["leaks"],
    ["clustering"],
    ["metrics"],
    FOUNDATION.split(),
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
CONFINED = {
    "celery": ("client", "workers", "tasks"),
    "kombu": ("client", "workers", "tasks"),
    "redis": ("cli", "client", "monitoring", "workers", "tasks", "store"),
    "safetensors": ("metrics.encoder",),
    "torch": ("metrics.encoder",),
    "transformers": ("metrics.encoder",),
    "scaudit_fleet.store.keys": ("store",),
}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


IMPORTS = [
    (".".join(path.relative_to(PACKAGE).with_suffix("").parts), imported)
    for path in PACKAGE.rglob("*.py")
    for imported in imports_of(path)
]


def test_imports_run_one_way():
    needs = {name: set() for name in DEPTH}
    for module, imported in IMPORTS:
        if imported.startswith("scaudit_fleet."):
            # A part that no layer lists, or a name taken from the root, is a KeyError.
            part, other = module.split(".")[0], imported.split(".")[1]
            assert DEPTH[other] >= DEPTH[part], f"{module} imports {imported}"
            needs[part] |= {other} - {part}
    TopologicalSorter(needs).prepare()  # Raises on a cycle within a layer.


@pytest.mark.parametrize(("library", "homes"), CONFINED.items())
def test_a_library_stays_in_its_packages(library, homes):
    users = {module for module, imported in IMPORTS if f"{imported}.".startswith(f"{library}.")}
    assert users
    assert not [each for each in users if not each.startswith(tuple(f"{h}." for h in homes))]


def test_neither_a_worker_nor_a_command_loads_torch_or_numba_to_start():
    script = (
        "import sys, scaudit_fleet.cli, scaudit_fleet.screening, scaudit_fleet.tasks.celery_tasks;"
        "print(*{'torch', 'numba'} & sys.modules.keys())"
    )
    assert not subprocess.check_output([sys.executable, "-c", script]).strip()
