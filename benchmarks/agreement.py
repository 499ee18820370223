"""The rules, with no judge, on third-party data that is not part of this project.

Usage: python -m benchmarks.agreement DATA_FOLDER
docs/measurements.md says what the folder holds.
"""

import json
import sys
from pathlib import Path

from sgieval import Grader
from sgieval.rubrics.values.notation import plain
from sgieval.rubrics.values.quantities import read_quantity
from sgieval.rubrics.wet_experiment.protocol import read_pool

grader = Grader(judges=[])


def rows(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def show(name, verdicts, target=0.0):
    share = sum(verdicts) / len(verdicts)
    print(f"{name:60} {sum(verdicts):4} of {len(verdicts):<4} {share:6.1%}{'  MISSED' * (share < target)}")
    return share >= target


def short_answers(title, labelled, targets=(0, 0, 0)):
    pairs = [(grader.grade(row).passed, row["metadata"]["label"]) for row in labelled]
    decided = [passed == label for passed, label in pairs if passed is not None]
    yield show(f"{title}: decided by rules", [passed is not None for passed, _ in pairs], targets[0])
    yield show(f"{title}: agreement where decided", decided, targets[1])
    yield show(
        f"{title}: agreement, undecided as wrong", [bool(p) == label for p, label in pairs], targets[2]
    )


def references(folder):
    research = [
        {**row, "model_answer": f"<answer>{row['answer']}</answer>"}
        for row in rows(folder / "deep_research.jsonl")
    ]
    choices = [
        {**row, "images": None, "model_answer": response}
        for row in rows(folder / "reasoning.jsonl")
        for response in (f"\\boxed{{{chr(65 + row['answer'])}}}", row["options"][row["answer"]])
    ]
    yield show(
        "References right against themselves", [grader.grade(row).score == 1 for row in research + choices], 1
    )
    pools = [row["action_pool"] for row in rows(folder / "action_pools.jsonl")]
    yield show(
        "Action pools with every entry read", [len(read_pool(p)) == p.count("Args:") for p in pools], 1
    )


def quantities(labelled):
    def parses(row):
        quantity = read_quantity(plain(f"{row['answer_number']} {row['unit']}").strip())
        return quantity is not None and not quantity.rest.strip()

    def same(row):
        submission = {"rubric": "answer", "reference": row["answer_number"], "response": row["answer_latex"]}
        return grader.grade(submission).score == 1

    yield show("Quantities read whole, number and unit", [parses(row) for row in labelled])
    yield show("Quantities whose LaTeX form equals their number", [same(row) for row in labelled])


def main(folder):
    labelled = rows(folder / "labelled/short_answers.jsonl")
    met = [
        *short_answers("Short answers", labelled, (0.5, 0.96, 0.78)),
        *short_answers("Every second one (held out)", labelled[1::2]),
        *references(folder / "sgi_paper"),
        *quantities(rows(folder / "labelled/quantities.jsonl")),
    ]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
