"""Tests a second in each sandbox, against a fresh unsandboxed interpreter a test, at the same parallelism.

A submission has five tests, as in SGI-Bench. The sandboxes are timed through the whole Grader, once warm.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.result import Result
from sgieval import Grader
from sgieval.settings import load_settings

SLOTS = load_settings().sandbox_slots
TESTS = 5
TARGETS = {"local": 10, "docker": 2}
SUBMISSIONS = {"fresh": 8, "local": 80, "docker": 80}
PROGRAM = """\
import numpy as np
import pandas as pd
from scipy import linalg

def solve(matrix, vector):
    pass

print(f"{pd.Series(solve(np.diag([1.0, 2.0]), [NUMBER, 4.0])).sum():.1f}")
"""
ANSWER = "def solve(matrix, vector):\n    return linalg.solve(matrix, vector)"


def row(number):
    reference = {
        "incomplete_main_code": PROGRAM.replace("NUMBER", str(number)),
        "incomplete_functions": ["solve"],
        "tests": [{"output": f"{number + 2:.1f}"}] * TESTS,
    }
    return {"rubric": "dry_experiment", "response": ANSWER, "reference": reference}


def run_fresh(number):
    with tempfile.TemporaryDirectory() as folder:
        program = PROGRAM.replace("NUMBER", str(number)).replace("pass", ANSWER.rpartition("    ")[2])
        Path(folder, "main.py").write_text(program)
        environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        run = subprocess.run([sys.executable, "main.py"], cwd=folder, env=environment, capture_output=True)
    assert float(run.stdout) == number + 2


def rate(name, work):
    work(range(2 * SLOTS))
    started = time.perf_counter()
    work(range(SUBMISSIONS[name]))
    return SUBMISSIONS[name] * TESTS / (time.perf_counter() - started)


def fresh(numbers):
    with ThreadPoolExecutor(SLOTS) as pool:
        list(pool.map(run_fresh, [number for number in numbers for _ in range(TESTS)]))


def sandboxed(name):
    os.environ["SGIEVAL_SANDBOX"] = name
    grader = Grader(judges=[])

    def work(numbers):
        for grade in grader.grade_many(map(row, numbers)):
            assert grade.score == 1, grade.error or grade.criteria

    return work


def results():
    baseline = rate("fresh", fresh)
    for name, target in TARGETS.items():
        yield Result(
            work=f"Tests in the `{name}` sandbox",
            unit="/s",
            ours=rate(name, sandboxed(name)),
            against="A fresh interpreter each",
            baseline=baseline,
            at_least=target,
        )
