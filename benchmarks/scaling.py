"""Time for each unit of an input, at its usual size and at ten times that. Linear cost gives about 1."""

import gc
import json
import time
from itertools import count

from benchmarks.result import Result
from sgieval import Grader
from tests import papers
from tests.samples import attachment, with_tools
from tests.scripted_judge import ScriptedJudge, approve, call

GROWTH, LEAST = 10, 2
TARGET = 1.5
ROUNDS = 5
RUNS = count(1)
PROTOCOL = 'a = <Mix>(\n    sample="water"\n)\nb = <Mix>(\n    sample=a\n)'


def wet(response, protocol=PROTOCOL):
    return {"rubric": "wet_experiment", "reference": protocol, "response": response}


def answer(response):
    return {"rubric": "answer", "reference": "7", "response": response}


def typed(response):
    return {"rubric": "data_analysis", "reference": {"answer": "red"}, "response": response}


def flood(piece, size):
    return piece * (size // len(piece) + next(RUNS) % 100)


def protocols(steps):
    """New values each time, so that no cache of quantities serves them."""
    run = next(RUNS) * 1000

    def chain(scale, unit):
        step = 's{} = <Step {}>(\n sample=s{},\n time="{} {}"\n)'
        return "\n".join(step.format(i + 1, i % 7, i, (run + i) * scale, unit) for i in range(steps))

    return wet(chain(1, "h"), chain(60, "min"))


def plan(steps):
    """New texts each time, so that the embedding cache does not serve them."""
    run = time.perf_counter_ns()
    texts = [f"Fit model {number} of run {run} to the light curve" for number in range(steps)]
    response = json.dumps(
        {"Idea": "We fit models to light curves.", "Steps": [f"{text} again" for text in texts]}
    )
    reference = {"core_idea": "Fit light curves.", "implementation_steps": texts}
    return {"rubric": "idea_generation", "response": response, "reference": reference}


def paper(pages):
    """A new file each time, in which the judge looks a phrase up and then reads a page."""
    page = "\n".join(
        f"Run {time.perf_counter_ns()} gave a yield that rose with the temperature." for _ in range(50)
    )
    return with_tools("files", attachments=[attachment("paper.pdf", papers.paper(*[page] * (pages - 1)))])


def reader(request):
    steps = [
        call("find_in_file", file="paper.pdf", text="no such phrase"),
        call("read_file", file="paper.pdf"),
    ]
    taken = sum(message["role"] == "tool" for message in request["messages"])
    return steps[taken] if taken < len(steps) else approve(request)


CASES = {
    "protocol step": (20, protocols),
    "idea step": (15, plan),
    "PDF page": (40, paper),
}
HOSTILE = {
    "unclosed steps": lambda n: wet(flood("x = <Mix>(\n    sample=x,\n", n)),
    "a DNA string": lambda n: wet(f'x = <Mix>(\n dna="{flood("ACGT", n)}"\n)'),
    "unclosed actions": lambda n: wet(flood("x = <", n)),
    "unclosed boxes": lambda n: answer(flood("\\boxed{", n)),
    "unclosed JSON answers": lambda n: typed(flood('{"answer": [ ', n)),
    "one long JSON answer": lambda n: typed(f'{{"answer": "{flood("a is b (1 ", n)}"}}'),
    "tool calls": lambda n: answer(flood("<code>Confidence: </execution_results>", n)) | {"rubric": "hle"},
    "second thoughts": lambda n: answer(flood("The answer is 3. Wait, no. ", n)),
}


def seconds(grader, build, size):
    times = []
    for _ in range(ROUNDS):
        row = build(size)
        gc.collect()
        started = time.perf_counter()
        grade = grader.grade(row)
        times.append(time.perf_counter() - started)
        assert grade.error is None and "unreadable_attachment" not in grade.flags, grade
    return min(times)


def growth(work, grader, build, size, per=1):
    """What a row of the least size costs, such as starting the PDF reader, is taken off both."""
    fixed = seconds(grader, build, LEAST)
    sizes = size, size * GROWTH
    small, large = ((seconds(grader, build, each) - fixed) / (each - LEAST) * per * 1e6 for each in sizes)
    return Result(
        work=work, unit="µs", ours=large, against=f"At {size // per:,}", baseline=small, at_most=TARGET
    )


def results():
    judge = ScriptedJudge()
    judge.script = reader
    rules, jury = Grader(judges=[]), Grader(judges=f"openai:scripted@{judge.url}")
    for name, (size, build) in CASES.items():
        yield growth(
            f"Time for each {name}, at {size * GROWTH}", jury if build is paper else rules, build, size
        )
    yield max(
        (
            growth(
                f"Time a KB at 1,000, for the worst of {len(HOSTILE)} hostile responses ({name})",
                rules,
                build,
                100_000,
                1000,
            )
            for name, build in HOSTILE.items()
        ),
        key=lambda result: result.ratio,
    )
    judge.shutdown()
