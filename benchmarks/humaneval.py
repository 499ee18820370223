"""HumanEval's canonical solutions must all pass, and bodies that return nothing must not.

Usage: pip install --no-deps human-eval, and then python -m benchmarks.humaneval
"""

import gzip
import json
import sys
from importlib.metadata import files

from sgieval import Grader

if __name__ == "__main__":
    (path,) = (file.locate() for file in files("human-eval") if file.name == "HumanEval.jsonl.gz")
    with gzip.open(path, "rt") as lines:
        rows = [json.loads(line) for line in lines]
    grader = Grader(judges=[])
    right = grader.grade_many({**row, "completion": row["canonical_solution"]} for row in rows)
    empty = grader.grade_many({**row, "completion": "    return None"} for row in rows)
    surprises = [grade for grade in right if not grade.passed] + [
        grade for grade in empty if grade.score != 0
    ]
    for grade in surprises:
        print(grade.id, grade.error or grade.criteria)
    print(f"In the {right[0].provenance.sandbox} sandbox, of {len(rows)} problems:")
    print(f"{sum(bool(grade.passed) for grade in right)} canonical solutions pass")
    print(f"{sum(bool(grade.passed) for grade in empty)} empty bodies pass")
    sys.exit(bool(surprises))
