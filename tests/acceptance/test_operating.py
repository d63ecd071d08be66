import json
import os
import re
import signal
import stat
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import suppress

import kubernetes_validate
import psutil
import pytest
import yaml
from cloudcoil.models.keda.v1alpha1 import ScaledObject
from cloudcoil.models.prometheus_operator.v1 import ServiceMonitor

from scaudit_fleet import Fleet
from scaudit_fleet.workers.server import find_server
from tests.processes import COMMAND, ROOT, SMALL_MODEL, free_port, run_command, until
from tests.samples import sentences


def fetch(url):
    with suppress(urllib.error.URLError, ConnectionError):
        return urllib.request.urlopen(url, timeout=10).read().decode()


def start_up(processes, data, port):
    command = [*COMMAND, "up", "--data", data, "--flower-port", str(port), "--model", SMALL_MODEL]
    up = processes.start(command, stdout=subprocess.PIPE, text=True)
    banner = "".join(up.stdout.readline() for _ in range(3))
    return up, re.search(r"REDIS=(\S+)", banner)[1]


def test_up_runs_a_fleet_that_heals_stops_cleanly_and_keeps_its_collections(processes, browser):
    data, port = processes.folder / "data", free_port()
    up, url = start_up(processes, data, port)
    flower = f"http://127.0.0.1:{port}"
    until(lambda: "gpu0" in (fetch(f"{flower}/workers?json=1") or ""))
    with Fleet(url) as fleet:
        job = fleet.submit([f"{text} Quinquereme." for text in sentences(30)], collection="kept")
        clusters = len(job.result(timeout=120).clusters)

        page = browser.new_page()
        page.goto(f"{flower}/tasks")
        until(
            lambda: (
                page.reload()
                and page.wait_for_selector("tbody a")
                and "scaudit.merge" in page.content()
            )
        )
        assert f"'job': '{job.id}'" in page.content()
        pages = [
            page.content(),
            fetch(f"{flower}/tasks/datatable?draw=1&start=0&length=99&search[value]="),
        ]
        assert "Quinquereme" not in str(pages)

        (server,) = (each for each in psutil.Process(up.pid).children() if "-server" in each.name())
        server.kill()
        assert "Restarted redis" in up.stdout.readline()
        assert fleet.submit(["Still here."]).result(timeout=120).clusters

    doctor = run_command("doctor", "--redis", url, "--json")
    assert doctor.returncode == 0, doctor.stdout
    assert SMALL_MODEL in doctor.stdout
    family = psutil.Process(up.pid).children(recursive=True)
    up.send_signal(signal.SIGINT)
    assert up.wait(90) == 0
    assert not [each for each in family if each.is_running() and each.status() != "zombie"]
    assert stat.S_IMODE(data.stat().st_mode) == 0o700
    assert not [
        path for path in data.rglob("*") if path.is_file() and b"Quinquereme" in path.read_bytes()
    ]

    up, url = start_up(processes, data, port)
    with Fleet(url) as fleet:
        assert fleet.collection("kept").info().clusters == clusters
    up.terminate()
    assert up.wait(90) == 0


def test_flower_refuses_an_open_address_without_a_login():
    done = run_command("flower", "--address", "0.0.0.0", "--redis", "redis://127.0.0.1:1")
    assert (done.returncode, "--basic-auth" in done.stderr) == (2, True)


def test_doctor_gives_a_remedy_for_each_problem(processes):
    processes.start_redis("--maxmemory", "1gb", "--maxmemory-policy", "volatile-lru")
    done = run_command("doctor", "--redis", processes.url)
    assert done.returncode == 3
    for remedy in ("noeviction", "appendonly", "worker --queue cpu", "worker --queue gpu"):
        assert remedy in done.stdout
    assert run_command("doctor", "--quick", "--redis", processes.url).returncode == 0
    assert (
        run_command("doctor", "--quick", "--queue", "cpu", "--redis", processes.url).returncode == 3
    )


def test_redis_cluster_is_refused_with_the_reason(processes):
    processes.start_redis("--cluster-enabled", "yes", "--cluster-port", str(free_port()))
    done = run_command("submit", "-", "--redis", processes.url, input="Fine.")
    assert (done.returncode, "Redis Cluster" in done.stderr) == (3, True)


def test_the_compose_files_commands_make_a_working_fleet(processes, program):
    """As plain processes, with only the addresses changed to this machine's loopback."""
    secrets = {"REDIS_PASSWORD": "hunter2", "FLOWER_LOGIN": "ada:lovelace"}
    files = [f"--file={ROOT}/docker/{name}" for name in ("compose.yml", "compose.gpu.yml")]
    resolved = subprocess.check_output(
        [program("docker-compose"), *files, "config"], env=os.environ | secrets
    )
    services = yaml.safe_load(resolved)["services"]
    assert "ports" not in services["redis"]
    built = [each["image"] for each in services.values() if "build" in each]
    assert sorted(built) == ["scaudit-fleet:cpu", "scaudit-fleet:cuda"]
    links = {"SCAUDIT_FLEET_REDIS_PORT": "tcp://x:1", "SCAUDIT_FLEET_REDIS_SERVICE_HOST": "x"}
    processes.start_redis(
        *services["redis"]["command"][2:], configuration=ROOT / "config" / "redis.conf"
    )
    ports = {"flower": free_port(), "metrics": free_port()}
    for name in ("cpu", "gpu", "flower", "metrics"):
        own = services[name]["environment"].items()
        variables = (
            os.environ
            | links
            | {k: v.replace("redis:6379", f"127.0.0.1:{processes.port}") for k, v in own}
        )
        arguments = [word.replace("0.0.0.0", "127.0.0.1") for word in services[name]["command"]]
        processes.start(
            [*COMMAND, *arguments, *["--port", str(ports.get(name))] * (name in ports)],
            env=variables,
        )

    with Fleet(variables["SCAUDIT_FLEET_REDIS"]) as fleet:
        assert fleet.submit(sentences(20)).result(timeout=120).clusters
    for name in ("cpu", "gpu"):
        assert (
            run_command(*services[name]["healthcheck"]["test"][2:], env=variables).returncode == 0
        )
    until(lambda: fetch(f"http://127.0.0.1:{ports['flower']}/healthcheck"))
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(f"http://127.0.0.1:{ports['flower']}/tasks")

    metrics = fetch(f"http://127.0.0.1:{ports['metrics']}/metrics")
    assert 'scaudit_jobs_ended_total{state="done"} 1.0' in metrics
    assert 'scaudit_units_total{stage="embed"} 1.0' in metrics
    rules = (ROOT / "config" / "alerts.yml").read_text() + (
        ROOT / "docker/kubernetes/scaling.yml"
    ).read_text()
    assert all(f"\n{name}" in metrics for name in re.findall(r"scaudit_\w+", rules))

    celery = [
        sys.executable,
        "-m",
        "celery",
        "-A",
        "scaudit_fleet.workers",
        "inspect",
        "conf",
        "--json",
        "-t",
        "3",
    ]
    inspected = subprocess.check_output(celery, env=variables, text=True)
    assert len(json.loads(inspected)) == 2
    assert "hunter2" not in inspected + processes.log.read_text()


def test_the_alert_rules_and_the_manifests_are_valid(program):
    subprocess.run([program("promtool"), "check", "rules", ROOT / "config/alerts.yml"], check=True)
    folder = ROOT / "docker" / "kubernetes"
    workloads = list(yaml.safe_load_all((folder / "fleet.yml").read_text()))
    for each in workloads:
        kubernetes_validate.validate(each, kubernetes_validate.utils.latest_version(), strict=True)
    scaled = list(yaml.safe_load_all((folder / "scaling.yml").read_text()))
    monitor = yaml.safe_load((folder / "monitor.yml").read_text())
    # Both models are generated from their projects' own schemas.
    for kind, each in [(ServiceMonitor, monitor), *((ScaledObject, each) for each in scaled)]:
        kind.model_validate(each, extra="forbid")
    assert monitor["spec"]["selector"]["matchLabels"] == workloads[-1]["metadata"]["labels"]
    assert {each["spec"]["scaleTargetRef"]["name"] for each in scaled} < {
        w["metadata"]["name"] for w in workloads
    }


def test_a_job_survives_a_sentinel_failover(processes):
    master, replica_port, sentinel_port = processes.start_redis(), free_port(), free_port()
    local = ["--bind", "127.0.0.1", "--dir", processes.folder, "--save", ""]
    processes.redis.config_set("repl-diskless-sync-delay", 0)
    processes.start(
        [
            find_server(),
            "--port",
            str(replica_port),
            *local,
            "--replicaof",
            "127.0.0.1",
            str(processes.port),
        ]
    )
    until(lambda: processes.redis.info("replication").get("slave0", {}).get("state") == "online")
    (settings := processes.folder / "sentinel.conf").write_text(
        f"port {sentinel_port}\nbind 127.0.0.1\n"
        f"sentinel monitor fleet 127.0.0.1 {processes.port} 1\n"
        "sentinel down-after-milliseconds fleet 1000\n"
    )
    processes.start([find_server(), settings, "--sentinel"])
    until(lambda: "+slave" in processes.log.read_text())
    processes.url = f"sentinel://127.0.0.1:{sentinel_port}/fleet"
    for queue in ("cpu", "gpu"):
        processes.start_worker(queue, model=SMALL_MODEL, lease_seconds=3)

    texts = [" ".join(sentences(8, seed)) for seed in range(600)]
    with Fleet(processes.url) as fleet:
        job = fleet.submit(texts)
        until(lambda: "embed" in job.status().progress)
        processes.kill(master)
        survived = job.result(timeout=150)
        assert survived.responses == fleet.submit(texts).result(timeout=150).responses
    assert "+switch-master" in processes.log.read_text()
