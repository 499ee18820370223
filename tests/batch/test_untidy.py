"""What people save is read as it was meant, or refused by its cause, by file and by HTTP."""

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
