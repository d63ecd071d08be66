"""`up`, `worker`, `flower`, `doctor` and `metrics`: running a standing fleet."""

import os
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn

import typer

from scaudit_fleet.cli import options
from scaudit_fleet.cli.exits import FAILED
from scaudit_fleet.cli.printing import note, show_rows
from scaudit_fleet.errors import FleetError, InputError
from scaudit_fleet.jobs import Queue
from scaudit_fleet.workers.launch import FLOWER_PORT, flower_command, worker_command

if TYPE_CHECKING:
    from scaudit_fleet.config import Settings
    from scaudit_fleet.store.connection import RedisAddress

Address = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=1, max=65535)]

_LOOPBACK = ("127.0.0.1", "::1", "localhost")


def _connection(redis: str | None, **chosen: Any) -> tuple["Settings", "RedisAddress"]:
    from scaudit_fleet.config import load_settings
    from scaudit_fleet.store.connection import RedisAddress

    settings = load_settings(redis=redis, **chosen)
    return settings, RedisAddress(settings.required_redis)


def _check_for_celery(address: "RedisAddress") -> None:
    from scaudit_fleet.store.server import check_server

    check_server(address, for_worker=True)


def _become(command: list[str], environment: dict[str, str]) -> NoReturn:
    """Keeps Celery's signal handling, and takes any password out of the process list."""
    os.execve(command[0], command, environment)


def up(
    data: Annotated[
        Path, typer.Option(metavar="DIR", help="Where Redis's files and the logs go.")
    ] = Path("~/.local/share/scaudit-fleet"),
    flower_port: Port = FLOWER_PORT,
    model: options.Model = None,
    device: options.Device = None,
) -> None:
    """Run Redis, workers and Flower on this machine until stopped."""
    from scaudit_fleet.config import load_settings
    from scaudit_fleet.model_files import download_model
    from scaudit_fleet.workers.standing import run_standing_fleet

    settings = load_settings(model=model, device=device)
    try:
        socket.create_server(("127.0.0.1", flower_port)).close()
    except OSError:
        raise InputError(f"Port {flower_port} is taken. Give another --flower-port.") from None
    download_model(settings.worker_model, settings.revision)
    with suppress(KeyboardInterrupt, SystemExit):
        run_standing_fleet(data.expanduser(), settings, flower_port, lambda s: print(s, flush=True))


def worker(
    queue: Annotated[Queue, typer.Option(help="BLEU and planning, or BERTScore.")],
    redis: options.RedisUrl = None,
    model: options.Model = None,
    device: options.Device = None,
    concurrency: Annotated[
        int | None, typer.Option(min=1, help="Processes: one per core for cpu, and one for gpu.")
    ] = None,
    log_level: Literal["debug", "info", "warning", "error"] = "info",
) -> None:
    """Serve one queue until stopped."""
    settings, address = _connection(redis, model=model, device=device)
    _check_for_celery(address)
    command = worker_command(queue, concurrency, log_level, f"{queue}-{os.getpid()}")
    _become(command, settings.process_environment())


def flower(
    redis: options.RedisUrl = None,
    address: Address = "127.0.0.1",
    port: Port = FLOWER_PORT,
    basic_auth: Annotated[
        str | None,
        typer.Option(envvar="FLOWER_BASIC_AUTH", metavar="USER:PASSWORD", help="Ask for a login."),
    ] = None,
) -> None:
    """Show a fleet's workers and tasks in a browser, read-only."""
    if basic_auth is not None and not all(basic_auth.partition(":")):
        raise InputError("Expected --basic-auth to be USER:PASSWORD.")
    if address not in _LOOPBACK and not basic_auth:
        raise InputError(f"Flower on {address!r} would be open to others. Give --basic-auth.")
    settings, server = _connection(redis)
    _check_for_celery(server)
    login = {"FLOWER_BASIC_AUTH": basic_auth} if basic_auth else {}
    _become(flower_command(address, port), settings.process_environment() | login)


def doctor(
    redis: options.RedisUrl = None,
    quick: Annotated[
        bool,
        typer.Option("--quick", help="Only check that Redis answers, and this host's models load."),
    ] = False,
    queue: Annotated[
        Queue | None, typer.Option(help="With --quick: and that a worker on this host serves it.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Check a fleet. The exit status is 3 if it has a problem."""
    from scaudit_fleet.monitoring.doctor import examine
    from scaudit_fleet.report.document import write_document
    from scaudit_fleet.store.fleet import present_workers, with_model

    _, address = _connection(redis)
    with address.explained(), address.connect(patient=False) as client:
        if quick:
            here = [each for each in present_workers(client) if each.host == socket.gethostname()]
            here = [with_model(client, each) for each in here if queue in (None, *each.queues)]
            if broken := next((each for each in here if each.fault), None):
                raise FleetError(f"Worker {broken.name} takes no work. {broken.fault}")
            if queue and not here:
                raise FleetError(f"No worker on this host serves the {queue} queue.")
            return
        found = examine(client)
    if as_json:
        write_document(sys.stdout.buffer, found)
    else:
        print(f"Redis at {address}:", ", ".join(f"{k} {v}" for k, v in found.redis.items()))
        print(
            "Queued:", ", ".join(f"{depth} on {name}" for name, depth in found.queue_depths.items())
        )
        rows = [
            {
                "worker": each.name,
                "queues": ", ".join(each.queues),
                "version": each.version,
                "device": each.model and each.model.device,
                "model": each.model.name if each.model else "loading" * ("gpu" in each.queues),
            }
            for each in found.workers
        ]
        show_rows(rows, ["worker", "queues", "version", "device", "model"], as_json=False)
        lines = [f"Problem: {each}" for each in found.problems] + [
            f"Warning: {each}" for each in found.warnings
        ]
        print("\n".join(lines) or "No problem found.")
    if found.problems:
        raise typer.Exit(FAILED)


def metrics(
    redis: options.RedisUrl = None, address: Address = "127.0.0.1", port: Port = 9808
) -> None:
    """Serve the fleet's metrics to Prometheus."""
    from prometheus_client import CollectorRegistry, start_http_server

    from scaudit_fleet.monitoring.prometheus import FleetCollector

    registry = CollectorRegistry()
    registry.register(FleetCollector(_connection(redis)[1].connect(patient=False)))
    start_http_server(port, address, registry)
    note(f"Serving http://{address}:{port}/metrics")
    signal.pause()
