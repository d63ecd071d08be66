"""Redis, workers and client on hosts of their own: network namespaces that the test makes."""

import json
import os
import subprocess

import pytest

from scaudit_fleet.workers.server import find_server
from tests.processes import COMMAND, SMALL_MODEL, environment, until
from tests.samples import records, sentences

HOSTS = ["redis", "cpu", "gpu", "doomed", "client"]


def ip(*words):
    subprocess.run(["ip", *words], check=True, capture_output=True)


@pytest.fixture
def network(program):
    """Each host's namespace. They hang on a bridge in one more, off this machine's network."""
    program("ip")
    names = {host: f"scaudit-{os.getpid()}-{host}" for host in ["switch", *HOSTS]}
    try:
        ip("netns", "add", names["switch"])
    except subprocess.CalledProcessError:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("network namespaces need root")
    switch = ["-n", names["switch"], "link"]
    try:
        ip(*switch, "add", "bridge0", "up", "type", "bridge")
        for number, host in enumerate(HOSTS, 1):
            ip("netns", "add", names[host])
            ip(*switch, "add", host, "type", "veth", "peer", "name", "eth0", "netns", names[host])
            ip(*switch, "set", host, "master", "bridge0", "up")
            ip("-n", names[host], "address", "add", f"10.77.0.{number}/24", "dev", "eth0")
            ip("-n", names[host], "link", "set", "eth0", "up")
        yield names
    finally:
        for name in names.values():
            subprocess.run(["ip", "netns", "delete", name], capture_output=True)


def test_a_job_over_tls_survives_a_worker_being_cut_off(network, processes, program, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=redis -addext subjectAltName=IP:10.77.0.1"
    )
    subprocess.run(
        [program("openssl"), *request.split(), "-keyout", key, "-out", certificate], check=True
    )
    url = "rediss://:hunter2@10.77.0.1:6380/0"
    settings = {
        "redis": f"{url}?ssl_ca_certs={certificate}",
        "model": SMALL_MODEL,
        "lease_seconds": 3,
    }

    def on(host, *command, **options):
        (home := tmp_path / host).mkdir(exist_ok=True)
        variables = environment(**settings) | {"TMPDIR": str(home)}
        inside = ["ip", "netns", "exec", network[host], *command]
        return processes.start(inside, cwd=home, env=variables, **options)

    def client(*arguments, text=""):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return on("client", *COMMAND, *arguments, text=True, **pipes).communicate(text, timeout=150)

    tls = ["--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    on(
        "redis",
        find_server(),
        "--port",
        "0",
        "--tls-port",
        "6380",
        *tls,
        "--requirepass",
        "hunter2",
        "--save",
        "",
    )
    until(lambda: "Ready to accept" in processes.log.read_text())
    assert "CERTIFICATE_VERIFY_FAILED" in client("doctor", "--redis", url)[1]
    on("cpu", *COMMAND, "worker", "--queue", "cpu", "--concurrency", "1")
    on("doomed", *COMMAND, "worker", "--queue", "gpu")
    rows = json.dumps(records([" ".join(sentences(8, seed)) for seed in range(600)]))
    job = client("submit", "-", text=rows)[0].strip()

    until(lambda: "-embed-0] received" in processes.log.read_text())
    ip("-n", network["switch"], "link", "set", "doomed", "down")
    on("gpu", *COMMAND, "worker", "--queue", "gpu")

    survived = json.loads(client("result", job, "--json")[0])
    assert (
        survived["responses"] == json.loads(client("run", "-", "--json", text=rows)[0])["responses"]
    )
    assert "Sending" in processes.log.read_text()
    assert "hunter2" not in processes.log.read_text()
