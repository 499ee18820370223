"""What people save is read as it was meant, or refused by its cause, by file and by HTTP."""

import csv
import json

import pytest

from sgieval import Grader
from tests.samples import jsonl, ruled

SEMI = "rubric;response;reference;params.tolerance\r\nanswer;"
COMMA = "rubric,response,reference\nanswer,"


def row(**columns):
    return jsonl([{"rubric": "answer", "response": "4.35", "reference": "4.2", **columns}])


CASES = [
    (SEMI + "4.2;4,2", 1),
    (SEMI + "4,21;4,2", 1),
    (SEMI + "4200 J;4,2 kJ", 1),
    (SEMI + "1250.5;1.250,5", 1),
    (SEMI + "0.00012;1,200E-04", 1),
    (SEMI + "0.125;0,125", 1),
    (SEMI + "4.35;4,2;0,05", 1),
    (SEMI + "3, 7;3, 7", 1),
    (SEMI + "The answer is 2, 3;2,3", 1),
    (SEMI + "1,2 dichloroethane;1,2 dichloroethane", 1),
    (SEMI + "1.2 dichloroethane;1,2 dichloroethane", None),
    (SEMI + "1125;1,125", "may be 1.125 or 1125"),
    (SEMI + "4.35;4.2;5%", "such as 0.5, not '5%'"),
    (COMMA + '"4,21","4,2"', None),
    (COMMA + "1,['1' '2']", 1),
    (COMMA + "12,['1' '2']", 0),
    (COMMA + '5,"[“5”, “6”]"', 1),
    (COMMA + "1,1\n\x1a", 1),
    (COMMA + f"1,\"['a', {'9' * 400}+1j]\"", None),
    ("rubric,reference,response\nanswer,3", "response: is missing"),
    ('"rubric,response,reference"\n"answer,1,1"', "one quoted cell"),
    (row(**{"params.tolerance": 0.05}), 1),
    (row(reference='["5", "4.35"]'), 1),
    (row().replace("response", "Response"), 0),
    (row().replace('{"rubric"', '{"reference": "9", "rubric"'), "gives 'reference' twice"),
    (row().replace('{"rubric"', '{"reference": "4.2", "rubric"'), 0),
    (row(params={"tolerance": 0, "x": 1}).replace('"x"', '"tolerance"'), "gives 'tolerance' twice"),
    (row(response="1906", reference=1905.0), None),
    (row(response="1905", reference=1905.0), 1),
    (row(response="1950", reference=1905.0), 0),
    (COMMA + "1906,1905.0", None),
    (row(reference="4.35").replace(", ", ",\r\n "), 1),
    (row(reference=["4.35"]).replace("[", "[\n"), 1),
    (row(response=None, Response="4.2"), 1),
    (row(Response="4.2"), "is given twice"),
    (row(reference='{"answer": "5", "answer": "6"}', rubric="deep_research"), "gives 'answer' twice"),
    (row(metadata=json.dumps({"a": "x" * 1_100_000})), 0),
    (jsonl([{"0": ruled(), "1": ruled()}]), "many rows in one object"),
    ("Rubric,answer\nModel,m1\n\n" + COMMA + "1,1", 1),
    ("Question,,Model\nresponse,reference,rubric\n1,1,answer", 1),
    (COMMA + '"Use\nid,question,response,reference\n1,q,a,a\nThe answer is 7",7', 1),
    (COMMA + "1,1" + "," * 2_000_001, "more than 2,000,000 values"),
    (row(response="\frac{1}{2}", reference="0.5"), 1),
    (row(response="0.5", reference="\frac{1}{2}"), 1),
    (row(Tolerance=0.05), "name its column params.tolerance"),
    (row(**{"param.tolerance": 0.05}), "name its column params.tolerance"),
    (row(**{"reference.answer": "4.35"}), "beside a plain reference"),
    (row(metadata="{'a': 0x" + "f" * 9000 + "}"), "metadata"),
    (row(metadata="{'a': {1, 2}, 'b': 1j}"), 0),
    (row(response="300", reference="3\times10^2"), 1),
    (row(response="So \boxed{1\times\frac{1}{2}}", reference="0.5"), 1),
    (row(response="1e400").replace('"4.2"', "1e400"), 1),
    (jsonl([{"rows": [ruled()]}]), "many rows in one object"),
    (jsonl([{"columns": ["response"], "data": [["1"]]}]), "many rows in one object"),
    (jsonl([{"rubric": {"0": "answer"}, "response": {"0": "1"}}]), "many rows in one object"),
]


def check(grade, expected):
    if isinstance(expected, str):
        assert grade["status"] == "invalid" and expected in grade["error"]["message"], grade
    else:
        assert (grade["error"], grade["score"]) == (None, expected), grade


@pytest.mark.parametrize(("content", "expected"), CASES, ids=range(len(CASES)))
def test_by_file(grade_file, content, expected):
    (grade,) = grade_file(content, name="rows.txt").grades
    check(grade, expected)


def test_by_http_with_no_content_type(serve):
    server = serve()
    for content, expected in CASES:
        (grade,) = server.finish(server.post("/batches", content=content).headers["location"])
        check(grade, expected)
        if content.startswith("{"):
            reply = server.post("/grade", content=content).json()
            check(reply.get("grade", reply), expected)


@pytest.mark.parametrize("cut", ['{"rubric": "answer",', '{"rubric":', '{"reference": [', '{"params": {'])
def test_a_first_line_that_is_cut_short_costs_no_other_row(grade_file, cut):
    grades = grade_file(f"{cut}\n{jsonl(map(ruled, range(3)))}").grades
    assert [grade["status"] for grade in grades] == ["invalid", "graded", "graded", "graded"]


def test_a_second_export_is_read_by_its_own_header(grade_file):
    run = grade_file(COMMA + "5,5\nid,rubric,reference,response\nb,answer,6,The answer is 6\n", name="a.csv")
    assert [(grade["id"], grade["score"], grade["extracted"]) for grade in run.grades] == [
        (None, 1, "5"),
        ("b", 1, "6"),
    ]


def test_lines_that_all_open_a_quotation_are_not_read_over_and_over(grade_file, monkeypatch):
    read, reader = [], csv.reader
    monkeypatch.setattr(
        csv, "reader", lambda lines, **how: reader((read.append(1) or x for x in lines), **how)
    )
    run = grade_file("rubric,response,reference\n" + 'answer,5","x\n' * 1000, name="a.csv")
    assert [grade["error"]["line"] for grade in run.grades] == list(range(2, 1002))
    assert len(read) < 20_000


def test_a_table_of_unknown_columns_is_shown_with_the_remedy(grade_file):
    (grade,) = grade_file("Output,Gold\n1,1\n", name="a.csv").grades
    assert "'Output,Gold'" in grade["error"]["message"] and "--map" in grade["error"]["message"]


def test_grades_that_a_run_replaces_are_counted(grade_file):
    assert "replaced" not in grade_file(jsonl(map(ruled, range(3))), "-o", "out.jsonl").stderr
    assert "replaced 2 earlier grades" in grade_file(jsonl([ruled(0)]), "-o", "out.jsonl").stderr


def test_a_line_of_a_log_above_json_lines_costs_no_row(grade_file):
    grades = grade_file("Loading the model\n" + jsonl(map(ruled, range(2))), name="rows.txt").grades
    assert [grade["score"] for grade in grades] == [None, 1, 1]


def test_python_refuses_what_only_a_file_can_mean():
    for fields, field in [
        ({"params.tolerance": 0.05}, "params.tolerance"),
        ({"metadata": {"a": 16**9000}}, "metadata"),
    ]:
        assert Grader().grade(ruled(**fields)).error.field == field


@pytest.mark.parametrize("count", [2_100_000, 12_000_000])
def test_the_limit_on_values_holds_in_an_array(grade_file, count):
    dense = json.dumps(ruled(metadata={"a": "VALUES"})).replace('"VALUES"', "[" + "0," * count + "0]")
    first, second = grade_file(f"[{json.dumps(ruled())},{dense}]", name="rows.json").grades
    assert (first["score"], "more than 2,000,000 values" in second["error"]["message"]) == (1, True)
