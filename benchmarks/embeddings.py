"""Rows a second of `idea_generation`, beside two baselines on the same runtime.

One is the same grader, embedding each text in its own call with no cache. The other makes only the calls of
SGI-Bench's scorer, which embeds no steps and no task.

`python -m benchmarks.embeddings FILE` takes other SGI-Bench idea tasks than the test data, whose texts are
shorter than real ones. Each measurement is a process of its own, with the model loaded and the cache cold.
"""

import ast
import asyncio
import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.result import Result
from sgieval import Grader
from sgieval.tools.embeddings.embedder import Embedder
from sgieval.tools.embeddings.onnx_model import MINILM, open_model
from tests.samples import ROOT

ROWS = 40
TARGET, MAX_MIB = 2, 450
WORKLOADS = (8, 1)
"""Responses to each task: several models, or the samples of a training step."""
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
        task.setdefault("keywords", task["task_objective"].split()[:10])
        steps = ast.literal_eval(task["implementation_steps"])
        response = {
            "Idea": marked(task["core_idea"], f"R{number}"),
            "ImplementationSteps": marked(steps, f"R{number}"),
        }
        response |= {"ImplementationOrder": task["implementation_order"], "Dataset": task["data"]}
        for column in ("related_work", "related_work_test", "existing_solutions", "implementation_steps"):
            task[column] = marked(ast.literal_eval(task[column]), f"{len(column)}T{number // responses}")
        for column in ("core_idea", "task_objective", "challenge", "limitation", "motivation"):
            task[column] = marked(task[column], f"T{number // responses}")
        yield {key: value for key, value in task.items() if "generated" not in key} | {
            "response": json.dumps(response)
        }


def as_upstream(work):
    model = open_model(MINILM)
    for row in work:
        idea = json.loads(row["response"])["Idea"]
        recent = [f"{title}: {text}" for title, text in row["related_work_test"].items()]
        for text in (idea, *row["related_work"].values(), *row["existing_solutions"].values(), idea, *recent):
            model([text])
        model([", ".join(row["keywords"]), idea])
        model(idea.split(". "))


def measure(path, responses, mode):
    if mode == "uncached":
        Embedder.embed = one_by_one
    tasks = list({row["core_idea"]: row for row in map(json.loads, path.open(encoding="utf-8"))}.values())
    grader, work = Grader(judges=[]), list(rows(tasks, responses))
    grader.grade({"rubric": "idea_generation", "question": "Warm up.", "response": "Load the model."})
    started = time.perf_counter()
    if mode == "upstream":
        as_upstream(work)
    else:
        assert all(grade.score for grade in grader.grade_many(work))
    rate = ROWS / (time.perf_counter() - started)
    # Not getrusage, whose peak includes that of the process that started this one.
    return rate, int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def results(path=ROOT / "tests/data/idea.jsonl"):
    def run(responses, mode):
        command = [sys.executable, "-m", __spec__.name, path, str(responses), mode]
        return json.loads(subprocess.check_output(command, cwd=ROOT))

    uncached, upstream = run(1, "uncached")[0], run(1, "upstream")[0]
    runs = {responses: run(responses, "ours") for responses in WORKLOADS}
    for responses, (rate, _) in runs.items():
        work = {"work": f"Ideas, {responses} to a task", "unit": "rows/s", "ours": rate}
        yield Result(**work, against="One call a text, no cache", baseline=uncached, at_least=TARGET)
    yield Result(**work, against="SGI-Bench's embedding calls alone", baseline=upstream)
    peak = max(peak for _, peak in runs.values())
    yield Result(
        work="Peak memory on ideas", unit="MiB", ours=peak, against="The budget", baseline=MAX_MIB, at_most=1
    )


if __name__ == "__main__":
    file, *one = sys.argv[1:]
    if one:
        print(json.dumps(measure(Path(file), int(one[0]), one[1])))
    else:
        print(*results(Path(file).resolve()), sep="\n")
