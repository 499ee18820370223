"""`sgieval grade` with one judge call a row. The judge is scripted, and shares the machine."""

import json
import time

from benchmarks import commands
from benchmarks.result import Result
from tests.samples import judged
from tests.scripted_judge import ScriptedJudge, verdict

ROWS, IN_FLIGHT = 2560, 64


def slow(seconds):
    def script(request):
        time.sleep(seconds)
        if "GRADE: $LETTER" in json.dumps(request):
            return "They name the same organelle.\nGRADE: C"
        return verdict(quotes=["The powerhouse of the cell"], met=True)

    return script


def rate(judge, file):
    run, outcomes = commands.grade(
        file, SGIEVAL_JUDGES=f"openai:scripted@{judge.url}", SGIEVAL_CONCURRENCY=str(IN_FLIGHT)
    )
    assert outcomes == {("graded", 1): ROWS}, outcomes
    return ROWS / run.seconds


def results():
    judge, file = ScriptedJudge(), commands.write("rows.jsonl", map(judged, range(ROWS)))
    judge.script = slow(0.5)
    yield Result(
        work=f"{ROWS:,} rows, a judge at 0.5 s, {IN_FLIGHT} in flight",
        unit="rows/s",
        ours=rate(judge, file),
        against="Inspect's `model_graded_fact`",
        baseline=ROWS / commands.inspect(file, judge.url, IN_FLIGHT).seconds,
        at_least=2,
    )
    judge.script = slow(2)
    yield Result(
        work="The same at 2 s",
        unit="rows/s",
        ours=rate(judge, file),
        against="The limit",
        baseline=IN_FLIGHT / 2,
        at_least=0.9,
    )
    judge.shutdown()
