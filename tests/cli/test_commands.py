import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.machine import require
from tests.samples import jsonl, judged, ruled

HEAVY = {"langgraph", "langchain_core", "openai", "fastapi", "pint", "numpy", "scipy", "pyarrow"}


def imported_by(*arguments, stdin=""):
    command = [sys.executable, "-X", "importtime", "-m", "sgieval", *arguments]
    run = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    imported = imported_by("--help")
    assert "typer" in imported
    assert not imported & {*HEAVY, "pydantic"}


def test_a_row_that_rules_settle_never_loads_the_graph(judge):
    assert not imported_by("grade", "-", stdin=jsonl([ruled()])) & HEAVY


def test_grades_come_out_while_standard_input_is_still_open():
    command = [sys.executable, "-m", "sgieval", "grade", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write(jsonl([ruled()]))
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["score"] == 1
    assert process.returncode == 0


def test_a_terminal_gets_a_progress_bar():
    Path("rows.jsonl").write_text(jsonl(map(ruled, range(5))))
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "sgieval", "grade", "rows.jsonl", "-o", "out.jsonl"]
    shown = b""
    with subprocess.Popen(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}), suppress(OSError):
        os.close(terminal)
        while chunk := os.read(screen, 4096):
            shown += chunk
    assert b"5 rows" in shown
    assert b"100%" in shown


def test_a_dry_run_validates_and_estimates_without_calling_or_writing(grade_file, judge, monkeypatch):
    monkeypatch.setenv("SGIEVAL_JUDGES", "openai:gpt-4o,openai:gpt-4o-mini")
    run = grade_file(jsonl([ruled(), judged(), {"rubric": "answer"}]), "--dry-run", "-o", "out.jsonl")
    assert "3 rows: 1 scored by rules, 1 for a judge or a sandbox, 1 invalid" in run.stderr
    assert "2 judge calls" in run.stderr
    assert "about $0.00" in run.stderr
    assert (run.code, run.stdout, judge.requests, Path("out.jsonl").exists()) == (1, "", [], False)


def test_a_param_reaches_the_rubrics_that_take_it(grade_file):
    options = ["--param", "tolerance=0.5", "--param", "step_accuracy=false"]
    assert grade_file(jsonl([ruled(10, response="12.5")]), *options).grades[0]["score"] == 1


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["absent.jsonl"], "Cannot read absent.jsonl"),
        (["--rubric", "nope"], "wet_experiment"),
        (["--map", "response"], "="),
        (["--map", "output=response"], "not a field"),
        (["--param", "tol=1"], "tolerance"),
        (["-o", "."], "Cannot write"),
    ],
)
def test_a_wrong_call_exits_with_2_before_anything_is_graded(grade_file, options, advice):
    run = grade_file(jsonl([ruled()]), *options)
    assert (run.code, run.stdout) == (2, "")
    assert advice in run.stderr


@pytest.mark.parametrize(("name", "value"), [("SGIEVAL_CONCURRENCY", "0"), ("SGIEVAL_PRICES", "cheap")])
def test_a_wrong_setting_is_named(grade_file, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    run = grade_file(jsonl([ruled()]))
    assert (run.code, name in run.stderr) == (2, True)


def test_each_listed_rubric_shows_an_example_that_grades(cli, grade, judge):
    require("local")
    require("minilm")
    names = [line.split()[0] for line in cli("rubrics").stdout.splitlines()]
    assert {"answer", "deep_research", "experimental_reasoning", "wet_experiment"} <= {*names}
    for name in names:
        example = json.loads(cli("rubrics", name).stdout.partition("Example:")[2])
        assert grade(example).status == "graded"


def test_serving_beyond_loopback_needs_keys(cli, monkeypatch):
    monkeypatch.setattr("uvicorn.run", lambda *_, **__: pytest.fail("It would have listened."))
    run = cli("serve", "--host", "0.0.0.0")
    assert (run.code, "SGIEVAL_API_KEYS" in run.stderr) == (2, True)
