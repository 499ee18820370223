import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from sgieval import Grade, Grader, Submission
from tests.samples import jsonl, judged, parity, ruled


def test_every_way_of_calling_gives_the_same_grades(judge):
    grader, rows = Grader(), [judged(1), ruled(2, response="3"), Submission(**ruled(4))]

    async def in_a_notebook():
        return grader.grade_many(rows), [grader.grade(row) for row in rows]

    with ThreadPoolExecutor() as pool:
        runs = [
            list(pool.map(grader.grade, rows)),
            asyncio.run(grader.agrade_many(iter(rows))),
            [asyncio.run(grader.agrade(row)) for row in rows],
            *asyncio.run(in_a_notebook()),
        ]
    for results in runs:
        assert [(result.id, result.score) for result in results] == [("j1", 1), ("r2", 0), ("r4", 1)]


def test_a_grade_survives_json_and_returns_the_metadata(grade):
    result = grade(ruled(metadata={"model": "m", "tags": [1, {"a": None}]}))
    assert result.metadata == {"model": "m", "tags": [1, {"a": None}]}
    assert Grade.model_validate_json(result.model_dump_json()) == result


def test_the_fingerprint_follows_the_submission_and_the_judges(judge):
    def fingerprint(row, judges="openai:a"):
        return Grader(judges=judges).grade(row).provenance.fingerprint

    assert fingerprint(ruled()) == fingerprint(dict(reversed(ruled().items())))
    assert (
        len({fingerprint(ruled()), fingerprint(ruled(response="9")), fingerprint(ruled(), "openai:b")}) == 3
    )


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("row", "field", "advice"),
    [
        ({"response": "1", "reference": "1"}, "rubric", "--rubric"),
        (ruled(rubric="anwser"), "rubric", "answer, code_tests"),
        ({"rubric": "answer", "reference": "1"}, "response", "--map response=COLUMN"),
        (ruled(response=["1"]), "response", "string"),
        (ruled(response="1" * 10_000_001), "response", "10,000,000"),
        (ruled(reference=None), "reference", "is missing"),
        (ruled(reference=" "), "reference.0", "is empty"),
        (ruled(parms={"tolerance": 0.1}), "parms", "Did you mean 'params'"),
        (ruled(params={"tol": 0.1}), "params.tol", "tolerance"),
        (ruled(params={"tolerance": 5}), "params.tolerance", "less than 1"),
        (ruled(metadata=nested(100)), "metadata", "nested"),
        (ruled(attachments=[{"name": "a", "path": "a.png"}]), "attachments.0.path", "base64"),
        (ruled(attachments=[{"name": "a", "data": "not base64!"}]), "attachments.0.data", "base64"),
        ([1, 2], None, "an object"),
    ],
    ids=range(14),
)
def test_a_malformed_submission_is_invalid_and_names_the_field(grade, row, field, advice):
    result = grade(row)
    assert (result.status, result.score, result.error.field) == ("invalid", None, field)
    assert advice in result.error.message


def test_an_sgi_bench_row_brings_its_id_and_metadata(grade):
    result = grade(parity("research")[0])
    assert (result.id, result.rubric) == ("SGI_DeepResearch_0000", "deep_research")
    assert result.metadata == {"discipline": "astronomy", "type": "Data"}


PLUGIN = """
from pydantic import RootModel
from sgieval.rubrics import Assessment, Measurement, Params, Rubric

def measure(case):
    score = len(case.submission.response) / case.reference.root
    return Measurement(combine=lambda rulings: Assessment(score=score, criteria=[]))

LENGTH = Rubric(
    name="length", version="1", summary="", example={},
    reference=RootModel[int], params=Params, measure=measure,
)
"""


def test_another_package_adds_a_rubric_and_its_crash_is_an_error(tmp_path):
    (tmp_path / "lab_rubrics.py").write_text(PLUGIN)
    (info := tmp_path / "lab_rubrics-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: lab-rubrics\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[sgieval.rubrics]\nlength = lab_rubrics:LENGTH\n")
    rows = jsonl({"rubric": "length", "response": "ab", "reference": reference} for reference in (4, 0))
    run = subprocess.run(
        [sys.executable, "-m", "sgieval", "grade", "-"], input=rows, capture_output=True, text=True
    )
    results = [Grade.model_validate_json(line) for line in run.stdout.splitlines()]
    assert [(result.status, result.score) for result in results] == [("graded", 0.5), ("error", None)]


def test_it_grades_inside_a_node_of_the_callers_own_graph(judge):
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import START, StateGraph

    builder = StateGraph(dict).add_node("grade", lambda row: {"score": Grader().grade(row).score})
    with SqliteSaver.from_conn_string(":memory:") as saver:
        graph = builder.add_edge(START, "grade").compile(checkpointer=saver)
        assert graph.invoke(judged(), {"configurable": {"thread_id": "1"}}) == {"score": 1}


def test_one_submission_is_not_taken_for_a_list_of_them():
    with pytest.raises(TypeError, match="use grade"):
        Grader().grade_many(ruled())


@pytest.mark.parametrize(
    "variables",
    [
        {"SGIEVAL_JUDGES": "openai:m@http://[::1/v1"},
        {"SGIEVAL_JUDGES": "openai:m", "OPENAI_BASE_URL": "http://["},
    ],
)
def test_a_url_that_cannot_be_read_is_a_wrong_setting(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(ValueError, match="SGIEVAL_JUDGES: the URL of openai:m"):
        Grader()
