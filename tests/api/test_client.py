"""`Client` and `sgieval grade --server`."""

import asyncio
import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sgieval import Client, Grader, Submission
from tests.loopback import Answer, in_turn
from tests.processes import Process, comparable, free_port
from tests.samples import jsonl, judged, parity, ruled
from tests.scripted_judge import Held
from tests.waiting import wait_until


def dumped(grades):
    return comparable(grade.model_dump() for grade in grades)


def test_it_gives_what_a_grader_gives(judge, serve, monkeypatch, tmp_path):
    monkeypatch.setenv("SGIEVAL_API_KEYS", "the-key")
    monkeypatch.setenv("SGIEVAL_MAX_QUEUE", "4")
    (tmp_path / "own.yaml").write_text("criteria:\n  - name: clear\n    instruction: It is clear.\n")
    rows = [
        judged(),
        Submission(**ruled(1)),
        ruled(2, reference=np.float32(2), metadata={"loss": float("nan"), "text": "a\u2028b\x85\ud83d"}),
        ruled(3, reference=None),
        ruled(4, reference='["4", "5"]'),
        ruled(5, rubric=tmp_path / "own.yaml"),
        ruled(6, response=None),
        ["no row"],
        {"id": "no rubric"},
        parity("choice")[0],
    ]
    expected, url = dumped(Grader().grade_many(rows)), serve().url
    client = Client(url, api_key="the-key")

    async def in_a_loop():
        return (
            await client.agrade_many(rows),
            await asyncio.gather(*map(client.agrade, rows)),
            client.grade_many(rows),
        )

    for grades in (*asyncio.run(in_a_loop()), map(client.grade, rows)):
        assert dumped(grades) == expected
    assert client.grade_many([]) == []
    for wrong, problem in [
        (Client(url), "SGIEVAL_API_KEY"),
        (Client(f"{url}/v1", api_key="the-key"), "address"),
    ]:
        for call in (lambda each: each.grade(ruled()), lambda each: each.grade_many([ruled()])):
            with pytest.raises(ValueError, match=problem):
                call(wrong)


def test_it_retries_under_one_key_and_waits_through_202s(sites, grade):
    pending, result = Answer({"job_id": "j", "status": "pending"}, 202), grade(ruled())
    busy = [Answer("", code, {"Retry-After": "0.05"}) for code in (503, 429, 502)]
    cut_off = Answer("{", 200, {"Content-Length": "99"})
    site = sites(in_turn(*busy, cut_off, pending, busy[0], pending, result.model_dump_json()))
    assert Client(f"{site.url}/under/").grade(ruled()) == result
    assert [visit.path for visit in site.visits] == ["/under/grade"] * 5 + ["/under/grades/j"] * 3
    (key,) = {visit.headers["Idempotency-Key"] for visit in site.visits[:5]}
    assert key


def test_an_outage_a_lost_job_or_a_timeout_is_an_error_and_never_a_score(sites):
    pending = Answer({"job_id": "j", "batch_id": "b"}, 202)
    endless = sites(lambda visit: Answer("", 202) if "results" in visit.path else pending)
    for client, code in [
        (Client(f"http://user:hidden@127.0.0.1:{free_port()}", retry_seconds=0.2), "server_unavailable"),
        (
            Client(sites(lambda visit: Answer("", 404) if visit.path.count("/") > 1 else pending).url),
            "job_lost",
        ),
        (Client(endless.url, timeout=1), "timeout"),
    ]:
        grades = [client.grade(ruled(0)), *client.grade_many([ruled(1), ruled(2)])]
        assert [(each.id, each.score, each.error.code) for each in grades] == [
            (f"r{n}", None, code) for n in range(3)
        ]
        assert "hidden" not in grades[0].error.message
    assert "/batches/b/cancel" in [visit.path for visit in endless.visits]


def test_a_timeout_keeps_the_grades_behind_a_slow_row(judge, serve):
    judge.script = held = Held()
    server = serve()
    Client(server.url).grade_many([ruled()])
    grades = Client(server.url, timeout=5).grade_many([judged(), ruled(), ruled()])
    assert [grade.score or grade.error.code for grade in grades] == ["timeout", 1, 1]
    assert server.metric("queue_depth") == 0
    held.release()


def test_it_imports_nothing_heavy(sites, grade):
    site = sites(lambda _: grade(ruled()).model_dump_json())
    code = f"import sys, sgieval; assert sgieval.Client({site.url!r}).grade({ruled()}).score\n"
    code += "print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    heavy = "docker docket fastapi langchain_core langgraph numpy onnxruntime openai"
    heavy += " pint pyarrow pymupdf redis scipy"
    assert "httpx2" in loaded and not loaded & set(heavy.split())


def test_the_command_grades_and_resumes_by_the_servers_judges_and_rubrics(
    judge, serve, cli, monkeypatch, started
):
    Path("rubrics").mkdir()
    Path("rubrics/lab.yaml").write_text("criteria:\n  - name: clear\n    instruction: It is clear.\n")
    monkeypatch.setenv("SGIEVAL_RUBRICS", "rubrics")
    Path("rows.jsonl").write_text(
        jsonl([ruled(0), judged(1), ruled(2, rubric="lab"), ruled(3, reference=None)]) + "{\n"
    )
    options = ["rows.jsonl", "--model", "m", "--param", "tolerance=0.1"]
    local, server = cli("grade", *options), serve()
    monkeypatch.setenv("SGIEVAL_JUDGES", "openai:other")
    other = serve()
    monkeypatch.delenv("SGIEVAL_RUBRICS")
    monkeypatch.delenv("SGIEVAL_JUDGES")

    remote = cli("grade", *options, "--server", server.url)
    assert (remote.code, comparable(remote.grades)) == (1, comparable(local.grades))
    Path("out.jsonl").write_text(remote.stdout)
    assert "3 kept" in cli("grade", *options, "--server", server.url, "-o", "out.jsonl").stderr
    assert Path("out.jsonl").read_text() == remote.stdout
    assert "kept" not in cli("grade", *options, "--server", other.url, "-o", "out.jsonl").stderr
    assert json.loads(Path("out.jsonl").read_text().split("\n")[1])["provenance"]["judges"] == [
        "openai:other"
    ]
    for wrong, problem in [(["--dry-run"], "this machine"), (["--rubric", "labs"], "lab, novelty")]:
        run = cli("grade", "rows.jsonl", "--server", server.url, *wrong)
        assert (run.code, problem in run.stderr) == (2, True)

    judge.script, asked = (held := Held()), len(judge.requests)
    Path("rows.jsonl").write_text(jsonl(map(judged, range(100, 200))))
    started.append(
        run := Process(sys.executable, "-m", "sgieval", "grade", "rows.jsonl", "--server", server.url)
    )
    wait_until(lambda: len(judge.requests) > asked)
    run.process.send_signal(signal.SIGINT)
    assert (run.process.wait(120), server.metric("queue_depth")) == (130, 0)
    held.release()
