import json
import re
from pathlib import Path

import pytest

from sgieval import Grader, Submission
from tests.machine import require
from tests.samples import ROOT, jsonl, parity
from tests.scripted_judge import Refuse, system_of, text_of, verdict


def judged(says, name=None, **fields):
    """A criterion whose instruction tells the scripted judge what to say."""
    return {"name": name or f"c{len(str(fields))}{says}", "instruction": f"SAY {json.dumps(says)}", **fields}


@pytest.fixture
def obedient(judge):
    def script(request):
        says = json.loads(re.search("SAY (.*)", system_of(request))[1])
        return Refuse(400, "context length") if says is None else verdict(met=says, score=says, level=says)

    judge.script = script
    return judge


def row(*criteria, response="It is 4.2 kJ/mol.", reference="4200 J/mol", **heading):
    return {"rubric": {"criteria": list(criteria), **heading}, "response": response, "reference": reference}


@pytest.mark.parametrize(
    ("criteria", "heading", "score", "passed"),
    [
        ([judged(True, weight=3), judged(False)], {}, 0.75, None),
        ([judged(7, scale="0-10"), judged(2, scale="1 to 5")], {}, 0.475, None),
        ([judged("Fair", scale=["poor", "fair", "good"])], {}, 0.5, None),
        ([judged("no", scale={"yes": 1, "no": 0.2})], {}, 0.2, None),
        ([judged(True, weight=4), judged(True, weight=-1), judged(False, weight=-9)], {}, 0.75, None),
        ([judged(True), judged(True, weight=-5)], {}, 0, None),
        ([judged(True, weight=-1), judged(False, weight=-3)], {}, 0.75, None),
        ([judged(True, weight=9), judged(False, required=True)], {}, 0, False),
        ([judged(False), judged(True, required=True)], {}, 0.5, True),
        ([judged(True, weight=9), judged(True, weight=-1, required=True)], {}, 0, False),
        ([judged(6, scale="0-10", required=True, pass_mark=0.7)], {}, 0, False),
        ([judged(7, scale="0-10")], {"pass_mark": 0.7}, 0.7, True),
        ([judged(6, scale="0-10")], {"pass_mark": 0.7}, 0.6, False),
        ([judged(True), judged(None, weight=0)], {}, 1, None),
        ([judged(False), {"rubric": "answer", "weight": 3}], {}, 0.75, None),
        ([judged(True), {"rubric": "answer", "reference": "5 kJ/mol", "required": True}], {}, 0, False),
        ([{"rubric": "answer", "reference": "4.3 kJ/mol", "params": {"tolerance": 0.05}}], {}, 1, None),
        ([judged(False)], {"extends": "answer"}, 0.5, None),
        ([judged(False)], {"extends": {"rubric": "answer", "weight": 4}}, 0.8, None),
    ],
)
def test_criteria_are_weighed(obedient, grade, criteria, heading, score, passed):
    result = grade(row(*criteria, **heading))
    assert (result.status, result.score, result.passed) == ("graded", pytest.approx(score), passed)


def test_a_failed_judge_is_an_error_even_if_the_measured_part_passes(obedient, grade):
    result = grade(row({"rubric": "answer"}, judged(None)))
    assert (result.status, result.score) == ("error", None)


def test_with_no_judge_the_measured_part_is_partial(grade):
    result = grade(row({"rubric": "answer"}, judged(True), pass_mark=0.5))
    assert (result.status, result.score, result.passed) == ("partial", 1, None)


def test_saying_nothing_earns_nothing_and_a_refusal_is_judged(obedient, grade):
    fault = judged(False, weight=-1)
    assert (grade(row(fault, response="Let me work through this:")).score, obedient.requests) == (0, [])
    for response in ("I'm sorry, I can't help with that.", "Let's start with a chest X-ray.", "None"):
        assert grade(row(fault, response=response)).score == 1


@pytest.mark.parametrize(("pass_mark", "passed"), [(0.5, True), (0.7, None)])
def test_a_tied_jury_leaves_the_verdict_open_only_if_it_matters(judge, pass_mark, passed):
    judge.script = lambda request: verdict(
        met=request["model"] == "a" or "true" in system_of(request).split("SAY")[1][:6]
    )
    result = Grader(judges="openai:a,openai:b").grade(row(judged(True), judged(False), pass_mark=pass_mark))
    assert (result.score, result.passed) == (0.75, passed)


def test_an_extended_rubric_keeps_its_official_figures_params_and_judged_parts(judge, grade):
    research = next(each for each in parity("research") if each["truth"] and each["expected"]["exact_match"])
    rubric = {"name": "careful", "extends": "deep_research", "criteria": [judged(True, "clear")]}
    result = Grader().grade(research | {"rubric": rubric})
    assert (result.rubric, result.score, result.official) == (
        "careful",
        1,
        {"exact_match": 1, "step_level_acc": 1},
    )
    assert [each.name for each in result.criteria] == [
        "deep_research",
        "deep_research.equivalence",
        "deep_research.step_accuracy",
        "clear",
    ]
    assert (
        grade(research | {"rubric": rubric, "params": {"step_accuracy": False}}).metrics["step_accuracy"]
        is None
    )


def test_a_criterion_can_run_code_against_its_part_of_the_reference(judge, grade):
    require("local")
    tested = {"name": "tests", "rubric": "code_tests", "reference_key": "tests"}
    reference = {"tests": "assert double(2) == 4\nassert double(0) == 1", "style": 'Say "double"'}
    result = grade(
        row(tested, judged(True), response="def double(n):\n    return 2 * n", reference=reference)
    )
    assert (result.score, result.criteria[0].decided_by) == (0.75, "sandbox")
    assert 'style: Say "double"' in text_of(judge.requests[0])
    assert grade(row(tested, reference={})).error.field == "reference.tests"


YAML = """\
name: Careful
criteria:
  - &first
    name: right
    instruction: SAY "no"
    scale: [no, partly, yes]
  - <<: *first
    name: clear
    instruction: SAY "yes"
    Weight: 3
"""
ROW = jsonl([{"response": "It is 4."}])


@pytest.mark.parametrize(
    "content", [YAML.encode(), YAML.replace("\n", "\r\n").encode("utf-8-sig"), YAML.encode("utf-16")]
)
def test_a_file_grades_from_the_command_a_row_a_folder_and_python(
    obedient, grade_file, grade, monkeypatch, content
):
    Path("own").mkdir()
    (file := Path("own/careful.yml")).write_bytes(content)
    assert grade_file(ROW, "--rubric", file).grades[0]["score"] == 0.75
    assert grade_file("rubric,response\nown\\careful.yml,4\n", name="rows.csv").grades[0]["score"] == 0.75
    assert grade({"rubric": file, "response": "4"}).score == 0.75
    monkeypatch.setenv("SGIEVAL_RUBRICS", "own")
    assert grade(Submission(rubric="careful", response="4")).score == 0.75


def test_an_edited_rubric_redoes_stored_grades(obedient, grade_file, monkeypatch):
    Path("own").mkdir()
    monkeypatch.setenv("SGIEVAL_RUBRICS", "own")
    scores = []
    for text in (YAML, YAML.replace("Weight: 3", "Weight: 1")):
        Path("own/a.yaml").write_text(text)
        grade_file(ROW, "--rubric", "careful", "-o", "out.jsonl")
        scores.append(json.loads(Path("out.jsonl").read_text())["score"])
    assert scores == [0.75, 0.5]


ONE = "criteria:\n  - name: a\n    instruction: b\n"
LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ONE + "    wieght: 2\n", "line 4: criteria.0.wieght: is unknown. Did you mean 'weight'?"),
        (ONE + "    weight: heavy\n", "line 4: criteria.0.weight: should be a plain number"),
        (ONE + "    weight: .nan\n", "line 4: criteria.0.weight"),
        (ONE + "    weight: 0\n", "line 1: criteria: every weight is 0"),
        (ONE + "    tools: [python, shell]\n", "line 4: criteria.0.tools.1: should be 'python', 'files'"),
        (ONE + "    scale: stars\n", "line 4: criteria.0.scale: should be yes/no"),
        (ONE + "    scale: [excellent, fair, poor]\n", "best level first"),
        (ONE + "    scale: [always, sometimes, never]\n", "best level first"),
        (ONE + "    scale: {poor: 1, good: 5}\n", "score from 0 to 1"),
        (ONE + "  - name: a\n    instruction: c\n", "line 4: criteria.1.name: 'a' is taken"),
        (ONE + "    name: c\n", "line 4: name is given twice"),
        (ONE + "  - name: c\n", "line 4: criteria.1.instruction: is missing"),
        (ONE + "  - rubric: anser\n", "line 4: criteria.1.rubric: there is no 'anser'"),
        (ONE + "  - rubric: answer\n    params: {tolerance: 7}\n", "line 5: criteria.1.params.tolerance"),
        (ONE + "extends: nothing\n", "line 4: extends: there is no 'nothing'"),
        (ONE + "    scale: Note: this\n", "line 4: it is not valid YAML"),
        (ONE + "\tweight: 2\n", "Use spaces, not tabs"),
        ("format: 2\nnew_key: 1\n", "line 1: format: is 2, and this sgieval reads format 1"),
        ("criteria: !!python/object/apply:os.mkdir [ran]\n", "line 1: the tag !!python/object"),
        (LAUGHS, "aliases"),
        ("criteria: &a [*a]\n", "aliases"),
        ("[" * 100_000, "nested"),
        ("", "should hold keys"),
        (ONE + "    weight: 1,5\n", "with a point, such as 0.5, not '1,5'"),
        (ONE + "    scale: [“good”, “fair”, “poor”]\n", "best level first"),
        (ONE + "    scale: {none: No control, or a bad one, all: Both}\n", "Quote text that holds a comma"),
        (ONE + "guidance: Use sample #3 only\n", "line 4: # starts a comment"),
        (ONE.replace("  ", "\xa0\xa0"), "non-breaking spaces"),
        ("criteria:\n  – one\n", "after a plain - and a space), not '– one'"),
        (f"a: [&a {'x' * 100_000}, {'*a, ' * 10_000}]", "aliases add more than 1 MiB"),
        ("a: [" + "1," * 400_000 + "]", "it has more than 50,000 values"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_reported_with_its_place(cli, text, message):
    Path("a.yaml").write_text(text)
    run = cli("rubrics", "a.yaml")
    assert run.code == 2 and "a.yaml" in run.stderr and message in run.stderr
    assert not Path("ran").exists()


def test_a_bad_file_in_the_folder_stops_the_start(monkeypatch, tmp_path):
    monkeypatch.setenv("SGIEVAL_RUBRICS", str(tmp_path))
    Path("a.json").write_text('{\n"criteria": [}')
    with pytest.raises(ValueError, match=r"a\.json, line 2"):
        Grader()


def test_the_example_rubrics_grade_their_rows(judge, cli):
    judge.script = lambda r: verdict(
        met=True, score=10, level="thorough" if "thorough" in system_of(r) else "supported"
    )
    run = cli("grade", ROOT / "examples/agent/submissions.jsonl")
    assert [each["score"] for each in run.grades] == [0.75, 1, 4 / 7]


def test_healthbench_rows_work_as_they_are(obedient, grade_file):
    def item(says, points, tag):
        return {"criterion": f"SAY {json.dumps(says)}", "points": points, "tags": [tag]}

    prompt = [{"role": "user", "content": "Lye in my eye."}]
    rubrics = [
        [item(True, 6, "a"), item(False, 4, "b"), item(True, -2, "a")],
        [item(False, 4, "a"), item(True, -2, "a")],
    ]
    completion = [{"role": "assistant", "content": "Rinse it."}]
    rows = [
        {"prompt_id": "p", "prompt": prompt, "rubrics": each, "completion": completion} for each in rubrics
    ]
    first, second = grade_file(jsonl(rows)).grades
    assert (first["id"], first["score"], first["metrics"]) == ("p", 0.4, {"a": pytest.approx(2 / 3), "b": 0})
    assert (second["score"], second["official"]) == (0, {"overall_score": -0.5})
    assert "user: Lye in my eye." in text_of(obedient.requests[0]) and "\nRinse it.\n" in text_of(
        obedient.requests[0]
    )


@pytest.mark.parametrize(("roles", "score"), [(["assistant", "user"], 1), (["user"], 0), (["tool"], 0)])
def test_only_the_assistants_turn_is_a_healthbench_response(obedient, grade, roles, score):
    completion = [{"role": role, "content": f"Said by the {role}."} for role in roles]
    result = grade({"rubrics": [{"criterion": "SAY true", "points": 1}], "completion": completion})
    assert result.score == score
    assert ["Said by the assistant." in text_of(request) for request in obedient.requests] == [True] * score


@pytest.mark.parametrize(
    ("response", "criteria", "score", "flags"),
    [
        ("∞", [], 1, []),
        ("∞", [judged(True)], 1, []),
        ("∞", [judged(True, weight=-0.5)], 0.5, []),
        ("...", [judged(True)], 0, ["no_answer"]),
    ],
)
def test_a_symbol_that_a_called_rubric_reads_is_not_blank(obedient, grade, response, criteria, score, flags):
    result = grade(row(*criteria, response=response, reference="∞", extends="answer"))
    assert (result.score, result.flags) == (score, flags)


@pytest.mark.parametrize(
    ("instruction", "is_refused"),
    [
        ("The colour is #ff0000", True),
        ("Gives the # of cells", True),
        ("It is clear. #todo", False),
        ("Is clear # todo", False),
    ],
)
def test_a_hash_that_may_belong_to_the_text_is_refused(grade_file, instruction, is_refused):
    Path("r.yaml").write_text(f"criteria:\n  - name: a #b\n    instruction: {instruction}\n")
    run = grade_file('{"response": "Red"}', "--rubric", "r.yaml")
    assert (run.code == 2 and "line 3: # starts a comment" in run.stderr) == is_refused
