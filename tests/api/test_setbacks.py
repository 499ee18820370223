"""Judges that fail while a queue is waiting."""

from tests.samples import judged
from tests.scripted_judge import Refuse, approve
from tests.waiting import wait_until


def test_a_batch_outlasts_a_short_outage_and_a_retry_does_not_wait_for_a_halt(judge, serve, monkeypatch):
    monkeypatch.setenv("SGIEVAL_JUDGE_RETRIES", "0")
    monkeypatch.setenv("SGIEVAL_CONCURRENCY", "4")
    judge.replies(Refuse(503, "half an emoji: \ud83d"))
    server = serve()
    batch = server.batch(map(judged, range(60)))
    wait_until(lambda: len(judge.requests) >= 12)
    judge.script = approve
    codes = [grade["error"]["code"] for grade in server.finish(batch) if grade["error"]]
    assert set(codes) <= {"judge_unavailable"} and len(codes) <= 4  # Those before it counted as down.

    judge.replies(Refuse(401))
    batch = server.batch(map(judged, range(100, 110)))
    assert {grade["error"]["code"] for grade in server.finish(batch)} == {"judge_auth"}
    judge.script = approve
    server.post(f"{batch}/retry")
    assert [grade["score"] for grade in server.finish(batch)] == [1] * 10


def test_a_worker_that_cannot_judge_leaves_the_rows_to_one_that_can_for_as_long_as_there_is_one(
    redis, judge, serve, work, monkeypatch
):
    monkeypatch.setenv("SGIEVAL_PRICES", '{"scripted": [1, 1]}')
    monkeypatch.setenv("SGIEVAL_CONCURRENCY", "2")
    with monkeypatch.context() as limited:
        limited.setenv("SGIEVAL_MAX_COST", "0")
        spent = [work(), work()]
    server = serve()
    wait_until(lambda: server.metric("workers") == 2)
    grades = server.finish(server.batch(map(judged, range(20))))
    assert {grade["error"]["code"] for grade in grades} == {"max_cost"}
    assert any("cannot judge (max_cost)" in worker.log for worker in spent)

    work().says("Working")
    wait_until(lambda: server.post("/grade", json=judged(99)).json()["score"])
    assert [grade["score"] for grade in server.finish(server.batch(map(judged, range(80))))] == [1] * 80


def test_a_judge_that_stays_down_ends_the_rows_of_all_workers(redis, judge, serve, work, monkeypatch):
    monkeypatch.setenv("SGIEVAL_JUDGE_RETRIES", "0")
    monkeypatch.setenv("SGIEVAL_OUTAGE_SECONDS", "1")
    monkeypatch.setenv("SGIEVAL_CONCURRENCY", "4")
    judge.replies(Refuse(503))
    workers, server = [work(), work()], serve()
    wait_until(lambda: server.metric("workers") == 2)
    grades = server.finish(server.batch(map(judged, range(40))))
    assert {grade["error"]["code"] for grade in grades} == {"judge_unavailable"}
    assert not any("cannot judge" in worker.log for worker in workers)
