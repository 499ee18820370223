"""A large file's rows are shared among processes, and nothing in the result shows it."""

import json
import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from sgieval import Grade
from sgieval.batch.crew import Crew
from sgieval.settings import load_settings
from tests.processes import comparable
from tests.samples import jsonl, judged, parity, ruled
from tests.waiting import wait_until

DEEP = '{"rubric": "answer", "response": "1", "reference": ' + "[" * 600 + "]" * 600 + "}\n"
AT_ONCE = "from sgieval.batch import local; local._ALONE_SECONDS = 0; from sgieval.cli.main import app; app()"


def members(parent):
    return [each for each in parent.children() if "spawn_main" in str(each.as_dict(["cmdline"]))]


def test_shared_and_resumed_rows_get_the_grades_of_one_process(grade_file, judge, monkeypatch):
    wet = parity("wet")[:70]
    rows = jsonl([ruled(), *wet[:40], judged(1), {"rubric": "nope"}]) + "not JSON\n" + jsonl(wet[40:]) + DEEP
    monkeypatch.setenv("SGIEVAL_PROCESSES", "1")
    alone = grade_file(rows).grades

    settled, settle = [], Crew.settle
    monkeypatch.setattr(Crew, "is_ready", True)
    monkeypatch.setattr(
        Crew, "settle", lambda *given: (settled.append(each) or each for each in settle(*given))
    )
    monkeypatch.setattr("sgieval.batch.local._ALONE_SECONDS", 0)
    monkeypatch.setenv("SGIEVAL_PROCESSES", "2")
    grade_file(jsonl(wet[10:15]), "-o", "out.jsonl")
    run = grade_file(rows, "-o", "out.jsonl")
    shared = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert comparable(shared) == comparable(alone)
    assert "5 kept" in run.stderr
    assert sum(isinstance(row, Grade) for row, _ in settled) > 50


def test_the_rows_of_a_member_that_dies_come_back_as_they_were():
    earlier, rows = members(psutil.Process()), [(ruled(number), number) for number in range(900)]
    with closing(Crew(load_settings(processes=3))) as crew:
        results = crew.settle(iter(rows), lambda row: row)
        first = next(results)
        next(each for each in members(psutil.Process()) if each not in earlier).kill()
        results = [first, *results]
    assert [tag for _, tag in results] == list(range(900))
    assert all(row == ruled(tag) or (row.id, row.score) == (f"r{tag}", 1) for row, tag in results)
    assert {type(row) for row, _ in results} == {Grade, dict}


def test_the_caller_takes_rows_while_its_members_are_busy():
    rows = [(row, number) for number, row in enumerate(parity("wet") * 3)]
    with closing(Crew(load_settings(processes=2))) as crew:
        results = list(crew.settle(iter(rows), lambda row: "here"))
    assert [tag for _, tag in results] == list(range(len(rows)))
    assert {type(row) for row, _ in results} == {Grade, str}


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_no_member_outlives_its_run_or_prints_a_traceback(blow, monkeypatch):
    monkeypatch.setenv("SGIEVAL_PROCESSES", "3")
    Path("rows.jsonl").write_text(jsonl(map(ruled, range(100_000))))
    with psutil.Popen(
        [sys.executable, "-c", AT_ONCE, "grade", "rows.jsonl", "-o", "out.jsonl"],
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as run:
        try:
            wait_until(lambda: sum(each.memory_info().rss > 40 * 2**20 for each in members(run)) == 2)
            (os.killpg if blow == signal.SIGINT else os.kill)(
                run.pid, blow
            )  # Ctrl-C reaches the whole group.
            _, said = run.communicate(timeout=60)  # This ends only once every member has closed the pipe.
        finally:
            if run.poll() is None:
                run.kill()
    assert b"Traceback" not in said
