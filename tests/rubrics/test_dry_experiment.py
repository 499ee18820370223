import base64
import textwrap

import pytest

from sgieval import Grader
from sgieval.rubrics.dry_experiment.outputs import compare_output
from tests.machine import require
from tests.samples import parity
from tests.scripted_judge import verdict

PROGRAM = """\
from numpy import sqrt
from data_en import X

SCALE = 1

def speed(x):
    pass

def main():
    print("Loading", len(X), "rows")
    result = speed(X) * SCALE * sqrt([1, 1])[0]
    print("[Final Output]")
    print(f"Speed: {result:.2f} m/s")

if __name__ == "__main__":
    main()
"""
TESTS = [
    {"setup": "X = [9, 16]", "output": "Loading 2 rows\n[Final Output]\nSpeed: 5.00 m/s"},
    {"setup": "X = [1]", "output": "Loading 1 rows\n[Final Output]\nSpeed: 1.00 m/s"},
]
RIGHT = "def speed(x):\n    return sum(x) ** 0.5"


def dry(response, program=PROGRAM, tests=TESTS, **fields):
    reference = {"incomplete_main_code": program, "incomplete_functions": ["speed"], "tests": tests}
    return {"rubric": "dry_experiment", "response": response, "reference": reference, **fields}


@pytest.fixture
def grade(graders):
    return graders().grade


@pytest.mark.parametrize("backend", ["local", "docker"])
def test_parity_rows_get_the_official_results_and_the_true_score(graders, backend):
    rows = parity("dry")
    for row, result in zip(rows, graders(backend).grade_many(rows), strict=True):
        expected = {name: row["expected"][name] for name in ("returncode", "exact_match", "SER")}
        assert {name: result.official[name] for name in expected} == expected, row["idx"]
        assert (result.status, result.score, result.provenance.sandbox) == (
            "graded",
            row["truth"] / 5,
            backend,
        )
        assert [criterion.score for criterion in result.criteria[:5]] == row["truth_per_test"]


@pytest.mark.parametrize(
    "response",
    [
        f"Here it is:\n```python\n{RIGHT}\n```\nUse it so:\n```python\nprint(speed(undefined))\n```",
        f"Here it is:\n\n{RIGHT}\n\nThis adds them up, and takes the root.",
        f"<think>def speed(x): 1/0</think><answer>\n{textwrap.indent(RIGHT, '    ')}\n</answer>",
        RIGHT + " + 0" * 600,
        f"```python\ndef speed(x):\n    return 0\n```\nNo, rather:\n```python\n{RIGHT}\n```",
        f"```python\n{RIGHT}".replace("\n", "\r\n"),
        "import functools\nHALF = 0.5\n@functools.wraps(abs)\ndef speed(x):\n    return _total(x) ** HALF\ndef _total(x):\n    return sum(x)",
        "def halved(f):\n    return lambda x: f(x) ** 0.5\n@halved\ndef speed(x):\n    return sum(x)",
        "POWERS = {}\nfor n in (1, 2):\n    POWERS[n] = 1 / n\ndef speed(x):\n    return sum(x) ** POWERS[2]",
        "from __future__ import annotations\ndef speed(x: Later):\n    return sum(x) ** 0.5",
        "from math import sqrt\nSCALE = 2\ndef speed(x):\n    return sqrt(sum(x)) * SCALE / 2",
        f"{RIGHT}\ndata = open('absent.csv')\nprint(speed([4]))\ndef main():\n    print('demo')\nif __name__ == '__main__':\n    main()",
        f"{RIGHT}\n\nExplanation:\n1. It adds them.\n- `speed` takes the root.",
        "A helper:\ndef root(x):\n    return x ** 0.5\nThen:\ndef speed(x):\n    return root(sum(x))",
        f"Here you go: ```python\n{RIGHT}\n```",
        "<answer>H = 0.5</answer> and <answer>def speed(x):\n    return sum(x) ** H</answer>",
        "H = 0.5\ndef speed(x):\n    return sum(v for v in x) ** H\nH = 3\nfor v in [1]:\n    speed(v)",
        "T = {}\ndef fill():\n    T[0] = 0.5\nfill()\ndef speed(x):\n    return sum(x) ** T[0]",
        "import sys\nsys.setrecursionlimit(2000)\ndef speed(x):\n    return sum(x) ** (1000 / sys.getrecursionlimit())",
        "class M:\n    def speed(self, x):\n        return sum(x) ** 0.5\ndef speed(x):\n    return M().speed(x)",
        "speed = lambda x: sum(x) ** 0.5",
        f"```python\n{RIGHT}\n```\nIt was:\n```python\ndef speed(x):\n    raise NotImplementedError\n```",
        "from math import fabs as len\ndef speed(x):\n    return len(sum(x)) ** 0.5",
        PROGRAM.replace("def speed(x):\n    pass", RIGHT),
        "def speed(x):\n    print('step', 7)\n    return sum(x) ** 0.5",
    ],
)
def test_the_answers_functions_are_spliced_with_all_that_they_use(grade, response):
    result = grade(dry(response, params={"official": False}))
    assert (result.status, result.score, result.passed) == ("graded", 1, True), result.criteria[0]


def test_an_echoed_class_stays_the_tasks_own_and_a_module_may_share_a_name(grade):
    program = 'from time import time\nclass P:\n    "A point."\ndef speed(): pass\n\nprint(type(speed()) is P, time() > 0)'
    response = "import time\nclass P: ...\ndef speed():\n    time.sleep(0)\n    return P()"
    assert grade(dry(response, program, [{"output": "True True"}])).score == 1


def test_logging_in_the_reference_does_not_count(grade):
    program = "import logging\ndef speed(): pass\n\nlogging.error('step 1')\nprint(speed())"
    assert (
        grade(dry("def speed():\n    return 6", program, [{"output": "ERROR:root:step 1\n\n6"}])).score == 1
    )


def test_a_method_can_be_the_stub(grade):
    program = "class Car:\n    def speed(self):\n        pass\nprint(Car().speed())"
    assert grade(dry("def speed(self):\n    return 3", program, [{"output": "3"}])).score == 1


@pytest.mark.parametrize(
    ("expected", "printed", "same"),
    [
        ("Mean: 1.50", "Mean: 1.5", True),
        ("Mean: 1.50", "Mean:  1.504\n", True),
        ("Mean: 1.50", "Mean: 1.51", False),
        ("0.30000000000000004", "0.3", True),
        ("0.000", "-0.000", True),
        ("1.2e-05", "0.000012", True),
        ("Nodes: 21", "Nodes: 21.0", True),
        ("Nodes: 21", "Nodes: 21.3", False),
        ("[1.5, 2.0]", "[np.float64(1.5), np.float64(2.0)]", True),
        ("[ 2.  10.5]", "[2.3 10.5]", False),
        ("Mean: 1.5", "Mean: nan", False),
        ("Mean: 1.5", "Mean = 1.5", True),
        ("[[0, 1], [2, 3, 4]]", "[[0, 1, 2], [3, 4]]", False),
        ("[1, 2]", "[1 2]", True),
        ("[1, 2]", "(1, 2)", None),
        ("(1+2j)", "(1-2j)", False),
        ("y = 2.00x + 3.00", "y = 2.00x - 3.00", False),
        ("CC(=O)O", "CC(O)O", False),
        ("C=C", "C#C", False),
        ("((..))", "(....)", False),
        ("[0.5  0.25]", "[0.54 0.25]", False),
        ("{'err': 0.0}", "{'err': 0.049}", False),
        ("1e-05", "1.4e-05", False),
        ("1.1102230246251565e-16", "0.0", True),
        ("[1, 3]", "[1, 2, 3]", False),
        ("[]", "[2, 4]", False),
        ("Mean: nan", "Mean: nan", True),
        ("Stable: True", "Stable: False", False),
        ("Stable: True", "", False),
        ("Class: spiral 0.9", "Class: barred 0.9", None),
        ("Class: spiral 0.9", "Class: barred 0.8", False),
        ("Mean: 1.5", "step 1\nMean: 1.5", None),
        ("a.py:3: RuntimeWarning: overflow\n  y = exp(x)\n\nMean: 1.5", "Mean: 1.5", True),
        ("took 3 s\n[Final Output]\n1.5", "took 9 s, and more\n[Final Output]\n1.5", True),
        ("[Final Output]\n1.5", "[Final Output]\n1.5\n[Final Output]\n2.5", False),
        ("[Final Output]\n1.5", "1.5", False),
    ],
)
def test_outputs_are_compared_by_rule(expected, printed, same):
    assert compare_output(expected, printed, None).same is same


def test_a_tolerance_can_be_given(grade):
    response = RIGHT + " * 1.01"
    assert [grade(dry(response, params=params)).score for params in ({}, {"tolerance": 0.02})] == [0, 1]


def test_each_failure_shows_its_difference_or_traceback(grade):
    result = grade(dry("def speed(x):\n    return x[1]"))
    difference, traceback = (criterion.evidence[0].quote for criterion in result.criteria[:2])
    assert difference == "- Speed: 5.00 m/s\n+ Speed: 16.00 m/s"
    assert "return x[1]" in traceback
    assert traceback.endswith("IndexError: list index out of range")
    assert (result.metrics["SER"], result.metrics["PassAll@1"], result.metrics["AET"] > 0) == (0.5, 0, True)


def test_an_endless_loop_fails_its_test_alone(grade):
    result = grade(dry("def speed(x):\n    while x[1:]: pass\n    return 1", params={"timeout": 1}))
    assert (result.score, result.criteria[0].rationale) == (0.5, "The program ran out of time.")


@pytest.mark.parametrize(
    "response", [None, "[Error][Timed out]", "I would use a square root.", "def speed(x):\n    pass"]
)
def test_a_response_without_the_function_is_no_answer(grade, response):
    result = grade(dry(response))
    assert (result.status, result.score, result.flags) == ("graded", 0, ["no_answer"])
    assert result.official["returncode"] == [1, 1]


def test_the_official_program_runs_only_where_it_differs(grade, monkeypatch):
    from sgieval.tools.sandbox.pool import Session

    jobs, run = [], Session.run
    monkeypatch.setattr(Session, "run", lambda session, job: jobs.append(job) or run(session, job))
    assert grade(dry(f"<answer>{RIGHT}  # Pythagoras</answer>")).official["PassAll@2"] == 1
    assert len(jobs) == 2
    assert grade(dry("H = 0.5\ndef speed(x):\n    return sum(x) ** H")).official["PassAll@1"] == 0
    assert len(jobs) == 6


def test_only_a_mismatch_of_wording_goes_to_the_judge(grade, judge):
    require("local")
    tests = [{"output": output} for output in ("fast 2", "quick 2", "quick 3")]
    row = dry("def speed():\n    return 'fast'", "def speed():\n    pass\n\nprint(speed(), 2)", tests)
    unjudged = grade(row)
    assert (unjudged.status, unjudged.score, unjudged.official["PassAll@3"]) == ("partial", 0.5, None)
    assert unjudged.official["PassAll@1"] == 1

    def script(request):
        marks = [True] if "Rules have found" in str(request) else [False, False]
        return verdict(items=[{"item": "test", "met": mark} for mark in marks])

    judge.script = script
    result = Grader().grade(row)
    assert (result.status, result.score, result.official["PassAll@3"]) == ("graded", 2 / 3, 0)
    assert [criterion.decided_by for criterion in result.criteria[:3]] == ["sandbox", "judge", "sandbox"]


@pytest.mark.parametrize(
    "row",
    [
        dry(RIGHT, "import rare_kit.io\n" + PROGRAM),
        dry(RIGHT, tests=[{"setup": "import rare_kit", "output": "1"}]),
    ],
)
def test_a_package_that_the_task_needs_is_an_error_that_names_it(grade, row):
    result = grade(row)
    assert (result.status, result.score, result.error.code) == ("error", None, "missing_package")
    assert "rare_kit" in result.error.message


@pytest.mark.parametrize(
    "line", ["import rare_kit", "raise ModuleNotFoundError(\"No module named 'numpy'\")"]
)
def test_a_package_that_only_the_answer_needs_or_fakes_is_a_0(grade, line):
    result = grade(dry(f"def speed(x):\n    {line}"))
    assert (result.status, result.score) == ("graded", 0)


@pytest.mark.parametrize(
    ("line", "setup", "named"),
    [
        ("import data_en; data_en.load()", "X = [1]\ndef load():\n    import rare_kit", "rare_kit"),
        ("from scipy.integrate import long_gone", "X = [1]", "long_gone"),
        ("import pandas; pandas.DataFrame().to_hdf('x', key='x')", "X = [1]", "tables"),
    ],
)
def test_so_is_one_that_it_needs_later_or_in_another_version(grade, line, setup, named):
    result = grade(dry(RIGHT, f"{PROGRAM}\n{line}", [{"setup": setup, "output": "1"}]))
    assert (result.status, named in result.error.message) == ("error", True)


def test_data_files_can_be_attached(grade):
    attachments = [{"name": "data/x.txt", "data": base64.b64encode(b"25").decode()}]
    tests = [{**TESTS[0], "setup": "X = [int(open('data/x.txt').read())]"}]
    assert grade(dry(RIGHT, tests=tests, attachments=attachments)).score == 1


@pytest.mark.parametrize(
    ("row", "field"),
    [
        (dry(RIGHT, "def speed(:"), "reference.incomplete_main_code"),
        (dry(RIGHT, "def other(): pass"), "reference.incomplete_functions"),
        (dry(RIGHT, tests=[]), "reference.tests"),
        (dry(RIGHT, tests=[{"setup": "open('absent')", "output": "1"}]), "reference.tests.0.setup"),
        *(
            (dry(RIGHT, attachments=[{"name": name, "data": ""}]), "attachments.0.name")
            for name in ("../x", "/x", "main.py", "main.py/x", "data")
        ),
    ],
)
def test_an_unusable_task_is_invalid(grade, row, field):
    result = grade(row)
    assert (result.status, result.error.field) == ("invalid", field)


def test_a_long_output_is_quoted_as_it_was_printed(grade):
    program, output = "def speed():\n    pass\n\nprint(speed())", "x" * 400
    result = grade(dry("def speed():\n    return 'x' * 400", program, [{"setup": "", "output": output}]))
    assert result.score == 1 and result.criteria[0].evidence[0].quote in output
