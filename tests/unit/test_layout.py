import ast

import pytest

from tests.processes import ROOT

PACKAGE = ROOT / "scaudit_fleet"
LAYERS = [
    ["cli", "__main__", "__init__"],
    ["client", "monitoring", "report"],
    ["workers", "inputs", "screening", "calibration"],
    ["tasks"],
    ["store", "renewal"],
    ["leaks"],
    ["clustering"],
    ["metrics"],
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
PURE = DEPTH["leaks"]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def depth_of(name):
    return DEPTH.get(name.removesuffix(".py"), len(LAYERS))


@pytest.mark.parametrize(
    "part", sorted(path.name for path in PACKAGE.iterdir() if path.name[0] != "_")
)
def test_imports_run_one_way(part):
    for path in [*PACKAGE.glob(f"{part}/**/*.py"), *PACKAGE.glob(f"{part.removesuffix('.py')}.py")]:
        for library, *rest in (name.split(".") for name in imports_of(path)):
            if library == "scaudit_fleet":
                assert depth_of(rest[0]) >= depth_of(part), f"{path} imports {rest[0]}"
            assert library not in ("celery", "redis") or depth_of(part) < PURE, path
            assert library != "torch" or path.parent.name == "encoder", path
