import pytest

from tests.samples import parity
from tests.scripted_judge import Refuse, verdict


def research(answer, response, **fields):
    reference = {"answer": answer, "steps": ["Invert the parallax."]}
    return {"rubric": "deep_research", "reference": reference, "response": response, **fields}


@pytest.mark.parametrize("row", parity("research"), ids=lambda row: row["idx"])
def test_parity_rows_get_the_official_score_and_the_true_one(grade, row):
    result = grade(row)
    assert result.official == {**row["expected"], "step_level_acc": None}
    assert (result.status, result.score) == ("graded", row["truth"])
    assert "official_approximate" not in result.flags


@pytest.mark.parametrize(
    ("answer", "response", "score"),
    [
        ("2.70", "2.704", 1),
        ("2.70", "2.705", 0),
        ("2.70", "2.695", 1),
        ("46", "46.3", 1),
        ("46", "46.6", 0),
        ("0.05", "0.054", 1),
        ("1.2e3", "1240", 1),
        ("1.5 km", "1540 m", 1),
        ("-0.1, 0.04, 33.14", "-0.10, 0.041, 33.14", 1),
        ("-0.1, 0.04, 33.14", "-0.10, 0.04, 33.15", 0),
    ],
)
def test_a_number_must_round_to_the_reference(grade, answer, response, score):
    assert grade(research(answer, response)).score == score


def test_official_is_flagged_where_our_extraction_stands_in_for_the_model_made_one(grade):
    assert grade(research("12.5", "<answer>12.5</answer>")).flags == []
    result = grade(research("12.5", "Final answer: 12.5"))
    assert (result.official["exact_match"], result.flags) == (1, ["official_approximate"])


def test_logged_fields_reach_official_alone(grade):
    result = grade(research("12.5", "13", logged={"model_answer": "12.5"}))
    assert (result.score, result.official["exact_match"]) == (0, 1)


def test_step_accuracy_is_the_share_of_steps_that_the_judge_marks_right(judge, grade):
    judge.replies(verdict(items=[{"item": "invert", "met": True}, {"item": "round", "met": False}]))
    result = grade(research("12.5", "<think>1 / 0.08</think><answer>12.5</answer>"))
    assert (result.score, result.metrics["step_accuracy"], result.official["step_level_acc"]) == (1, 0.5, 0.5)
    assert "2. no: round" in result.criteria[1].rationale
    assert "1 / 0.08" in str(judge.requests[0])


def test_a_wrong_answer_implies_a_wrong_step(judge, grade):
    assert grade(research("12.5", "<answer>13</answer>")).metrics["step_accuracy"] == 0.75


def test_a_failed_step_judge_leaves_the_score_and_flags_the_grade(judge, grade):
    judge.replies(Refuse(404))
    result = grade(research("12.5", "12.5"))
    assert (result.status, result.score, result.flags) == ("graded", 1, ["incomplete"])
    assert result.metrics["step_accuracy"] is None
    assert result.criteria[1].error.code == "judge_not_found"


def test_steps_are_not_judged_when_switched_off_or_when_there_is_no_answer(judge, grade):
    assert grade(research("1", "1", params={"step_accuracy": False})).metrics["step_accuracy"] is None
    assert grade(research("1", "None")).metrics["step_accuracy"] == 0
    assert judge.requests == []


@pytest.mark.parametrize(
    ("columns", "exact_match"),
    [
        ({"logged": {"model_answer": "12.5"}}, 1),
        ({"logged": {"model_answer": "12.5"}, "model_answer": "13"}, 1),
        ({"logged": {"model_answer": "13"}, "model_answer_after_llm_paser": "12.5"}, 1),
        ({"logged": None}, 0),
        ({"logged": "12.5"}, None),
    ],
)
def test_a_benchmark_row_keeps_its_own_logged_field(grade, columns, exact_match):
    result = grade({"answer": "12.5", "steps": ["Invert it."], "response": "13", **columns})
    assert result.official.get("exact_match") == exact_match
