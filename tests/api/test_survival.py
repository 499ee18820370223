"""Kills, restarts and outages. benchmarks/chaos.py does the same with 10,000 rows."""

import json
import os
import signal
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sgieval import Client, Grader
from tests.processes import comparable
from tests.samples import ROOT, jsonl, judged, ruled
from tests.scripted_judge import Held, approve, by_number, number_of
from tests.waiting import wait_until

KILLER = """
import os, time
from pydantic import RootModel
from sgieval.rubrics import Assessment, Measurement, Params, Rubric

def measure(case):
    time.sleep(0.2 if case.submission.response == "fatal" else 0.6)
    if case.submission.response == "fatal":
        os._exit(9)
    return Measurement(combine=lambda _: Assessment(score=1, criteria=[]))

KILLER = Rubric(
    name="killer", version="1", summary="", reference=RootModel[str],
    params=Params, example={}, measure=measure
)
"""


def undisturbed(rows, monkeypatch):
    monkeypatch.setenv("SGIEVAL_CACHE", "false")
    monkeypatch.delenv("SGIEVAL_REDIS_URL", raising=False)
    return comparable(grade.model_dump() for grade in Grader().grade_many(rows))


def test_a_killed_server_finishes_its_jobs_and_pays_for_no_answer_twice(judge, serve, monkeypatch, tmp_path):
    monkeypatch.setenv("SGIEVAL_JUDGES", "openai:quick,openai:slow")
    judge.script = held = Held(lambda request: request["model"] == "slow", by_number)
    rows = [judged(n) if n % 10 == 0 else ruled(n) for n in range(100)]
    first = serve()
    batch = first.batch(rows)
    single = first.post("/grade?wait=0", json=judged(300)).headers["location"]
    wait_until(lambda: len(judge.requests) == 22 and first.done(batch) == 90)
    cache = sqlite3.connect(tmp_path / "home/replies.sqlite3")
    wait_until(lambda: cache.execute("SELECT count(*) FROM replies").fetchone() == (11,))
    late = first.batch(rows)
    first.kill()
    held.release()

    second = serve()
    grades, again = second.finish(batch), second.finish(late)
    assert second.get(f"{single}?wait=100").json()["score"] == 1
    assert Counter(request["model"] for request in judge.requests) == {"quick": 11, "slow": 22}
    assert comparable(grades) == comparable(again) == undisturbed(rows, monkeypatch)


def test_every_row_gets_one_grade_though_a_worker_the_api_and_redis_are_killed(
    redis, judge, serve, work, monkeypatch
):
    monkeypatch.setenv("SGIEVAL_REDELIVERY_SECONDS", "4")
    monkeypatch.setenv("SGIEVAL_CONCURRENCY", "4")
    judge.script = held = Held(then=by_number)
    rows = [judged(n) if n % 5 == 0 else ruled(n) for n in range(300)]
    workers, server = [work() for _ in range(3)], serve()
    batch = server.batch(rows)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(Client(server.url, retry_seconds=120).grade, judged(600))
        wait_until(lambda: len(judge.requests) == 12 and server.metric('queue_depth{lane="single"'))
        workers[0].kill()
        server.kill()
        redis.kill()
        held.release()  # The answers come while they cannot be stored.

        server = serve(server.port)
        refused = [server.get("/readyz"), server.get(batch), server.post("/grade", json=judged())]
        assert [(each.status_code, each.headers["retry-after"]) for each in refused] == [(503, "2")] * 3
        assert (server.get("/healthz").status_code, server.post("/grade", json=ruled()).status_code) == (
            200,
            200,
        )
        redis.start()
        grades = server.finish(batch)
        assert waiting.result().score == 1
    assert (server.get("/readyz").status_code, server.metric("grades_total")) == (200, 300 + 2)
    assert server.metric("queue_depth") == 0
    for process in (server, *workers):
        assert redis.password not in process.log
        assert [line for line in process.lines if "exception" in line] == []
    assert comparable(grades) == undisturbed(rows, monkeypatch)


def test_a_worker_with_a_long_job_takes_others_after_an_outage_even_if_its_queue_is_lost(
    redis, judge, serve, work
):
    judge.script = held = Held(lambda request: number_of(request) == 0)
    worker, server = work(), serve()
    long = server.post("/grade?wait=0", json=judged(0)).headers["location"]
    wait_until(lambda: judge.requests)
    redis.kill()
    worker.says("Redis cannot be used")
    redis.start()
    wait_until(lambda: server.get("/readyz").is_success)
    other = server.post("/grade?wait=0", json=judged(1)).headers["location"]
    redis.client.delete(*redis.client.keys("sgieval:single:*"))
    assert server.get(f"{other}?wait=100").json()["score"] == 1
    held.release()
    assert (server.get(f"{long}?wait=100").json()["score"], len(judge.requests)) == (1, 2)


def test_a_row_that_keeps_killing_its_worker_is_an_error_and_its_neighbours_are_not(
    redis, serve, work, monkeypatch, tmp_path
):
    (tmp_path / "killer.py").write_text(KILLER)
    (tmp_path / "killer-1.dist-info").mkdir()
    (tmp_path / "killer-1.dist-info/METADATA").write_text("Name: killer\nVersion: 1\n")
    (tmp_path / "killer-1.dist-info/entry_points.txt").write_text(
        "[sgieval.rubrics]\nkiller = killer:KILLER\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("SGIEVAL_REDELIVERY_SECONDS", "1")
    workers, server = [work()], serve()
    batch = server.batch(
        {"rubric": "killer", "response": text, "reference": ""} for text in ("a", "fatal", "b")
    )

    def supervise():
        if not workers[-1].is_alive:
            workers.append(work())
        return server.done(batch) == 3

    wait_until(supervise)
    outcomes = [grade["score"] or grade["error"]["code"] for grade in server.results(batch)]
    assert (outcomes, len(workers)) == ([1, "worker_died", 1], 5)


@pytest.mark.parametrize("on_redis", [False, True], ids=["embedded", "redis"])
def test_sigterm_finishes_what_it_can_and_hands_back_the_rest(
    on_redis, request, judge, serve, work, monkeypatch
):
    monkeypatch.setenv("SGIEVAL_DRAIN_SECONDS", "5" if on_redis else "3600")
    monkeypatch.setenv("SGIEVAL_REDELIVERY_SECONDS", "3600")
    quick, slow = Held(), Held()
    judge.script = lambda request: [quick, slow][number_of(request)](request)
    worker = on_redis and request.getfixturevalue("redis") and work()
    server = serve()
    stopping = worker or server
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(server.post, "/grade?wait=110", json=judged(n)) for n in (0, 1)]
        wait_until(lambda: len(judge.requests) == 2)
        stopping.process.send_signal(signal.SIGTERM)
        stopping.says("Draining")
        quick.release()
        assert waiting[0].result().json()["score"] == 1
        assert (worker.process.wait(120) if on_redis else server.terminate()) == 0
        assert "Handing back" in stopping.log
        assert "Traceback" not in stopping.log
        judge.script = approve
        slow.release()
        if on_redis:
            work()
            assert waiting[1].result().json()["score"] == 1
        else:
            assert serve().get(f"{waiting[1].result().headers['location']}?wait=100").json()["score"] == 1
    assert len(judge.requests) == 3


@pytest.mark.parametrize("on_redis", [False, True], ids=["sqlite", "redis"])
def test_a_store_of_format_1_opens_whole_and_its_batch_is_finished(
    on_redis, request, serve, work, monkeypatch
):
    """The two files are what a killed service left. They stay as they are when the format changes."""
    monkeypatch.setenv("SGIEVAL_API_KEYS", "the-key")
    if on_redis:
        client = request.getfixturevalue("redis").client
        for line in (ROOT / "tests/data/jobs-format-1.redis.jsonl").read_text().splitlines():
            client.execute_command(*json.loads(line))
        work()
    else:
        Path("home").mkdir()
        sqlite3.connect("home/jobs.sqlite3").executescript(
            (ROOT / "tests/data/jobs-format-1.sql").read_text()
        )
    server = serve()
    server.headers.update({"Authorization": "Bearer the-key", "Idempotency-Key": "stored"})
    batch = server.post("/batches", content=jsonl([ruled(0), judged(1)]) + "{\n").headers["location"]
    stored = "".join(path.read_text() for path in ROOT.glob("tests/data/jobs-format-1.*"))
    assert batch.removeprefix("/batches/") in stored
    assert [grade["status"] for grade in server.finish(batch)] == ["graded", "partial", "invalid"]
