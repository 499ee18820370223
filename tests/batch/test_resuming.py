import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.samples import jsonl, judged, ruled
from tests.scripted_judge import Refuse, approve
from tests.waiting import wait_until

OUT = Path("out.jsonl")


@pytest.fixture(autouse=True)
def no_reply_cache(monkeypatch):
    """So that a call that is not repeated was saved by resuming."""
    monkeypatch.setenv("SGIEVAL_CACHE", "false")


def written():
    return [json.loads(line) for line in OUT.read_text().splitlines()]


def test_a_second_run_keeps_what_still_holds_and_redoes_the_rest(grade_file, judge):
    grade_file(jsonl(map(judged, range(3))), "-o", OUT)
    before = written()
    run = grade_file(jsonl([judged(9), judged(0), judged(1, response="An organelle"), judged(2)]), "-o", OUT)
    assert [grade["id"] for grade in written()] == ["j9", "j0", "j1", "j2"]
    assert [written()[1], written()[3]] == [before[0], before[2]]
    assert len(judge.requests) == 5
    assert "2 kept" in run.stderr
    assert [path.name for path in Path().glob("out*")] == ["out.jsonl"]


def test_partial_grades_are_redone_once_there_is_a_judge(grade_file, judge, monkeypatch):
    with monkeypatch.context() as unset:
        unset.delenv("SGIEVAL_JUDGES")
        assert "set SGIEVAL_JUDGES" in grade_file(jsonl([judged()]), "-o", OUT).stderr
    grade_file(jsonl([judged()]), "-o", OUT)
    assert written()[0]["status"] == "graded"


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_goes_on_where_it_stopped(cli, judge, blow):
    Path("rows.jsonl").write_text(jsonl(map(judged, range(6))))
    release = threading.Event()

    def stall_the_last_two(request):
        if "Question 4" in str(request) or "Question 5" in str(request):
            release.wait(120)
        return approve(request)

    judge.script = stall_the_last_two
    command = [sys.executable, "-m", "sgieval", "grade", "rows.jsonl", "-o", OUT]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        try:
            wait_until(lambda: OUT.exists() and OUT.read_text().count("\n") == 4 and len(judge.requests) == 6)
            rival = cli("grade", "rows.jsonl", "-o", OUT)
            process.send_signal(blow)
            process.wait(60)
        finally:
            process.kill()
            release.set()
    assert (rival.code, "Another run" in rival.stderr) == (2, True)
    with OUT.open("a") as torn:
        torn.write('{"format":1,"id":"j4","sta')
    assert cli("grade", "rows.jsonl", "-o", OUT).code == 0
    assert [grade["id"] for grade in written()] == [f"j{number}" for number in range(6)]
    assert len(judge.requests) == 8


def test_a_kill_during_a_resumed_run_loses_no_earlier_grade(cli, judge):
    Path("rows.jsonl").write_text(jsonl(map(judged, range(3))))
    cli("grade", "rows.jsonl", "-o", OUT)
    command = [sys.executable, "-m", "sgieval", "grade", "-", "-o", OUT]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as waiting_for_input:
        wait_until(lambda: OUT.read_text() == "")
        waiting_for_input.kill()
    assert "3 kept" in cli("grade", "rows.jsonl", "-o", OUT).stderr


def test_an_exhausted_quota_stops_the_run_says_why_and_keeps_what_is_done(grade_file, judge, monkeypatch):
    monkeypatch.setenv("SGIEVAL_CONCURRENCY", "1")
    spent = Refuse(429, "You exceeded your current quota", {"code": "insufficient_quota"})
    judge.script = lambda request: approve(request) if len(judge.requests) <= 3 else spent
    rows = jsonl([*map(judged, range(50)), ruled()])
    run = grade_file(rows, "-o", OUT)
    assert (run.code, len(judge.requests)) == (1, 4)
    assert "Stopping: The judge openai:scripted has no quota" in run.stderr
    assert "4 graded, 0 partial, 47 error" in run.stderr
    judge.script = approve
    assert (grade_file(rows, "-o", OUT).code, len(judge.requests)) == (0, 4 + 47)


def test_a_wrong_key_fails_the_run_even_if_only_a_metric_needed_it(grade_file, judge):
    row = {"question": "?", "answer": "1", "steps": ["Count."], "model_answer": "1"}
    judge.replies(Refuse(401))
    assert grade_file(jsonl([row]), "-o", OUT).code == 1
    judge.script = approve
    grade_file(jsonl([row]), "-o", OUT)
    assert written()[0]["metrics"]["step_accuracy"] == 1


def test_max_cost_stops_a_run_cleanly(grade_file, judge, monkeypatch):
    monkeypatch.setenv("SGIEVAL_PRICES", '{"scripted": [1000, 5000]}')
    rows = jsonl(map(judged, range(6)))
    run = grade_file(rows, "-o", OUT, "--max-cost", 0.5)
    assert (run.code, "3 judge calls, 360 tokens, $0.6000" in run.stderr) == (1, True)
    assert (grade_file(rows, "-o", OUT).code, len(judge.requests)) == (0, 6)


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_the_input_is_never_overwritten(cli, link):
    Path("rows.jsonl").write_text(content := jsonl([ruled()]))
    getattr(OUT, link)("rows.jsonl")
    for target in ("rows.jsonl", OUT):
        run = cli("grade", "rows.jsonl", "-o", target)
        assert (run.code, "also an input" in run.stderr) == (2, True)
    assert Path("rows.jsonl").read_text() == content


@pytest.mark.parametrize(
    "content", [jsonl([ruled()]), "[\n  {}\n]", "\nnotes\n", '{"format":2,"status":"new"}\n']
)
def test_a_file_that_holds_something_else_is_never_overwritten(grade_file, content):
    OUT.write_text(content)
    assert grade_file(jsonl([ruled()]), "-o", OUT).code == 2
    assert OUT.read_text() == content
    assert not Path("out.jsonl.resume").exists()


@pytest.mark.parametrize("slip", ["", '{"output": "1"}'])
def test_a_run_that_grades_nothing_does_not_cost_the_earlier_grades(grade_file, judge, slip):
    grade_file(jsonl([judged()]), "-o", OUT)
    assert "earlier grades wait" in grade_file(slip, "-o", OUT).stderr
    assert "1 kept" in grade_file(jsonl([judged()]), "-o", OUT).stderr
