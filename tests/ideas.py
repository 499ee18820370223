"""An idea task, and a response that has its idea and its steps."""

import ast
import json

from tests.samples import parity

ROWS = parity("idea")
TASK = {key: value for key, value in ROWS[0].items() if not key.startswith("generated")}
STEPS = list(ast.literal_eval(TASK["implementation_steps"]).values())
CHAIN = ["1-2", "2-3", "3-4", "4-5", "5-6"]
IDEA = {
    "Idea": TASK["core_idea"],
    "ImplementationSteps": {str(number): step for number, step in enumerate(STEPS, 1)},
    "ImplementationOrder": CHAIN,
    "Dataset": TASK["data"],
    "EvaluationMetrics": "Recall of injected transits, and calibration error",
    "ExpectedOutcome": TASK["expected_outcome"],
}


def row(response=None, reference=(), **sections):
    return TASK | dict(reference) | {"response": response or json.dumps(IDEA | sections)}
