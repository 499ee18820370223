from tests.loopback import Answer
from tests.machine import require
from tests.processes import free_port
from tests.scripted_judge import Refuse, approve
from tests.waiting import wait_until


def report(cli):
    run = cli("doctor")
    return (
        run.code,
        [tuple(line.split(None, 2)) for line in run.stdout.splitlines() if line[0] != " "],
        run.stdout,
    )


def test_with_nothing_set_it_passes_and_says_what_is_off(cli):
    require("local")
    code, lines, _ = report(cli)
    states = {part: state for state, part, _ in lines}
    assert (code, states["judge"], states["sandbox"], states["store"]) == (0, "off", "ok", "ok")


def test_each_part_is_really_tried_and_each_failure_has_its_cure(cli, judge, sites, monkeypatch):
    judge.script = lambda request: (
        approve(request) if request["model"] == "good" else Refuse(401, "sk-long-secret?")
    )
    up, down = sites(lambda _: {"results": []}), sites(lambda _: Answer("", 400))
    for name, value in {
        "COLUMNS": "500",
        "OPENAI_API_KEY": "sk-long-secret",
        "SGIEVAL_JUDGES": "openai:good,openai:bad,nonsense",
        "SGIEVAL_SEARCH": f"searxng@{up.url},searxng@{down.url}",
        "SGIEVAL_SANDBOX_PYTHON": "no-such-python",
        "SGIEVAL_REDIS_URL": f"redis://:redis-secret@127.0.0.1:{free_port()}",
    }.items():
        monkeypatch.setenv(name, value)
    for runs in (1, 2):
        code, lines, text = report(cli)
        assert (code, len(judge.requests), len(up.visits)) == (1, 2 * runs, runs)
    failed = [(part, words) for state, part, words in lines if state == "failed"]
    assert [part for part, _ in failed] == ["judge", "judge", "sandbox", "search", "redis"]
    assert all("SGIEVAL_" in words for _, words in failed) and "secret" not in text


def test_it_warns_of_a_redis_that_would_lose_jobs_or_has_no_worker(cli, redis, work, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "500")
    redis.client.config_set("appendonly", "no", "maxmemory-policy", "allkeys-lru")
    state, _, words = report(cli)[1][-1]
    assert state == "warning" and all(
        cure in words for cure in ("appendonly", "noeviction", "sgieval worker")
    )
    redis.client.config_set("appendonly", "yes", "maxmemory-policy", "noeviction", "appendfsync", "everysec")
    assert "appendfsync always" in report(cli)[1][-1][2]
    redis.client.config_set("appendfsync", "always")
    worker = work("--heartbeat", tmp_path / "alive")
    wait_until(lambda: (tmp_path / "alive").exists() and report(cli)[1][-1][0] == "ok")
    assert worker.terminate() == 0


def test_a_worker_needs_a_redis_url_that_can_be_read(cli, monkeypatch):
    run = cli("worker")
    assert (run.code, "SGIEVAL_REDIS_URL" in run.stderr) == (2, True)
    for url in ("localhost:1", "redis://:a/b@127.0.0.1:1", "redis://127.0.0.1:1/0?ssl=true"):
        monkeypatch.setenv("SGIEVAL_REDIS_URL", url)
        assert "SGIEVAL_REDIS_URL cannot be read" in report(cli)[1][-1][2]
