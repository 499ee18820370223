import json
from pathlib import Path

import pytest

from tests.samples import PNG, attachment, jsonl
from tests.scripted_judge import text_of

STEP = 'x = <Mix>(\n    sample="SECRET"\n)'
TASKS = [
    ({"question": "How long?", "answer": "SECRET"}, "<answer>"),
    (
        {"question": "How long?", "answer": "SECRET", "steps": ["SECRET"], "model_answer": "SECRET"},
        "<answer>",
    ),
    ({"question": "Which?", "options": ["Zero", "First"], "answer": 1, "steps": ["SECRET"]}, "B. First"),
    ({"question": "Lyse them.", "action_pool": "<Mix>(sample)", "answer": STEP}, "<Mix>(sample)"),
    (
        {
            "question": "Complete it.",
            "incomplete_main_code": "def area(r):\n    pass",
            "incomplete_functions": ["area"],
            "main_code": "SECRET",
            "unit_test_0_data": "x = 'SECRET'",
            "unit_test_0_output": "SECRET",
        },
        "def area(r)",
    ),
    (
        {
            "prompt": "def area(r):\n    pass",
            "entry_point": "area",
            "test": "assert 'SECRET'",
            "canonical_solution": "SECRET",
        },
        "def area(r)",
    ),
    (
        {
            "challenge": "Dendrites grow.",
            "related_work": {"Interlayers": "A polymer film."},
            **dict.fromkeys(
                ["core_idea", "keywords", "related_work_test", "expected_outcome", "data"], "SECRET"
            ),
            "implementation_steps": ["SECRET"],
        },
        "Interlayers: A polymer film.",
    ),
    ({"options": {"A": "Repeat it.", "B": "Write it up."}, "reference_answer": "B"}, "B. Write it up."),
    ({"rubric": "answer", "question": "Which?", "choices": ["Argon", "Iron"], "answer": 0}, "B. Iron"),
    ({"rubric": "pairwise", "question": "Explain.", "reference": "SECRET"}, "Explain."),
    (
        {"prompt": [{"role": "user", "content": "Help?"}], "rubrics": [{"criterion": "SECRET", "points": 1}]},
        "Help?",
    ),
]


@pytest.mark.parametrize("mode", ["", "+ensemble"])
def test_a_model_gets_its_task_and_never_the_reference(evaluate, models, monkeypatch, mode):
    monkeypatch.delenv("SGIEVAL_JUDGES")
    monkeypatch.setenv("SGIEVAL_MINILM", "none-here")
    models.poor = lambda _: '{"best": 1}'
    Path("bank.jsonl").write_text(jsonl(row for row, _ in TASKS))
    evaluate(request="", subjects=[f"poor{mode}"])
    prompts = {
        each["id"]: each["prompt"]
        for each in map(json.loads, Path("run/3-responses.jsonl").read_text().splitlines())
    }
    for place, (_, shown) in enumerate(TASKS, 1):
        assert shown in prompts[f"bank-{place}"]
        assert any(prompts[f"bank-{place}"] in text_of(request) for request in models.asked("poor"))
    assert "SECRET" not in json.dumps(models.server.requests)


def test_a_questions_images_are_sent_and_one_that_cannot_be_asked_is_counted(evaluate, models):
    seen = {
        "question": "Which?",
        "options": ["4", "2"],
        "answer": 1,
        "attachments": [attachment("a.png", PNG)],
    }
    Path("bank.jsonl").write_text(jsonl([seen, {"rubric": "answer", "reference": "7"}]))
    run = evaluate(request="", subjects=["poor"])
    assert "data:image/png" in json.dumps(models.asked("poor"))
    assert "1 unusable row. The first is" in run.stderr
