import json
import os
import subprocess
import sys

from tests.processes import ROOT, SMALL_MODEL


def test_the_wheel_runs_a_job_from_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    site, (wheel,) = tmp_path / "site", tmp_path.glob("*.whl")
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--target",
        site,
        wheel,
    ]
    subprocess.run(install, check=True, capture_output=True)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}

    home = subprocess.check_output(
        [sys.executable, "-c", "import scaudit_fleet as s; print(s.__file__)"], **options
    )
    arguments = ["run", "-", "--model", SMALL_MODEL, "--json", "--out", "results"]
    output = subprocess.check_output(
        [site / "bin" / "scaudit-fleet", *arguments], input="Yes.\nYes.\n", **options
    )

    assert home.startswith(str(site))
    assert [each["size"] for each in json.loads(output)["clusters"]] == [2]
    assert (tmp_path / "results" / "report.html").stat().st_size > 10_000
