"""`scaudit-fleet collections`: look into, move and delete collections."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from scaudit_fleet.cli import options
from scaudit_fleet.cli.fleets import standing_fleet
from scaudit_fleet.cli.printing import note, show_rows
from scaudit_fleet.errors import InputError
from scaudit_fleet.report.files import check_writable, private_file

app = typer.Typer(no_args_is_help=True, help="Clusters that grow from job to job.")

Name = Annotated[str, typer.Argument(help="The collection.")]
Limit = Annotated[int, typer.Option(min=1)]

_CLUSTER_COLUMNS = ["id", "signal", "size", "representative"]


@app.command("list")
def list_all(redis: options.RedisUrl = None, as_json: options.Json = False) -> None:
    """List the collections."""
    with standing_fleet(redis) as fleet:
        rows = [asdict(each) for each in fleet.collections()]
    show_rows(rows, ["name", "jobs", "responses", "clusters", "model"], as_json)


@app.command()
def show(
    name: Name,
    redis: options.RedisUrl = None,
    offset: Annotated[int, typer.Option(min=0)] = 0,
    limit: Limit = 50,
    as_json: options.Json = False,
) -> None:
    """Page through the clusters, oldest first."""
    with standing_fleet(redis) as fleet:
        rows = [asdict(each) for each in fleet.collection(name).page(offset, limit)]
    show_rows(rows, _CLUSTER_COLUMNS, as_json)


@app.command()
def nearest(
    name: Name,
    file: Annotated[Path, typer.Argument(help="Holds the text. - is standard input.")] = Path("-"),
    redis: options.RedisUrl = None,
    limit: Limit = 5,
    as_json: options.Json = False,
    timeout: options.Timeout = None,
) -> None:
    """Find the clusters closest to a text."""
    text = options.reader().document(file)
    with standing_fleet(redis) as fleet:
        neighbours = fleet.collection(name).nearest(text, limit, timeout)
    rows = [{"score": each.score, **asdict(each.cluster)} for each in neighbours]
    show_rows(rows, ["score", *_CLUSTER_COLUMNS], as_json)


@app.command()
def export(name: Name, file: Path, redis: options.RedisUrl = None) -> None:
    """Write a collection to a file."""
    check_writable(file)
    with standing_fleet(redis) as fleet, private_file(file) as stream:
        fleet.collection(name).export_to(stream)


@app.command("import")
def import_(name: Name, file: Path, redis: options.RedisUrl = None) -> None:
    """Create a collection from an export."""
    if not file.exists():
        raise InputError(f"{file}: there is no such file.")
    with standing_fleet(redis) as fleet, file.open("rb") as stream:
        fleet.collection(name).import_from(stream)


@app.command()
def delete(name: Name, redis: options.RedisUrl = None) -> None:
    """Delete a collection for good."""
    with standing_fleet(redis) as fleet:
        existed = any(each.name == name for each in fleet.collections())
        fleet.collection(name).delete()
    note(f"Deleted {name}." if existed else f"There was no collection {name}.")
