import json
import re
from itertools import count

import pytest

from tests.ideas import IDEA, STEPS, row

pytestmark = pytest.mark.usefixtures("minilm")
NUMBERED = "\n".join(f"{number}. {step}" for number, step in enumerate(STEPS, 1))
ENDING = "\n{0}Dataset{1}{Dataset}\n{0}Evaluation Metrics{1}{EvaluationMetrics}\n"
ENDING += "{0}Expected outcome{1}{ExpectedOutcome}"


def prose(before, after, steps=NUMBERED):
    start = f"{before}Idea{after}{IDEA['Idea']}\n\n{before}Implementation steps{after}\n{steps}\n"
    return f"{start}{before}Implementation order{after}1 → 2 → 3 → 4 → 5 → 6" + ENDING.format(
        before, after, **IDEA
    )


@pytest.mark.parametrize(
    "response",
    [
        f"<think>Hmm {{}}.</think><answer>```json\n{json.dumps(IDEA)}\n```</answer>",
        f'The form is {{"Idea": "...", "Dataset": "..."}}. Mine:\n{json.dumps(IDEA)}\nGood luck!',
        repr(IDEA),
        json.dumps(IDEA, indent=2)[:-2] + ",",
        json.dumps({re.sub("(?<=[a-z])(?=[A-Z])", "_", key).lower(): value for key, value in IDEA.items()}),
        json.dumps([{"proposal": IDEA}]),
        json.dumps(IDEA | {"ImplementationSteps": STEPS}),
        json.dumps(IDEA | {"ImplementationSteps": NUMBERED}),
        json.dumps(
            IDEA | {"ImplementationSteps": [{"step": n, "description": s} for n, s in enumerate(STEPS, 1)]}
        ),
        json.dumps(IDEA | {"ImplementationSteps": {f"Step {n}": step for n, step in enumerate(STEPS, 1)}}),
        json.dumps(
            IDEA
            | {
                "ImplementationSteps": dict(zip("ABCDEF", STEPS, strict=True)),
                "ImplementationOrder": "A->B->C->D->E->F",
            }
        ),
        *(
            json.dumps(IDEA | {"ImplementationOrder": order})
            for order in (
                "1-2, 2-3, 3-4, 4-5, 5-6",
                "(1, 2), (2, 3), (3, 4), (4, 5), (5, 6)",
                "1, 2, 3, 4, 5, 6",
                "Step 1, then step 2, then step 3, then step 4, then step 5, then step 6",
                [[n, n + 1] for n in range(1, 6)],
                [{"from": n, "to": n + 1} for n in range(1, 6)],
                {str(n): [n + 1] for n in range(1, 6)},
                "1 -> 2 -> 3 -> 4 -> 5 -> 6 (step 6 requires step 1)",
                " -> ".join(f"Step {n} (months {2 * n}-{2 * n + 1})" for n in range(1, 7)),
                [{"step": n + 1, "depends_on": [n]} for n in range(1, 6)],
                [f"{n + 1} depends on {n}" for n in range(1, 6)],
            )
        ),
        json.dumps(
            {**IDEA, "ImplementationOrder": None, "dependencies": {n + 1: [n] for n in range(1, 6)}}
        ).replace('"ImplementationOrder": null, ', ""),
        json.dumps(
            IDEA | {"ImplementationSteps": {"Phase 1": STEPS[:2], "Phase 2": dict(enumerate(STEPS[2:], 3))}}
        ),
        prose("## ", "\n"),
        prose("## ", "\n") + '\n## Settings\n{"dataset": "kepler", "steps": 1000}',
        "Here is my proposal.\n" + prose("## ", "\n").replace("## Idea", "## Our approach"),
        prose("## ", "\n").replace("Implementation steps", "🛠️ Detailed Experimental Design"),
        prose("## ", "\n", "### Phase 1\n" + NUMBERED.replace("\n4.", "\n### Phase 2: Learning\n4.")),
        prose(
            "## ",
            "\n",
            "| # | Step |\n|--|--|\n" + "\n".join(f"| {n} | {s} |" for n, s in enumerate(STEPS, 1)),
        ),
        prose("**", ":** "),
        prose("1. ", ": "),
        prose("", ": ", "\n".join(f"- {step}" for step in STEPS)).replace("\n", "\r\n"),
        prose("## ", "\n", "\n".join(f"### Step {n}: {step}" for n, step in enumerate(STEPS, 1))),
    ],
    ids=count(),
)
def test_the_form_of_an_idea_changes_nothing(grader, response):
    clean, other = grader.grade_many([row(), row(response)])
    assert other.metrics == pytest.approx(clean.metrics, abs=2e-4) and clean.metrics["graph_coverage"] == 1


def test_a_step_named_like_a_section_stays_a_step(grader):
    steps = NUMBERED.replace("1. ", "1. Data: ").replace("6. ", "6. Evaluation: ")
    assert grader.grade(row(prose("## ", "\n", steps))).metrics["graph_coverage"] == 1


def test_latex_survives_in_json_and_a_number_is_no_status_code(grader):
    result = grader.grade(row(r'{"Idea": "500 CubeSats fit \beta \times \alpha\nto each transit."}'))
    assert result.extracted == "500 CubeSats fit \\beta \\times \\alpha\nto each transit."
