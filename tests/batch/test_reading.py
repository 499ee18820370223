import json
import sys
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from tests.samples import PNG, jsonl, parity, reasoned, ruled

ROWS = [ruled(1), ruled(2, response="5 µm", reference="5000 nm"), ruled(3, response="4")]
TABLE = "id,rubric,response,reference\nr1,answer,1,1\nr2,answer,5 µm,5000 nm\nr3,answer,4,3\n"
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def outcomes(run):
    return [grade["error"]["line"] if grade["error"] else grade["score"] for grade in run.grades]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", LINES),
        ("a.jsonl", "\ufeff\r\n" + LINES.replace("\n", "\r\n\r\n  \r\n").rstrip()),
        ("a.jsonl", LINES.encode("utf-16")),
        ("a.jsonl", LINES.replace("\n", "\n\ufeff")),
        ("a.jsonl", LINES.replace('"id"', '"ID"').replace('"answer"', '"Answer"')),
        ("a.jsonl", json.dumps(ROWS)),
        ("a.json", json.dumps(ROWS, indent=4)),
        ("a.json", LINES),
        ("a.jsonl", f"```json\n// Run 7\n{LINES}```"),
        ("a.json", f"```json\n// Run 7\n{json.dumps(ROWS, indent=1)}\n```"),
        ("a.csv", f"```csv\n{TABLE}```"),
        ("a.txt", "\n".join(json.dumps(row, indent=2) for row in ROWS)),
        ("a.csv", TABLE),
        ("a.csv", "\ufeffsep=;\r\n" + TABLE.replace(",", ";").replace("\n", "\r\n")),
        ("a.csv", "Run 7: response quality,,,\n,,,\n" + TABLE.replace("response", " Response ") + ",,,\n"),
        ("a.txt", TABLE.replace(",", "\t").encode("utf-16")),
    ],
)
def test_every_usual_way_of_saving_gives_the_same_grades(grade_file, name, content):
    run = grade_file(content, name=name)
    assert [(grade["id"], grade["score"]) for grade in run.grades] == [("r1", 1), ("r2", 1), ("r3", 0)]
    assert run.code == 0


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b'{"rubric": "answer", "response": ', "not valid JSON"),
        (b"[1, 2]", "an object"),
        (b'{"rubric": "answer", "response": "5 \xb5m", "reference": "1"}', "UTF-8"),
        (b'{"a":' * 100_000, "nested"),
        (b'{"response": ' + b"9" * 5000 + b"}", "digits"),
        (b'{"rubric": "answer", "response": "1"}', "reference"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_invalid_with_its_number_and_the_rest_go_on(grade_file, bad, cause):
    good = jsonl([ruled()]).encode()
    run = grade_file(b"\n" + good + b"\n" + bad + b"\n" + good)
    assert (outcomes(run), run.code) == ([1, 4, 1], 1)
    assert cause in run.grades[1]["error"]["message"]
    assert "rows.jsonl, line 4" in run.stderr


def test_a_line_past_the_size_limit_is_refused_alone(grade_file):
    run = grade_file(jsonl([ruled(), ruled(response="x" * 65 * 2**20), ruled()]))
    assert outcomes(run) == [1, 2, 1]
    assert "64 MiB" in run.stderr


@pytest.mark.parametrize(("indent", "line"), [(2, 8), (None, 1)])
@pytest.mark.parametrize(
    ("whole", "broken"), [('"r2",', '"r2"'), ('"r2"', '"r2'), ('"5000 nm"', '{"5000 nm"')]
)
def test_a_broken_element_of_an_array_does_not_lose_the_next(grade_file, indent, line, whole, broken):
    run = grade_file(json.dumps(ROWS, indent=indent).replace(whole, broken), name="a.json")
    assert [grade["status"] for grade in run.grades] == ["graded", "invalid", "graded"]
    assert run.grades[1]["error"]["line"] == line


@pytest.mark.parametrize("indent", [4, None])
def test_an_array_is_read_across_chunks(grade_file, indent):
    rows = [
        ruled(number, question='é {"id": "' * (37 * number), metadata={"id": 1.5}) for number in range(90)
    ]
    assert outcomes(grade_file(json.dumps(rows, indent=indent), name="a.json")) == [1] * 90


@pytest.mark.parametrize("cut", [1, 20])
def test_an_array_that_was_cut_short_says_so(grade_file, cut):
    run = grade_file(json.dumps(ROWS)[:-cut], name="a.json")
    assert (run.grades[0]["score"], run.grades[-1]["status"], run.code) == (1, "invalid", 1)


def test_odd_unicode_numbers_and_duplicate_ids_do_no_harm(grade_file):
    run = grade_file(
        '{"id": 7, "rubric": "answer", "response": 4.0, "reference": 4, "question": NaN}\n'
        '{"id": 7, "rubric": "answer", "response": "\\ud83d \u2028\x85 \\u0000 \\\\boxed{4}",'
        ' "reference": "4", "metadata": {"\\udc00": 1e999}}\n'
    )
    assert [(grade["id"], grade["score"]) for grade in run.grades] == [("7", 1), ("7", 1)]


def test_cells_of_a_table_can_hold_lines_structures_and_nested_fields(grade_file):
    run = grade_file(
        "rubric,response,reference,params.tolerance,metadata.model\n"
        'answer,"Two lines.\nFinal answer: 4.4",4.2,0.1,m1\n'
        'answer,b,"[""a"", ""b""]",,\n'
        'answer,2,"[2, 4]",,\n'
        "answer,,4,,\n"
        "answer,1,000,1000,,m1\n",
        name="a.csv",
    )
    assert outcomes(run) == [1, 1, 0, 0, 7]
    assert run.grades[0]["metadata"] == {"model": "m1"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [("a,b\n1,2\n", "--map"), ("response,Response\n1,2\n", "twice"), (b"PK\x03\x04", "spreadsheet")],
)
def test_a_file_that_cannot_be_read_names_the_cause(grade_file, content, cause):
    run = grade_file(content, name="a.csv")
    assert (run.code, len(run.grades)) == (1, 1)
    assert cause in run.stderr


@pytest.mark.parametrize("last", ['answer,"6",6', "answer,6,6"])
def test_an_unclosed_quote_does_not_swallow_the_rows_after_it(grade_file, last):
    run = grade_file(f'rubric,response,reference\nanswer,"open,4\nanswer,5,5\n{last}\n', name="a.csv")
    assert outcomes(run) == [2, 1, 1]


def test_columns_can_be_mapped(grade_file):
    row = {"Gold": "4", "out": {"choices": [{"text": "4"}]}, "who": "m1"}
    options = [
        "--map",
        "reference=gold",
        "--map",
        "response=out.choices.0.text",
        "--map",
        "metadata.model=who",
    ]
    (grade,) = grade_file(jsonl([row]), "--rubric", "answer", *options).grades
    assert (grade["score"], grade["metadata"]) == (1, {"model": "m1"})


def test_sgi_bench_logs_are_read_as_they_are_and_named_after_the_file(grade_file):
    log = json.dumps([parity(name)[0] for name in ("wet", "choice", "research")], indent=4)
    grades = grade_file(log, name="gpt-4.1['all'].json").grades
    assert [grade["rubric"] for grade in grades] == [
        "wet_experiment",
        "experimental_reasoning",
        "deep_research",
    ]
    assert {grade["metadata"]["model"] for grade in grades} == {"gpt-4.1"}
    assert grade_file(log, "--model", "other").grades[0]["metadata"]["model"] == "other"


def test_parquet_with_mixed_tasks_and_stored_images(cli, judge):
    rows = [
        {**parity("choice")[0], "answer": "1", "images": [{"bytes": PNG, "path": None}]},
        parity("research")[0],
    ]
    columns = {name: [row.get(name) for row in rows] for row in rows for name in row if name != "expected"}
    pyarrow.parquet.write_table(pyarrow.table(columns), "log.parquet")
    run = cli("grade", "log.parquet")
    assert [(grade["rubric"][:4], grade["score"], grade["flags"]) for grade in run.grades] == [
        ("expe", 1, []),
        ("deep", 1, []),
    ]
    assert "data:image/png" in str(judge.requests)


def test_an_attachment_is_found_relative_to_its_file(grade_file, judge):
    Path("set/figures").mkdir(parents=True)
    Path("set/figures/a.png").write_bytes(PNG)
    rows = [reasoned(attachments=[{"path": f"figures/{name}.png"}]) for name in "ab"]
    run = grade_file(jsonl(rows), name="set/rows.jsonl")
    assert outcomes(run) == [1, 2]
    assert "data:image/png" in str(judge.requests)
    assert "figures/b.png" in run.stderr


@pytest.mark.parametrize("remark", ["// A remark on the next row.\n", "# Another.\n", "```\n```json\n"])
def test_a_remark_is_skipped_wherever_a_read_ends(grade_file, monkeypatch, remark):
    monkeypatch.setattr("sgieval.batch.json_rows._CHUNK", 1)
    rows = "".join(f"{json.dumps(ruled(number))},\n{' ' * number}{remark}" for number in range(150))
    assert outcomes(grade_file(f"[\n{rows}]", name="a.json")) == [1] * 150


def test_parquet_without_its_extra_names_the_extra(grade_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    run = grade_file(b"PAR1", name="a.parquet")
    assert (run.code, "pip install 'sgieval[parquet]'" in run.stderr) == (2, True)
