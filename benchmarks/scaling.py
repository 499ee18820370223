"""Time against size, as ratios from one run. Linear cost gives about 1; the target is under 2."""

import gc
import json
import sys
import time

from sgieval import Grader

GROWTH = 10
TARGET = 2
PROTOCOL = 'a = <Mix>(\n    sample="water"\n)\nb = <Mix>(\n    sample=a\n)'


def wet(response, protocol=PROTOCOL):
    return {"rubric": "wet_experiment", "reference": protocol, "response": response}


def answer(response):
    return {"rubric": "answer", "reference": "7", "response": response}


def typed(response):
    return {"rubric": "data_analysis", "reference": {"answer": "red"}, "response": response}


def flood(piece, size):
    return piece * (size // len(piece))


def chain(steps, unit):
    return "\n".join(
        f's{i + 1} = <Step {i % 7}>(\n sample=s{i},\n time="{i} {unit}"\n)' for i in range(steps)
    )


def plan(steps):
    """New texts each time, so that the embedding cache does not serve them."""
    run = time.perf_counter_ns()
    texts = [f"Fit model {number} of run {run} to the light curve" for number in range(steps)]
    response = json.dumps(
        {"Idea": "We fit models to light curves.", "Steps": [f"{text} again" for text in texts]}
    )
    reference = {"core_idea": "Fit light curves.", "implementation_steps": texts}
    return {"rubric": "idea_generation", "response": response, "reference": reference}


CASES = {
    "idea steps, 15 to 150": (15, plan),
    "unclosed steps, 100 KB to 1 MB": (100_000, lambda n: wet(flood("x = <Mix>(\n    sample=x,\n", n))),
    "a DNA string, 100 KB to 1 MB": (100_000, lambda n: wet(f'x = <Mix>(\n dna="{flood("ACGT", n)}"\n)')),
    "unclosed actions, 100 KB to 1 MB": (100_000, lambda n: wet(flood("x = <", n))),
    "protocol steps, 20 to 200": (20, lambda n: wet(chain(n, "h"), chain(n, "min"))),
    "unclosed boxes, 100 KB to 1 MB": (100_000, lambda n: answer(flood("\\boxed{", n))),
    "unclosed JSON answers, 100 KB to 1 MB": (100_000, lambda n: typed(flood('{"answer": [ ', n))),
    "one long JSON answer, 100 KB to 1 MB": (
        100_000,
        lambda n: typed(f'{{"answer": "{flood("a is b (1 ", n)}"}}'),
    ),
    "tool calls, 100 KB to 1 MB": (
        100_000,
        lambda n: answer(flood("<code>Confidence: </execution_results>", n)) | {"rubric": "hle"},
    ),
    "second thoughts, 100 KB to 1 MB": (100_000, lambda n: answer(flood("The answer is 3. Wait, no. ", n))),
}


def seconds(grader, build, size):
    times = []
    for _ in range(3):
        row = build(size)
        gc.collect()
        started = time.perf_counter()
        grade = grader.grade(row)
        times.append(time.perf_counter() - started)
        assert grade.error is None, grade.error
    return min(times)


def main():
    grader = Grader(judges=[])
    ratios = []
    for name, (size, build) in CASES.items():
        small, large = seconds(grader, build, size), seconds(grader, build, size * GROWTH)
        ratios.append(large / small / GROWTH)
        print(f"{name:38} {small:7.3f} s {large:7.3f} s   time per unit × {ratios[-1]:.2f}")
    return max(ratios) > TARGET


if __name__ == "__main__":
    sys.exit(main())
