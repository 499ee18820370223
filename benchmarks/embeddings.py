"""Rows a second of `idea_generation`, beside the same grader embedding each text in its own call, uncached.

It takes a JSONL file of SGI-Bench idea tasks; the default is the test data, whose texts are shorter than real
ones. Each measurement is a process of its own, with the model loaded and the cache cold.
"""

import ast
import asyncio
import json
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sgieval import Grader
from sgieval.tools.embeddings.embedder import Embedder

ROWS = 160
TARGET, MAX_MIB = 2, 450
WORKLOADS = {"8 responses a task": 8, "5 responses a task": 5, "1 response a task": 1}
_ONE_THREAD = ThreadPoolExecutor(1)


async def one_by_one(self, texts):
    texts = list(texts)
    return await asyncio.wrap_future(
        _ONE_THREAD.submit(lambda: {text: self._unit_vectors([text])[0] for text in texts})
    )


def marked(value, mark):
    """Every text and sentence made distinct, so that only the sharing of a task can hit the cache."""
    if isinstance(value, dict):
        return {key: marked(text, mark) for key, text in value.items()}
    return f"{mark} {value.replace('. ', f'. {mark} ')}"


def rows(tasks, responses):
    for number in range(ROWS):
        task = dict(tasks[number // responses % len(tasks)])
        task.setdefault("related_work_test", task["related_work"])
        steps = ast.literal_eval(task["implementation_steps"])
        response = {
            "Idea": marked(task["core_idea"], f"R{number}"),
            "ImplementationSteps": marked(steps, f"R{number}"),
        }
        response |= {"ImplementationOrder": task["implementation_order"], "Dataset": task["data"]}
        for column in ("related_work", "related_work_test", "existing_solutions", "implementation_steps"):
            task[column] = marked(ast.literal_eval(task[column]), f"T{number // responses}")
        for column in ("core_idea", "task_objective", "challenge", "limitation", "motivation"):
            task[column] = marked(task[column], f"T{number // responses}")
        yield {key: value for key, value in task.items() if "generated" not in key} | {
            "response": json.dumps(response)
        }


def measure(path, responses, is_baseline):
    if is_baseline:
        Embedder.embed = one_by_one
    tasks = list({row["core_idea"]: row for row in map(json.loads, path.open(encoding="utf-8"))}.values())
    grader, work = Grader(judges=[]), list(rows(tasks, responses))
    grader.grade({"rubric": "idea_generation", "question": "Warm up.", "response": "Load the model."})
    started = time.perf_counter()
    grades = grader.grade_many(work)
    rate = ROWS / (time.perf_counter() - started)
    assert all(grade.score for grade in grades)
    return rate, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(path):
    met = True
    for name, responses in WORKLOADS.items():
        (baseline, _), (ours, peak) = (
            json.loads(subprocess.check_output([sys.executable, __file__, path, str(responses), mode]))
            for mode in ("baseline", "ours")
        )
        print(
            f"{name:20} {baseline:6.1f} and {ours:6.1f} rows/s  × {ours / baseline:.2f}  peak {peak:.0f} MiB"
        )
        met &= ours / baseline >= TARGET and peak < MAX_MIB
    return not met


if __name__ == "__main__":
    if len(sys.argv) == 4:
        print(json.dumps(measure(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3] == "baseline")))
    else:
        sys.exit(
            main(sys.argv[1] if sys.argv[1:] else str(Path(__file__).parent.parent / "tests/data/idea.jsonl"))
        )
