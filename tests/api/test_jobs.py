"""Jobs and batches through HTTP, on the embedded worker and on Redis."""

import itertools
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sgieval import Grader
from tests.processes import comparable
from tests.samples import jsonl, judged, parity, ruled
from tests.scripted_judge import Held, Refuse, approve, text_of
from tests.waiting import wait_until


@pytest.fixture(params=["embedded", "redis"])
def start(request, judge, serve, work):
    def start():
        if request.param == "redis":
            request.getfixturevalue("redis")
            work()
        return serve()

    return start


def is_slow(request):
    return "slow" in text_of(request)


def slow(number):
    return judged(number, response=f"The slow powerhouse {number}")


def test_the_life_of_single_submissions_and_of_a_batch(start, judge, monkeypatch):
    monkeypatch.setenv("SGIEVAL_PRICES", '{"scripted": [1, 10]}')
    judge.script = held = Held(is_slow)
    server = start()

    key = {"Idempotency-Key": "once"}
    with ThreadPoolExecutor() as pool:
        replies = list(
            pool.map(lambda _: server.post("/grade?wait=0.1", json=slow(0), headers=key), range(4))
        )
    (place,) = {reply.headers["location"] for reply in replies}
    pending = {"job_id": place.removeprefix("/grades/"), "status": "pending"}
    assert [(each.status_code, each.json()) for each in [*replies, server.get(place)]] == [(202, pending)] * 5
    for other in (slow(1), ruled()):
        assert server.post("/grade", json=other, headers=key).status_code == 409
    settled = [server.post("/grade?wait=0", json=ruled(), headers={"Idempotency-Key": "r"}) for _ in range(2)]
    assert (settled[0].json()["score"], settled[0].text) == (1, settled[1].text)

    rows = [
        ruled(1, metadata={"model": "<b>m</b>"}),
        judged(2),
        slow(3),
        ruled(4, reference=None),
        parity("wet")[0],
    ]
    body = "{broken\n\n" + jsonl(rows)
    accepted, again = (
        server.post("/batches", content=body, headers={"Idempotency-Key": "b"}) for _ in range(2)
    )
    batch = f"/batches/{accepted.json()['batch_id']}"
    assert (accepted.status_code, accepted.json()["total"], again.json()) == (202, 6, accepted.json())
    wait_until(lambda: server.done(batch) == 5)
    assert (server.get(f"{batch}/results").status_code, len(server.results(batch))) == (202, 3)
    assert [server.metric(f'queue_depth{{lane="{lane}"') for lane in ("single", "batch")] == [1, 1]

    with server.stream("GET", f"{batch}/events") as stream:
        events = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
        assert (next(events)["status"], stream.headers["content-type"][:17]) == (
            "running",
            "text/event-stream",
        )
        held.release()
        (last,) = events
    assert (last, last["status"], last["done"]) == (server.get(batch).json(), "finished", 6)
    assert last["summary"]["statuses"] == {"graded": 4, "partial": 0, "error": 0, "invalid": 2}
    means = {(group["rubric"], group["model"]): group["mean"] for group in last["summary"]["groups"]}
    assert (means["answer", "<b>m</b>"], last["summary"]["usage"]["model_calls"]) == (1, 2)
    page = server.get(f"{batch}/report").text
    assert "answer · &lt;b&gt;m&lt;/b&gt;" in page and "<b>" not in page

    assert server.get(f"{place}?wait=100").json()["score"] == 1
    assert (len(judge.requests), server.metric("judge_calls"), server.metric("tokens")) == (3, 3, 360)
    assert server.metric("cost_usd") == pytest.approx(3 * 300e-6)
    assert server.metric("grades_total") == server.metric("grade_seconds_count") == 8
    assert server.metric("queue_depth") == 0
    assert [server.get(path).status_code for path in ("/grades/x", batch.replace("batches", "grades"))] == [
        404
    ] * 2
    assert any(line.get("job_id") == pending["job_id"] for line in server.lines)

    broken, *grades = server.results(batch)
    assert (broken["error"]["line"], grades[3]["error"]["line"], grades[3]["id"]) == (1, 6, "r4")
    del rows[3], grades[3]
    assert comparable(grades) == comparable(grade.model_dump() for grade in Grader().grade_many(rows))


def test_a_full_queue_cancelling_and_retrying(start, judge, monkeypatch):
    monkeypatch.setenv("SGIEVAL_MAX_QUEUE", "20")
    monkeypatch.setenv("SGIEVAL_CONCURRENCY", "2")
    # The first call fails, and the rest are never answered until the end.
    calls = itertools.count()
    held = Held()
    judge.script = lambda request: held(request) if is_slow(request) and next(calls) else Refuse(413)
    server = start()
    assert server.post("/batches", content=jsonl(map(ruled, range(21)))).status_code == 413
    batch = server.batch([ruled(1), *map(slow, range(1, 20))])
    wait_until(lambda: server.done(batch) == 2 and len(judge.requests) == 3)
    refused = server.post("/batches", content=jsonl(map(ruled, range(3))))
    assert (refused.status_code, int(refused.headers["retry-after"]) > 0) == (429, True)

    cancelled = server.post(f"{batch}/cancel").json()
    assert (cancelled["status"], cancelled["done"]) == ("cancelled", 2)
    grades = server.results(batch)
    assert [grade["id"] for grade in grades] == ["r1", *(f"j{n}" for n in range(1, 20))]
    assert sorted(grade["error"]["code"] for grade in grades[1:]) == ["cancelled"] * 18 + ["judge_context"]
    # Both of the judge's slots are free again, though the calls that had them are never answered.
    assert server.post("/grade", json=judged(30)).json()["status"] == "error"

    judge.script, ruled_before = approve, server.results(batch)[0]
    held.release()
    assert server.post(f"{batch}/retry").json()["status"] != "cancelled"
    grades = server.finish(batch)
    assert ([grade["score"] for grade in grades], grades[0]) == ([1] * 20, ruled_before)
    assert server.get(batch).json()["summary"]["statuses"]["graded"] == 20

    judge.script = held = Held()
    codes = [server.post("/grade?wait=0", json=slow(n)).status_code for n in range(40, 61)]
    assert (codes, server.post("/grade", json=ruled()).status_code) == ([202] * 20 + [429], 200)
    held.release()


@pytest.mark.parametrize("limit", ["SGIEVAL_CONCURRENCY=1", "SGIEVAL_JUDGE_RPM=120"])
def test_a_single_submission_goes_ahead_of_the_calls_of_a_batch(limit, judge, serve, monkeypatch):
    monkeypatch.setenv(*limit.split("="))
    judge.script = lambda request: time.sleep(0.5) or approve(request)
    server = serve()
    criteria = [{"name": f"c{n}", "instruction": f"Claim {n} holds."} for n in range(20)]
    server.batch({"rubric": {"criteria": criteria}, "response": f"Row {n}"} for n in range(100))
    asked = wait_until(lambda: len(judge.requests))
    assert server.post("/grade?wait=100", json=slow(0)).json()["score"] == 1
    assert [is_slow(request) for request in judge.requests].index(True) - asked < 16


def test_a_small_batch_does_not_wait_for_a_large_one(serve):
    server = serve()
    large = server.batch(map(ruled, range(20_000)))
    server.finish(server.batch([ruled()]))
    assert server.done(large) < 10_000


def test_an_api_with_other_judges_than_its_workers_leaves_the_grading_to_them(
    redis, judge, work, serve, monkeypatch
):
    work().says("Working")
    monkeypatch.delenv("SGIEVAL_JUDGES")
    server = serve()
    server.says("A worker has other judges")
    assert server.post("/grade", json=judged()).json()["status"] == "graded"
    assert server.post("/grade", json=ruled(reference=None)).status_code == 422


def test_a_batch_is_read_as_people_save_it(serve):
    server = serve()
    rows = [ruled(1), ruled(2, response="µ 2")]
    table = "Run 3\r\nID;Rubric;Response;Reference\r\nr1;answer;1;1\r\n\r\nr2;answer;µ 2;2\r\n"
    expected = comparable(server.finish(server.batch(rows)))
    for body, media_type in [
        (jsonl(rows).replace("\n", "\r\n").encode("utf-16"), ""),
        (json.dumps(rows, indent=2).encode("utf-8-sig"), "application/json"),
        (jsonl(rows).replace('"response"', '"Response"').strip().encode(), ""),
        (table.encode(), "text/csv; charset=utf-8"),
    ]:
        reply = server.post("/batches", content=body, headers={"Content-Type": media_type})
        assert comparable(server.finish(reply.headers["location"])) == expected
    for empty in (b"", b"\n \n", b"[]"):
        assert re.match(
            "the body holds no rows", server.post("/batches", content=empty).json()["detail"][0]["msg"]
        )
    for slip in (
        server.post("/batches", files={"file": jsonl(rows)}),
        server.post("/batches?rubric=x", json=rows),
    ):
        assert slip.status_code == 422
    key = {"Idempotency-Key": "k"}
    unmarked = server.post("/batches", content=table, headers=key).headers["location"]
    assert comparable(server.finish(unmarked)) == expected
    assert (
        server.post("/batches", content=table, headers=key | {"Content-Type": "text/csv"}).status_code == 409
    )
    odd = server.post("/batches", content=b'{"a": "\xb5"}\n' + b"[" * 5000 + b'\n"text"\n{"id": "\\ud83d"}')
    assert [grade["status"] for grade in server.finish(odd.headers["location"])] == ["invalid"] * 4


def test_a_full_redis_still_answers_the_repeat_of_an_accepted_request(redis, serve):
    server = serve()
    key = {"Idempotency-Key": "k"}
    batch = server.batch([ruled()], headers=key)
    redis.client.config_set("maxmemory", int(redis.client.info()["used_memory"] * 1.15))
    assert server.batch([ruled()], headers=key) == batch
    assert server.post("/batches", json=ruled()).status_code == 503
