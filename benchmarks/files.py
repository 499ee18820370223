"""`sgieval grade` on rows that rules decide, from file to file: its speed, its start and its memory."""

from statistics import median

from benchmarks import commands, workloads
from benchmarks.result import Result

ROWS = 10_000
STARTS = 7


def graded(name, rows, count):
    run, outcomes = commands.grade(commands.write(name, rows(count)))
    assert outcomes.total() == count and {status for status, _ in outcomes} <= {"graded", "partial"}, outcomes
    assert rows is workloads.protocols or outcomes == {("graded", 0): count}, outcomes
    return run


def results():
    answers = graded("answers.jsonl", workloads.answers, ROWS)
    wet = graded("protocols.jsonl", workloads.protocols, ROWS)
    peer = ROWS / commands.inspect("answers.jsonl").seconds
    for work, run, target in (("short answers", answers, 15), ("wet protocols", wet, 10)):
        yield Result(
            work=f"{ROWS:,} {work}, file to file",
            unit="rows/s",
            ours=ROWS / run.seconds,
            against="Inspect's `exact`",
            baseline=peer,
            at_least=target,
        )

    # A quantity is the slowest start, since it loads the unit registry.
    first = commands.write("first.jsonl", [{"rubric": "answer", "response": "4200 J", "reference": "4.2 kJ"}])
    starts = [
        (commands.grade(first)[0].seconds, commands.run("-c", "import inspect_ai").seconds)
        for _ in range(STARTS)
    ]
    ours, theirs = map(median, zip(*starts, strict=True))
    yield Result(
        work="Start, convert one unit, and exit",
        unit="s",
        ours=ours,
        against="`import inspect_ai`",
        baseline=theirs,
        at_most=1,
    )

    many = graded("answers.jsonl", workloads.answers, 10 * ROWS)
    smaller = f"At {ROWS:,}"
    yield Result(
        work=f"Peak memory at {10 * ROWS:,} answers",
        unit="MiB",
        ours=many.peak_mib,
        against=smaller,
        baseline=answers.peak_mib,
        at_most=1.3,
    )
    yield Result(
        work=f"Time a row at {10 * ROWS:,} answers",
        unit="µs",
        ours=(many.seconds - ours) / (10 * ROWS) * 1e6,
        against=smaller,
        baseline=(answers.seconds - ours) / ROWS * 1e6,
        at_most=1.5,
    )
