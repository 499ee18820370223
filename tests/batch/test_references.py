import base64
import json
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from tests.samples import PNG, jsonl, parity

QUESTIONS = [{"id": n, "rubric": "answer", "question": f"Number {n}?", "reference": str(n)} for n in range(3)]


@pytest.fixture
def join(grade_file):
    def run(rows, *options, questions=QUESTIONS, name="rows.jsonl"):
        Path("questions.jsonl").write_text(questions if isinstance(questions, str) else jsonl(questions))
        content = rows if isinstance(rows, str) else jsonl(rows)
        return grade_file(content, "--references", "questions.jsonl", *options, name=name)

    return run


def scores(run):
    return [grade["score"] for grade in run.grades]


def test_unknown_and_missing_ids_are_named(join):
    run = join([{"id": "2", "response": "2"}, {"id": 9, "response": "9"}, {"response": "1"}])
    assert (run.code, scores(run)) == (1, [1, None, None])
    assert "line 2: id: '9' is not in questions.jsonl" in run.stderr
    assert "line 3: id: is missing" in run.stderr
    assert "Unknown to the references: 9." in run.stderr
    assert "Missing, with no response: 0, 1." in run.stderr
    assert "Missing, with no response: 0, 1." in join([{"id": 2, "response": "2"}], "--dry-run").stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.csv", "ID;Response\n0;0\n 1 ;5\n"),
        ("rows.jsonl", '{"idx": 0.0, "completion": "0"}\n{"idx": 1.0, "completion": "5"}'),
        ("rows.json", '{"0": "0", "1": "5"}'),
        ("rows.json", '{\n"0": {"response": "0"},\n"1": {"response": "5"}}'),
    ],
)
def test_responses_are_joined_however_they_were_saved(join, name, content):
    run = join(content, name=name)
    assert (run.code, scores(run)) == (0, [1, 0])


def test_a_response_cannot_bring_its_own_reference_or_take_the_logs_answer(join):
    log = parity("research")[0]
    assert log["expected"]["exact_match"] == 1
    wrong = {"idx": log["idx"], "response": "-1", "answer": "-1", "reference": {"answer": "-1"}}
    (grade,) = join([wrong], questions=[log]).grades
    assert (grade["rubric"], grade["score"], grade["official"]["exact_match"]) == ("deep_research", 0, 0)
    assert grade["metadata"]["model"] == "rows"


def test_the_datasets_own_answer_is_never_taken_for_the_response(join):
    run = join([{"id": 1, "prediction": "99", "answer": "1"}, {"id": 1, "response": "1", "parms": {}}])
    assert scores(run) == [None, None]
    assert "pass --map response=COLUMN" in run.stderr
    assert "Did you mean 'params'?" in run.stderr


def test_a_row_number_beside_the_id_does_no_harm(join):
    log = parity("research")[0]
    assert scores(join([{"idx": 0, "id": log["idx"], "completion": log["answer"]}], questions=[log])) == [1]


def test_columns_are_mapped_in_whichever_file_has_them(join):
    questions = [{"qid": "a", "key": "10.0", "text": "Other"}, {"qid": "b", "key": "3", "text": "Other"}]
    rows = [{"qid": "a", "text": "10.4", "params": {"tolerance": 0.05}}, {"qid": "b", "text": "4"}]
    options = "--rubric answer --map id=qid --map reference=key --map response=text"
    assert scores(join(rows, *options.split(), questions=questions)) == [1, 0]


def test_sgi_benchs_parquet_gives_its_images_to_the_judge(judge, grade_file):
    task = {"idx": "R_0", "question": "Which?", "options": ["4", "2"], "answer": 1, "steps": ["Look."]}
    images = {"images": [{"bytes": PNG, "path": "0.png"}], "step_images": [], "discipline": "physics"}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([task | images]), "test.parquet")
    (grade,) = grade_file(
        jsonl([{"idx": "R_0", "response": "\\boxed{B}"}]), "--references", "test.parquet"
    ).grades
    assert (grade["score"], grade["official"], grade["flags"]) == (1, {"MCA": 1, "RV": 1}, [])
    assert base64.b64encode(PNG).decode() in json.dumps(judge.requests)


def test_a_tasks_paths_start_at_its_own_file(grade_file):
    Path("set").mkdir()
    Path("set/0.png").write_bytes(PNG)
    Path("set/a.jsonl").write_text(
        jsonl([{"idx": 0, "options": ["4", "2"], "answer": 1, "images": ["0.png"]}])
    )
    assert scores(grade_file(jsonl([{"idx": 0, "response": "B"}]), "--references", "set")) == [1]


@pytest.mark.parametrize(
    ("questions", "message"),
    [
        (
            jsonl([*QUESTIONS, QUESTIONS[1] | {"reference": "7"}]),
            "line 4: the id '1' is also at questions.jsonl, line 2",
        ),
        (jsonl([{"question": "?", "answer": "1"}]), "it has no id. Pass --map id=COLUMN"),
        (jsonl(QUESTIONS) + "{broken", "line 4: it is not valid JSON"),
        ("", "holds no rows"),
    ],
)
def test_references_that_cannot_be_trusted_stop_the_run(join, questions, message):
    run = join([{"id": 1, "response": "1"}], questions=questions)
    assert (run.code, run.stdout, message in run.stderr) == (2, "", True)


def test_the_references_are_never_written_over(join):
    run = join([{"id": 1, "response": "1"}], "-o", "questions.jsonl")
    assert (run.code, "is also an input" in run.stderr) == (2, True)


def test_a_joined_run_resumes_and_goes_through_a_server(join, serve):
    rows = [{"id": n, "response": "1"} for n in range(3)]
    assert scores(join(rows, "--server", serve().url)) == [0, 1, 0]
    join(rows, "-o", "out.jsonl")
    changed = [*QUESTIONS[:2], QUESTIONS[2] | {"reference": "1"}]
    assert "2 kept from the last run" in join(rows, "-o", "out.jsonl", questions=changed).stderr
