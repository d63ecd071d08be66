"""Each way of running or reaching Redis either works, or is refused at once with its cause."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from scaudit_fleet import Fleet, InputError
from scaudit_fleet.errors import RedisUnavailableError
from scaudit_fleet.monitoring.doctor import examine
from scaudit_fleet.store.connection import RedisAddress
from scaudit_fleet.store.server import server_problems
from scaudit_fleet.workers.server import find_server
from tests.link import Link
from tests.processes import COMMAND, environment, free_port, run_command, until


def scores_a_pair(processes):
    processes.start_worker("cpu")
    with Fleet(processes.url) as fleet:
        return fleet.score(["a b c d"], ["a b c d"], metrics=["bleu"]).result(60).pairs[0].bleu


def test_a_url_with_options(processes):
    processes.start_redis()
    processes.url = f"redis://127.0.0.1:{processes.port}?db=3&health_check_interval=30"
    assert scores_a_pair(processes) == pytest.approx(1)
    assert list(processes.redis.info("keyspace")) == ["db3"]


@pytest.mark.parametrize("query", ["colour=red", "db=three", "ssl_cert_reqs=none"])
def test_an_option_that_cannot_work_is_refused(query):
    with pytest.raises(InputError, match="option"):
        RedisAddress(f"redis://127.0.0.1:1?{query}")


def test_sentinels_with_no_port_have_their_usual_one():
    assert (
        RedisAddress("sentinel://a,b:7/main/2").for_celery
        == "sentinel://a:26379/2;sentinel://b:7/2"
    )


@pytest.mark.parametrize(
    ("guard", "query"),
    [("", ""), ("requirepass hunter2", ""), ("requirepass own", "?sentinel_password=own")],
)
def test_sentinels_with_any_password_or_none(processes, guard, query):
    processes.start_redis("--requirepass", "hunter2")
    (settings := processes.folder / "sentinel.conf").write_text(
        f"port {(port := free_port())}\nbind 127.0.0.1\n{guard}\n"
        f"sentinel monitor main 127.0.0.1 {processes.port} 1\nsentinel auth-pass main hunter2\n"
    )
    processes.start([find_server(), settings, "--sentinel"])
    until(lambda: "+monitor" in processes.log.read_text())
    processes.url = f"sentinel://:hunter2@127.0.0.1:{port}/main{query}"
    assert scores_a_pair(processes) == pytest.approx(1)


@pytest.mark.parametrize(
    ("rule", "named"), [("-info", "'info' command"), ("resetchannels", "allchannels")]
)
def test_a_missing_permission_is_named_before_a_worker_starts(processes, rule, named):
    processes.start_redis()
    processes.redis.execute_command(f"ACL SETUSER fleet on >pw ~* allchannels +@all {rule}")
    done = run_command(
        "worker", "--queue", "cpu", "--redis", processes.url.replace("//", "//fleet:pw@")
    )
    assert (done.returncode, named in done.stderr) == (3, True)


def test_a_server_that_reports_little(processes, monkeypatch):
    processes.start_redis()
    monkeypatch.setattr(redis.Redis, "info", lambda *_: {"redis_version": "7.2.4"})
    assert not [each for each in examine(processes.redis).problems if "Redis" in each]
    assert server_problems({"maxmemory_policy": "volatile-lru"})


def test_a_client_outlasts_a_cut_link_or_says_how_to_resume(processes, tmp_path):
    processes.start_redis()
    (source := tmp_path / "in.jsonl").write_text('{"text": "a b", "reference": "a b"}')
    with Link(processes.port) as link, Fleet(link.url) as fleet, ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(fleet.score(["a b"], ["a b"], metrics=["bleu"]).result, 150)
        command = [*COMMAND, "score", source, "--metric", "bleu", "--redis", link.url]
        hasty = processes.start(
            command, env=environment(no_worker_seconds=3), stderr=subprocess.PIPE, text=True
        )
        until(lambda: processes.redis.llen("cpu") == 2)
        with link.cut():
            said = hasty.communicate(timeout=120)[1]
        processes.start_worker("cpu")
        assert waiting.result().pairs
        assert "Cannot reach Redis" in said
        assert fleet.score_job(re.search(r"`scaudit-fleet result (\w+)`", said)[1]).result(60).pairs


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--maxmemory", "1gb", "--maxmemory-policy", "allkeys-lru"], "noeviction"),
        (["--requirepass", "hunter2"], "refused the login"),
    ],
)
def test_an_unfit_redis_is_refused(processes, options, cause):
    processes.start_redis(*options)
    with Fleet(processes.url) as fleet, pytest.raises(RedisUnavailableError, match=cause):
        fleet.submit(["Fine."])
