"""Rows that several test modules grade."""

import base64
import json
from pathlib import Path

ROOT = Path(__file__).parent.parent
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def parity(name):
    return [json.loads(line) for line in (ROOT / "tests/data" / f"{name}.jsonl").open(encoding="utf-8")]


def ruled(number=0, **fields):
    """A row that rules decide."""
    return {
        "id": f"r{number}",
        "rubric": "answer",
        "response": f"{number}",
        "reference": f"{number}",
        **fields,
    }


def judged(number=0, **fields):
    """A row that only a judge can decide."""
    return {
        "id": f"j{number}",
        "rubric": "answer",
        "question": f"Question {number}: what makes ATP?",
        "response": "The powerhouse of the cell",
        "reference": "mitochondrion",
        **fields,
    }


def reasoned(response="Radius goes with the root of luminosity. \\boxed{B}", **fields):
    reference = {"options": ["16", "4", "2"], "answer": 1, "steps": ["Take the square root."]}
    return {"rubric": "experimental_reasoning", "response": response, "reference": reference, **fields}


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def attachment(name, data):
    return {
        "name": name,
        "data": base64.b64encode(data if isinstance(data, bytes) else data.encode()).decode(),
    }


def with_tools(*tools, **fields):
    """A row with one criterion, whose judge may use these tools."""
    criterion = {"name": "checked", "instruction": "The claim holds.", "tools": list(tools)}
    return {"rubric": {"criteria": [criterion]}, "response": "The mean yield is 74.2%.", **fields}
