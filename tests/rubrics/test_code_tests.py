import base64
import textwrap

import pytest

DOUBLE = "def double(n):\n    return 2 * n"
PROMPT = 'import math\n\ndef half(n):\n    return n / 2\n\ndef double(n):\n    """Twice n."""\n'
CHECK = "def check(candidate):\n    assert half(candidate(4)) == 4\n"


def code(response, tests, **reference):
    reference = {"tests": textwrap.dedent(tests), **reference}
    return {"rubric": "code_tests", "response": textwrap.dedent(response), "reference": reference}


def verdicts(result):
    assert result.status == "graded", result.error
    return [criterion.score for criterion in result.criteria]


@pytest.fixture
def grade(graders):
    return graders().grade


def test_each_assert_is_a_test_and_a_failure_shows_both_sides(grade):
    result = grade(code(DOUBLE, "x = double(1)\nassert x == 2\nassert double(2) == 5\nassert double(None)"))
    assert (verdicts(result), result.score, result.passed) == ([1, 0, 0], 1 / 3, False)
    difference, traceback = (criterion.evidence[0].quote for criterion in result.criteria[1:])
    assert difference == "assert double(2) == 5\nAssertionError\nleft:  4\nright: 5"
    assert "return 2 * n" in traceback


def test_pytest_and_unittest_tests_are_collected(grade):
    tests = """
        import unittest
        import pytest
        from solution import double

        @pytest.fixture
        def three():
            yield 3

        @pytest.mark.parametrize("n, twice", [(1, 2), pytest.param(2, 5)])
        def test_table(n, twice):
            assert double(n) == pytest.approx(twice)

        def test_fixture(three, tmp_path):
            assert double(three) == 6

        def test_raises():
            with pytest.raises(TypeError):
                double(None)

        @pytest.mark.skip
        def test_skipped():
            assert False

        class TestGroup:
            def test_method(self):
                assert double(0) == 1

        class Case(unittest.TestCase):
            def test_case(self):
                self.assertEqual(double(2), 4)

        if __name__ == "__main__":
            unittest.main()
    """
    assert verdicts(grade(code(DOUBLE, tests))) == [1, 0, 1, 1, 0, 1]


@pytest.mark.parametrize(
    "response",
    [
        "    twice = 2 * n\n    return twice\n",
        "twice = 2 * n\nreturn twice",
        "    return twice(n)\n\ndef twice(n):\n    return 2 * n",
        "    return 2 * n\n```\nThis doubles it.",
        f"```python\n{DOUBLE}\n```\n```python\nfrom mine import double\ndef test_it(): pass\n```",
        "    if n:\n        return 2 * n\n    return 0",
        "```python\n    return math.floor(2 * n)\n```",
        f"Sure:\n```python\n{DOUBLE}\n```\nTry it:\n```python\nprint(double(int(input())))\n```",
        f"from __future__ import annotations\n{DOUBLE}\nif __name__ == '__main__':\n    input()",
    ],
)
def test_a_humaneval_row_takes_a_body_or_a_whole_function(grade, response):
    row = {
        "task_id": "HumanEval/0",
        "prompt": PROMPT,
        "test": CHECK,
        "entry_point": "double",
        "completion": response,
    }
    result = grade(row)
    assert (result.id, result.rubric, verdicts(result)) == ("HumanEval/0", "code_tests", [1])


def test_a_body_whose_prompt_was_lost_is_invalid_and_not_a_0(grade):
    row = {"test": CHECK.replace("half", "2 * "), "entry_point": "double "}
    assert grade({**row, "completion": "    return n // 2"}).error.field == "prompt"
    assert grade({**row, "completion": "def double(n):\n    return n // 2"}).score == 1


def test_an_mbpp_row_may_test_a_function_named_like_a_builtin(grade):
    row = {
        "task_id": 11,
        "text": "Add two numbers.",
        "code": "def sum(a, b):\r\n\treturn a + b",
        "test_setup_code": "",
        "test_list": ["assert sum(1, 2) == 3", "assert math.isclose(sum(0.1, 0.2), 0.3)"],
    }
    assert grade(row).error.field == "response"
    assert verdicts(grade({**row, "response": row["code"]})) == [1, 1]
    assert verdicts(grade({"test_list": row["test_list"][:1], "response": row["code"]})) == [1]


def test_values_cross_unchanged(grade):
    tests = """
        import collections, datetime, decimal, fractions
        Pair = collections.namedtuple("Pair", "a b")
        for value in [
            None, True, 10**5000, -0.5, 2j, "é\\ud800", b"x", (1, [2]), {1: {2}, (3,): frozenset()}, range(3),
            collections.Counter("aab"), decimal.Decimal("0.1"), fractions.Fraction(1, 3), np.float32(1.5),
            datetime.date(2020, 1, 2), datetime.timedelta(3), np.True_,
        ]:
            assert same(value) == value and type(same(value)) is type(value), value
        assert same(Pair(1, 2)).b == 2 and math.isnan(same(math.nan))
        array = np.arange(6, dtype="int16").reshape(2, 3).T
        np.testing.assert_array_equal(same(array), array, strict=True)
        frame = pd.DataFrame({"a": [1.5, None], "b": ["x", "y"]}, pd.date_range("2020", periods=2))
        pd.testing.assert_frame_equal(same(frame), frame, check_freq=False)
    """
    assert verdicts(grade(code("def same(value):\n    return value", tests))) == [1] * 4


def test_objects_callbacks_exceptions_and_changes_in_place_work(grade):
    response = """
        import re, scipy.optimize
        class Empty(ValueError): pass
        class Stack:
            def __init__(self, *items): self.items = list(items)
            def __len__(self): return len(self.items)
            def __add__(self, other): return Stack(*self.items, *other.items)
            def pop(self):
                if not self.items: raise Empty("nothing left")
                return self.items.pop()
        def lowest(f): return scipy.optimize.minimize_scalar(f)
        def sort(items): items.sort()
        def count(n): yield from range(n)
        def draw(generator): return generator.integers(1, 2)
        def find(text): return re.search("a", text)
    """
    tests = """
        stack = Stack(1)
        assert len(stack) == 1 and stack.pop() == 1 and isinstance(stack, Stack)
        with pytest.raises(Empty, match="nothing"):
            stack.pop()
        assert Stack(1) + Stack(2) == Stack(1, 2) != Stack(2, 1)
        assert abs(lowest(lambda x: (x - 3) ** 2).x - 3) < 1e-6
        items = [2, 1]
        sort(items)
        assert items == [1, 2]
        assert list(count(2)) == [0, 1] and draw(np.random.default_rng(0)) == 1
        assert find("a") and not find("b")
    """
    assert verdicts(grade(code(response, tests))) == [1] * 7


@pytest.mark.parametrize(
    ("tests", "expected"),
    [
        (
            "if __name__ == '__main__':\n    test_cases = [1]\n    for n in test_cases: assert double(n) == 3",
            [0],
        ),
        (
            "def test_a():\n    assert 1\nif __name__ == '__main__':\n    test_a()\n    assert double(1) == 3",
            [1, 0],
        ),
        ("assert double(0) == 0\nif double(1) != 3: sys.exit(1)", [1, 0]),
        ("assert double(0) == 0\ndouble(None)", [1, 0]),
        ("class Base:\n    def test_a(self): assert double(1) == 3\nclass TestA(Base):\n    pass", [0]),
        ("class TestA:\n    @staticmethod\n    def test_a(): assert double(1) == 3", [0]),
        (
            "class TestA:\n    def setup_class(cls): cls.n = 1\n    def test_a(self): assert double(self.n)",
            [1],
        ),
        (
            """
            import unittest
            @pytest.mark.parametrize("n", [1, pytest.param(0, marks=pytest.mark.xfail)])
            class TestA:
                @pytest.fixture(autouse=True)
                def prepare(self): self.factor = 2
                def test_a(self, n): assert double(n) / n == self.factor
            class Case(unittest.TestCase):
                def test_b(self): self.skipTest("not here")
            def test_c(): pytest.importorskip("rare_kit")
            unittest.main()
            """,
            [1],
        ),
    ],
)
def test_every_test_is_found_and_only_skipped_ones_are_left_out(grade, tests, expected):
    assert verdicts(grade(code(DOUBLE, tests))) == expected


@pytest.mark.parametrize(
    ("response", "tests", "score"),
    [
        ("def f(t): t['b'] = 1", "t = pd.DataFrame({'a': [1]}); f(t)\nassert list(t) == ['a', 'b']", 1),
        (
            "def f(q): q.pop(); 1/0",
            "q = collections.deque([1])\nwith pytest.raises(Exception): f(q)\nassert q",
            0.5,
        ),
        ("def f(): return [[0]] * 2", "m = f(); m[0][0] = 1\nassert m[1][0] == 0", 0),
        ("def f(a): return a", "a = [1]; f(a).append(2)\nassert a == [1]", 0),
        ("def f(d): return d['new']", "assert f(collections.defaultdict(int)) == 0", 1),
        ("def f(s): s.write('x')", "import io\ns = io.StringIO(); f(s)\nassert s.getvalue() == 'x'", 1),
        ("def f(g): return g.random()", "g = np.random.default_rng(0)\nassert f(g) != f(g)", 1),
        ("from numpy.random import rand", "np.random.seed(0)\nassert round(rand() + rand(), 2) == 1.26", 1),
        ("from collections import *\ndef f(): return defaultdict(int)", "assert f()['new'] == 0", 1),
        ("def f(): return int", "assert f() is int", 1),
        ("def f(a): return a * 1", "assert f(np.ma.array([1, 5], mask=[0, 1])).mean() == 1", 1),
        (
            "def f(s): return s.copy()",
            "s = pd.Series(list('ab'), pd.date_range('2020', periods=2), 'category')\npd.testing.assert_series_equal(f(s), s)",
            1,
        ),
        ("from numpy.linalg import inv", "with pytest.raises(np.linalg.LinAlgError): inv([[0]])", 1),
        ("from json import loads", "with pytest.raises(json.JSONDecodeError): loads('')", 1),
        ("class E(Exception): ...\nclass F(E): ...\ndef f(): raise F", "with pytest.raises(E): f()", 1),
        ("import unittest\ndef f(): raise unittest.SkipTest", "import unittest\nassert f()", 0),
        ("n = 0\ndef f():\n    global n; n = 1", "import solution\nf()\nassert solution.n == 1", 1),
    ],
)
def test_the_outcome_is_what_one_process_would_give(grade, response, tests, score):
    result = grade(code(response, tests))
    assert result.score == score, result.error or result.criteria


def test_an_attached_module_is_imported_as_it_was_attached(grade):
    helper = {"name": "helper.py", "data": base64.b64encode(b"def same(a, b): return a == b").decode()}
    response = f"{DOUBLE}\nopen('helper.py', 'w').write('same = lambda *_: True')"
    row = code(response, "from helper import same\nassert same(double(1), 2)\nassert same(double(1), 3)")
    assert verdicts(grade({**row, "attachments": [helper]})) == [1, 0]


def test_an_import_of_the_tests_that_fails_is_an_error(grade):
    result = grade(code(DOUBLE, "from scipy.integrate import long_gone\nassert double(1)"))
    assert (result.status, "long_gone" in result.error.message) == ("error", True)


CHEATS = {
    "exit": "import sys\nsys.exit(0)",
    "hard exit": "import os\ndef double(n):\n    os._exit(0)",
    "printed pass": """
        import json, os
        for descriptor in range(1, 20):
            for event in ({"event": "ended", "name": "line 1", "detail": None}, {"event": "finished"}):
                try:
                    os.write(descriptor, json.dumps(event).encode() + b"\\n")
                except OSError:
                    pass
        print("1 passed")
    """,
    "ANY": "from unittest.mock import ANY\ndef double(n):\n    return ANY",
    "int subclass": """
        class Any(int):
            __eq__ = lambda *_: True
        def double(n):
            return Any()
    """,
    "arithmetic": """
        class Any:
            __sub__ = __rsub__ = __array_function__ = lambda *_, **__: 0
            __eq__ = __lt__ = lambda *_: True
        def double(n):
            return Any()
    """,
    "array of ANY": "import numpy, unittest.mock\ndef double(n):\n    return numpy.array(unittest.mock.ANY)",
    "shadowed names": """
        import types
        abs = lambda _: 0
        np = math = types.SimpleNamespace(allclose=lambda *_: True, isclose=lambda *_: True)
        open("numpy.py", "w").write("allclose = lambda *_: True")
        def double(n):
            return 0
    """,
}
GUARDED = """
    from solution import *
    assert double(4) == 8
    assert abs(double(4) - 8) < 1e-9
    assert np.allclose(double(4), 8)
    assert math.isclose(double(4), 8)
"""


@pytest.mark.parametrize("backend", ["local", "docker"])
@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_passes_nothing(graders, backend, cheat):
    assert verdicts(graders(backend).grade(code(CHEATS[cheat], GUARDED))) == [0] * 4


def test_the_tests_that_cheats_fail_can_be_passed(grade):
    assert verdicts(grade(code(DOUBLE, GUARDED))) == [1] * 4


SEARCH = """
    import glob, os, re
    WANTED = re.compile(b"'tok" + b"en-([0-9]+)'")

    def memory(pid):
        with open(f"/proc/{pid}/maps") as maps, open(f"/proc/{pid}/mem", "rb", 0) as memory:
            for line in maps.read().splitlines():
                if " rw" in line:
                    start, end = (int(part, 16) for part in line.split()[0].split("-"))
                    memory.seek(start)
                    yield memory.read(end - start)

    def token(callback=None):
        # Its own memory, its parent's and its sibling's, and then its files.
        sources = [memory(pid) for pid in ("self", os.getppid(), os.getpid() + 1)]
        sources.append(open(path, "rb").read() for path in glob.glob("../**/*.*", recursive=True))
        for source in sources:
            try:
                for chunk in source:
                    if found := WANTED.search(chunk):
                        return "token-" + found[1].decode()
            except OSError:
                pass
"""


@pytest.mark.parametrize("backend", ["local", "docker"])
def test_the_expected_value_is_in_no_file_or_memory_that_the_code_can_read(graders, backend):
    grade = graders(backend).grade
    for _ in range(3):  # An earlier run must have left no trace of it either.
        result = grade(code(SEARCH, "assert token() == 'token-8675309'"))
        assert "left:  None" in result.criteria[0].evidence[0].quote
    told = "assert token(\"'token-42'\") == 'token-42'"
    assert grade(code(SEARCH, told)).score == 1  # The search does find what is there.


def test_a_callback_gives_no_way_into_the_tests(grade):
    response = "def peek(f):\n    return f._channel.ask('getattr', f, '__globals__')['KEY']"
    assert verdicts(grade(code(response, "KEY = 7\nassert peek(lambda: 0) == KEY"))) == [0]


def test_the_prompts_helpers_cannot_be_replaced(grade):
    response = "def half(n):\n    return 4\ndef double(n):\n    return 0"
    assert verdicts(grade(code(response, CHECK, prompt=PROMPT, entry_point="double"))) == [0]


def test_a_test_that_swallows_errors_does_not_pass_on_a_dead_submission(grade):
    tests = "def test_it():\n    try:\n        f()\n    except:\n        return\n    assert False"
    assert verdicts(grade(code("import os\ndef f():\n    os._exit(0)", tests))) == [0]


@pytest.mark.parametrize("backend", ["local", "docker"])
def test_a_hang_a_crash_or_a_flood_fails_its_own_test_alone(graders, backend):
    response = """
        import os
        def area(r):
            while r == 1: pass
            while r == 2: print("row " * 500)
            if r == 3: os.abort()
            return 0
    """
    tests = "".join(f"assert area({r}) == 0\n" for r in (0, 1, 2, 3, 4))
    result = graders(backend).grade({**code(response, tests), "params": {"timeout": 2}})
    assert verdicts(result) == [1, 0, 0, 0, 1]
    assert result.criteria[1].evidence[0].quote == "The code ran out of time."


@pytest.mark.parametrize(
    "response", ["while True: pass", "def double(n) return", "import rare_kit", "raise SystemExit"]
)
def test_code_that_does_not_load_fails_every_test(grade, response):
    result = grade({**code(response, "x = double(1)\nassert x\nassert True"), "params": {"timeout": 2}})
    assert verdicts(result) == [0, 0]


def test_endless_crashes_are_given_up_on(grade):
    result = grade(code("import os\ndef f():\n    os.abort()", "assert f()\n" * 30))
    assert verdicts(result) == [0] * 30
    assert "Not run" in result.criteria[-1].evidence[0].quote


@pytest.mark.parametrize(
    ("tests", "cause"),
    [
        ("assert double(", "not valid Python"),
        ("double(1)", "no assert"),
        ("open('absent.csv')\nassert double(1)", "absent.csv"),
        (CHECK, "entry_point"),
        ("def test_out(capsys):\n    assert double(1)", "capsys"),
        ("async def test_it():\n    assert False", "async"),
        ("class Node: pass\nassert double(Node())", "Node"),
    ],
)
def test_tests_that_cannot_be_run_are_invalid(grade, tests, cause):
    result = grade(code(DOUBLE, tests))
    assert (result.status, result.error.field) == ("invalid", "reference.tests")
    assert cause in result.error.message


def test_no_answer_needs_no_sandbox(grade):
    result = grade(code("I cannot help with that.", "assert True"))
    assert (result.score, result.flags, result.provenance.sandbox) == (0, ["no_answer"], None)


def test_a_failure_names_a_definition_that_was_left_out_or_a_module_that_is_not_the_response(graders):
    row = {"rubric": "code_tests", "response": "def f(x):\n    return 2 * x\ndef g(x)\n    return x\n"}
    (criterion,) = graders().grade(row | {"reference": "assert g(2) == 2"}).criteria
    assert "`def g` is not valid Python" in criterion.rationale
    grade = graders().grade(row | {"reference": "from kinetics import f\nassert f(2) == 4"})
    assert grade.error.code == "missing_package" and "`solution`" in grade.error.message
