"""What must hold of the parsers for any text, and a fuzzer for it.

`python -m tests.fuzzing answer -max_total_time=300` needs atheris, and takes libFuzzer's options.
"""

import json
import sys
import tempfile
from functools import cache
from pathlib import Path

from tests.samples import parity

BREAK = "\n====\n"
"""Between the reference and the response, in one input."""


@cache
def _grader():
    from sgieval import Grader  # The package is imported late, so that atheris can instrument it.

    return Grader(judges=[])


def _graded(rubric, reference, response):
    grade = _grader().grade({"rubric": rubric, "reference": reference, "response": response})
    assert grade.status != "error", grade.error
    assert grade.status != "invalid" or grade.error.field.startswith("reference"), grade.error
    return grade


def answer(reference, response):
    for rubric in ("deep_research", "hle"):
        _graded(rubric, reference, response)
    _graded("data_analysis", {"answer": reference}, response)
    _graded("experimental_reasoning", {"options": ["16", reference], "answer": 1}, response)
    if _graded("answer", reference, response).status != "invalid" and not _thinks(reference):
        assert _graded("answer", reference, reference).score == 1


def protocol(reference, response):
    if _graded("wet_experiment", reference, response).status != "invalid" and not _is_marked_up(reference):
        assert _graded("wet_experiment", reference, reference).score == 1


def idea(reference, response):
    """The readers alone, since the embedding model would take all the time."""
    from sgieval.rubrics.ideas.reading import read_idea
    from sgieval.rubrics.response import Response

    for text in (reference, response):
        if found := read_idea(Response(text=text, truncated=False)):
            str(found).encode()
            assert {step for edge in found.plan.edges for step in edge} <= found.plan.steps.keys()


def _thinks(text):
    from sgieval.rubrics.response import without_thinking

    return without_thinking(text)[0] != text.strip()


def _is_marked_up(text):
    """A response is read without its thoughts and its drafts, and a reference is read whole."""
    return _thinks(text) or "answer>" in text.lower()


TARGETS = {"answer": answer, "protocol": protocol, "idea": idea}


def seeds(target):
    if target == "protocol":
        return [
            (row["answer"][:300].rpartition(")")[0] + ")", str(row["model_answer"])[:400])
            for row in parity("wet")
        ]
    if target == "idea":
        outline = "## Idea\nFit it.\n## Steps\n1. Load.\n2. Fit.\n## Order\n1 -> 2"
        edges = json.dumps(
            {"Idea": "Fit.", "Steps": [{"id": 1, "text": "Load"}], "Order": [{"from": 1, "to": 2}]}
        )
        return [(outline, edges), *(("", str(row["generated_idea_text"])) for row in parity("idea"))]
    written = [
        ("4.2 kJ/mol", "So \\boxed{4.2\\times10^{3}} J mol^-1"),
        ("sqrt(x)/2, 3:1", '{"answer": "x^0.5/2"}'),
    ]
    return written + [
        (str(row["answer"]), row["model_answer_with_thinking"] or "") for row in parity("research")
    ]


def main(target, *options):
    import atheris

    with atheris.instrument_imports(include=["sgieval.rubrics"]):
        for pair in seeds(target):
            TARGETS[target](*pair)

    def one(data):
        reference, _, response = data.decode(errors="replace").partition(BREAK)
        TARGETS[target](reference, response)

    corpus = Path(tempfile.mkdtemp(prefix=f"fuzz-{target}-"))
    for number, pair in enumerate(seeds(target)):
        (corpus / str(number)).write_text(BREAK.join(pair), encoding="utf-8")
    atheris.Setup([sys.argv[0], str(corpus), "-timeout=5", "-max_len=4000", *options], one)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
