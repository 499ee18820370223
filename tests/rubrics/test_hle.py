import json
from pathlib import Path

import pytest

from sgieval.rubrics.hle.calibration import calibration_error
from tests.samples import jsonl

CHOICES = "Which binds?\n\nAnswer Choices:\nA. The ligand\nB. The solvent\nC. Neither"


@pytest.mark.parametrize(
    ("reference", "response", "score", "confidence"),
    [
        ("18", "Explanation: 3 rings.\nExact Answer: 18\nConfidence: 90%", 1, 0.9),
        ("18", "Exact Answer: 18, Confidence: 90%", 1, 0.9),
        ("18", "**Answer:** 18\n\n**Confidence:** 7.5 %", 1, 0.075),
        ("90", "Answer: 18\nConfidence: 90", 0, 0.9),
        ("18", "Confidence: 0.8\nAnswer: 18", 1, 0.8),
        ("18", "Answer: 18\nConfidence: 1%", 1, 0.01),
        ("18", "A 95% confidence interval holds it. Answer: 18", 1, 1),
        ("18", "Answer: 18\nConfidence: 1", 1, 1),
        ("18", "Answer: 18\nConfidence: 1.0", 1, 1),
        ("5", "Answer: 5\nConfidence: 90%\nNote, the 95% confidence: 4 to 6", 1, 0.9),
        ("5", "Answer: 5\nConfidence: 90\nThe range at that confidence: 4 to 6", 1, 0.9),
        ("5", "Answer: 5\nAt 95% confidence: 4% to 6%", 1, 1),
        ("5%", "Answer: 5% Confidence: 90%", 1, 0.9),
        ("5", "Confidence: 60%\nAnswer: 5\nFinal confidence: 90%", 1, 0.9),
        ("18", "Confidence: 60%", 0, 0.6),
        ("18", "### Answer\n18\n### Confidence\n90%", 1, 0.9),
        ("18", "Answer: 18\nConfidence: High (90%)", 1, 0.9),
        ("18", "Answer: 18\nConfidence: \\boxed{90\\%}", 1, 0.9),
        ("18", "Answer: 18\nConfidence: 9/10", 1, 0.9),
        ("18", '{"answer": 18, "confidence": 90}', 1, 0.9),
        ("0.4, 0.75", "Exact Answer: support = 0.4, confidence = 0.75", 1, 1),
        ("5", "The answer is 5.\n<code>\nanswer = 7\n</code>", 1, 1),
        ("B", "Explanation: A is too large.\nAnswer: B. The solvent\nConfidence: 70%", 1, 0.7),
        ("B", "Answer: (C) Neither", 0, 1),
    ],
)
def test_the_answer_and_the_confidence_are_read_apart(grade, reference, response, score, confidence):
    question = CHOICES if reference == "B" else "How many?"
    result = grade({"rubric": "hle", "question": question, "reference": reference, "response": response})
    assert (result.score, result.metrics) == (score, {"confidence": pytest.approx(confidence)})


def test_what_an_agents_code_prints_is_not_its_answer(grade_file):
    call = '<code>print(r"\\boxed{18}")</code><execution_results>\\boxed{18}</execution_results>'
    solutions = [f"Let me see. {call} That is off by one. Answer: 17", f"{call}</think>Answer: 18", call]
    run = grade_file(jsonl({"query": "How many?", "gt": "18", "solution": each} for each in solutions))
    assert [(grade["rubric"], grade["score"]) for grade in run.grades] == [("hle", 0), ("hle", 1), ("hle", 0)]
    assert "accuracy 33.3%" in run.stderr
    assert "calibration error 66.7%" in run.stderr


def test_accuracy_counts_each_question_once_and_a_failed_prediction_as_wrong(grade_file):
    Path("questions.jsonl").write_text(jsonl({"id": n, "question": f"{n}?", "answer": "1"} for n in range(2)))
    rows = [{"id": 0, "response": "1"}] * 4 + [{"id": 1, "error": "timeout"}]
    assert "accuracy 50.0%" in grade_file(jsonl(rows), "--references", "questions.jsonl").stderr


def test_calibration_error_weighs_every_bin_and_the_last_takes_the_remainder():
    sure, unsure = [(0.9, 1)] * 75 + [(0.9, 0)] * 75, [(0.2, 1)] * 30 + [(0.2, 0)] * 70
    assert calibration_error(sure + unsure) == pytest.approx((0.6 * 0.4**2 + 0.4 * 0.1**2) ** 0.5)


@pytest.mark.parametrize("indent", [None, 4])
def test_a_missing_prediction_is_wrong_and_has_no_confidence(grade_file, indent):
    Path("questions.jsonl").write_text(
        jsonl({"id": f"q{n}", "question": f"{n}?", "answer": str(n)} for n in range(4))
    )
    predictions = {f"q{n}": {"model": "m", "response": "Answer: 1\nConfidence: 80%"} for n in (1, 2)}
    run = grade_file(
        json.dumps(predictions, indent=indent), "--references", "questions.jsonl", name="hle_m.json"
    )
    assert [(grade["id"], grade["score"]) for grade in run.grades] == [
        ("q1", 1),
        ("q2", 0),
        ("q0", 0),
        ("q3", 0),
    ]
    assert "accuracy 25.0%  (2 with no prediction counted as wrong)" in run.stderr
    assert "calibration error 30.0%" in run.stderr
    assert "skips the last bin" in run.stderr
    assert "Missing for m, with no response: q0, q3." in run.stderr
