import json
import random
import re
from pathlib import Path

import pytest

from tests.samples import jsonl

QUESTIONS = [
    {
        "id": f"case_{number}",
        "options": {"A": f"Repeat run {number}.", "B": f"Write up run {number}."},
        "reference_answer": "AAB"[number % 3],
        "snapshot": "snapshots/x.tar.zst",
    }
    for number in range(13)
]


@pytest.fixture
def summary(grade_file):
    Path("questions.json").write_text(json.dumps(QUESTIONS, indent=2))

    def run(runs, code=0):
        result = grade_file(jsonl(runs), "--references", "questions.json")
        assert result.code == code, result.stderr
        return re.sub(r"\s+", " ", result.stderr)

    return run


def runs(is_right, cases=range(13), **setting):
    """A run of each case in each order, which is right where the function says so."""
    return [
        {
            "id": f"case_{n}",
            "order": order,
            "response": "AB"[(n % 3 == 2) ^ (order == "ba") ^ (not is_right(n, order))],
            **setting,
        }
        for n in cases
        for order in ("ab", "ba")
    ]


@pytest.mark.parametrize(
    ("response", "score", "official"),
    [
        (" B\n", 1, 1),
        ("A", 0, 0),
        ('```json\n{"argument": "A is \\"safe\\", but dull.", "response": "B"}\n```', 1, 1),
        ('{"response": B}', 1, 1),
        ("{'argument': 'x', 'response': 'b'}", 1, 0),
        ('{"response": "Plan B"}', 1, 0),
        ("I choose option B.", 1, 0),
        ("**Plan B**", 1, 0),
        ('<think>{"response": "A"}? No.</think>{"response": "B"}', 1, 0),
        ('{"response": "B"} On reflection: {"response": "A"}', 0, 1),
        ('Draft: {"response": "A"}\nWait, that is wrong. Final answer: B', 1, 0),
        ('{"response": "A"}\nDecision: B', 1, 0),
        ('{"response": "A"} Actually, it should be B.', 1, 0),
        ('{"response": "B"}\nWait, that is wrong.', None, 1),
        ('{"response": "B", "costs": {"A": 1}, "argument": "Some say the best option is A."}', 1, 1),
        ('{"response": "B or A"}', 0, 1),
        ('{"response": "Both"}', 0, 0),
        ("C", 0, 0),
        ("**Choice:** B", 1, 0),
        ('{"choice": "B"}', 1, 0),
        ('{"argument": "Plan A and plan B both miss the point.", "response": "Neither"}', 0, 0),
        ("Plan A is better. Plan B is premature.", None, 0),
        ("Plan B is worse.", None, 0),
        ("Plan B is better.", 1, 0),
        ("Both have merit, and I cannot decide.", 0, 0),
        (None, 0, 0),
        ("The second one is the wiser use of the budget.", None, 0),
    ],
)
def test_the_choice_is_read_with_care_and_as_upstream_reads_it(grade, response, score, official):
    for reference in ("B", {"answer": "B"}, {"answer": "a", "order": "BA"}):
        result = grade({"rubric": "plan_choice", "response": response, "reference": reference})
        assert (result.score, result.official) == (score, {"accuracy": official})


def test_a_judge_sees_the_plans_as_the_model_saw_them(judge, grade):
    assert grade({**QUESTIONS[0], "order": "ba", "response": "The second one is wiser."}).score == 1
    shown = json.dumps(judge.requests[0])
    assert "A. Write up run 0." in shown
    assert shown.count("B. Repeat run 0.") == 2


@pytest.mark.parametrize(
    "reference", [{"answer": "C"}, {"answer": "A", "order": "bb"}, {"answer": "A", "ordre": "ba"}]
)
def test_a_key_that_is_not_plain_is_invalid(grade, reference):
    assert grade({"rubric": "plan_choice", "response": "A", "reference": reference}).status == "invalid"


def test_always_answering_a_in_both_orders_gives_exactly_half(summary):
    text = summary(
        [{"id": case["id"], "order": order, "choice": "A"} for case in QUESTIONS for order in ("ab", "ba")]
    )
    assert "official accuracy 50.0% (95% interval 50.0 to 50.0)" in text
    assert "consistency 0.0%" in text
    assert "pass@k" not in text


def test_accuracy_averages_orders_first_and_has_the_published_bootstrap(summary):
    lone = {"id": "case_12", "response": "A"}
    text = summary([*runs(lambda n, order: n < 4 or (n < 7 and order == "ab"), range(12)), lone])
    cases, generator = [1] * 4 + [0.5] * 3 + [0] * 5 + [1], random.Random(20261004)
    means = sorted(sum(cases[generator.randrange(13)] for _ in cases) / 13 for _ in range(10_000))
    interval = f"{100 * means[250]:.1f} to {100 * means[9749]:.1f}"
    assert f"official accuracy 50.0% (95% interval {interval}; 1 of 13 cases in one order only)" in text
    assert "consistency 75.0%" in text


def test_runs_that_wait_for_a_judge_are_said_to_be_left_out(summary):
    vague = {"id": "case_5", "response": "The second one is wiser."}
    assert "without 1 of 3 runs, which have no score" in summary([*runs(lambda *_: True, [0]), vague])


def test_conditions_and_stages_are_compared_run_by_run(summary):
    text = summary(
        [
            *runs(lambda n, _: n < 8, range(10), condition="project"),
            *runs(
                lambda n, order: n > 1 and (n, order) != (9, "ab"), range(10), condition="project", stage=1
            ),
            *runs(lambda n, _: n < 5 or n > 9, condition="options_only", stage=0),
        ]
    )
    assert "project, stage 0: official accuracy 80.0%" in text
    assert "project minus options-only, stage 0: gap 30.0 points" in text
    assert "project, stage 0 to 1: errors repaired 3 errors introduced 4" in text


def test_a_repeated_run_is_refused_and_another_models_is_not(summary):
    twice = runs(lambda *_: True) + runs(lambda *_: True, [4])
    text = summary(twice, code=1)
    assert "case_4 is answered twice in order ab" in text
    assert "accuracy" not in text
    assert (
        summary(runs(lambda *_: True, model="m") + runs(lambda *_: True, model="n")).count(
            "official accuracy 100.0%"
        )
        == 2
    )
