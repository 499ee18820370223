import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from scipy import stats

from sgieval import Grade
from tests.samples import jsonl, judged, ruled

HOSTILE = "</script><img src=x onerror=alert(1)> "
HOSTILE += "**b** [l](http://x.test) www.x.test x.com | `c` &amp; _i_ {{ 7*7 }}\n# h"


def graded(model, number, score, status="graded", **fields):
    provenance = {"version": "1", "problem": str(number)}
    return Grade(
        id=f"q{number}",
        rubric="mine",
        status=status,
        score=score,
        provenance=provenance,
        metadata={"model": model},
        **fields,
    ).model_dump()


@pytest.fixture
def report(cli):
    def run(grades, form="json", code=0):
        Path("grades.jsonl").write_text(grades if isinstance(grades, str) else jsonl(grades))
        result = cli("report", "grades.jsonl", "-o", f"report.{form}")
        assert result.code == code, result.stderr
        text = Path(f"report.{form}").read_text()
        return json.loads(text) if form == "json" else text

    return run


def test_models_are_compared_on_the_questions_that_both_have(report):
    hard = [0.1, 0.9, 0.3, 0.8, 0.5, 0.2, 0.7, 0.4]
    better = [score + 0.04 + 0.01 * (place % 3) for place, score in enumerate(hard)]
    grades = [
        graded(model, *pair) for model, scores in (("a", hard), ("b", better)) for pair in enumerate(scores)
    ]
    (ranking,) = report([*grades, graded("b", 8, 1), graded("a", 8, None, "error")])["rankings"]
    (gap,) = ranking["differences"]
    assert (gap["first"], gap["questions"], gap["within_noise"]) == ("b", 8, False)
    assert gap["interval"] == pytest.approx(stats.ttest_rel(better, hard).confidence_interval())
    first, second = (entry["score"] for entry in ranking["entries"])
    assert first["interval"][0] < second["interval"][1]
    assert (second["scored"], second["errors"]) == (8, 1)


@pytest.mark.parametrize(
    ("wins", "losses", "is_noise"), [(1, 0, True), (5, 0, True), (6, 0, False), (8, 5, True)]
)
def test_a_gap_that_chance_could_give_is_within_noise(report, wins, losses, is_noise):
    scores = [1] * wins + [0] * losses
    grades = [
        graded(model, n, score if model == "a" else 1 - score)
        for model in "ab"
        for n, score in enumerate(scores)
    ]
    assert report(grades)["rankings"][0]["differences"][0]["within_noise"] is is_noise


def test_rule_only_scores_are_marked_wherever_they_are_averaged(report):
    verdict = {"name": "c", "score": 1, "decided_by": "judge", "rationale": ""}
    grades = [graded("a", 0, 1, criteria=[verdict]), graded("a", 1, 0.2, "partial"), graded("b", 0, 0)]
    text = report(grades, "md")
    assert "| a | 60.0† | 0.0 to 100.0 | 1 judged, 1 by rules, 1 partial, 0 errors |" in text
    assert "Their mean is 20.0, and that of the others 100.0." in text
    assert "| b | 0.0 |" in text
    assert "| a − b | 1 | 100.0† |" in text


def test_a_mean_that_leaves_rows_out_is_marked_and_has_its_bounds(report):
    grades = [graded("a", 0, 1), *(graded("a", n, None, "partial") for n in (1, 2, 3)), graded("b", 0, 0.9)]
    text = report(grades, "md")
    assert "| a | 100.0‡ |" in text
    assert "The mean of all is 25.0 to 100.0." in text
    assert "Some rows have no score, so the means may be off, and the order too." in text


def test_the_leader_may_be_behind_on_the_shared_questions_and_equal_scores_have_no_interval(report):
    grades = [graded("a", n, 1 if n > 5 else 0.5) for n in range(12)] + [
        graded("b", n, 0.6) for n in range(6)
    ]
    (ranking,) = report(grades)["rankings"]
    assert "it is 10.0 points behind b, which is more than noise" in ranking["standing"]
    assert (ranking["entries"][1]["score"]["interval"], ranking["differences"][0]["interval"]) == (None, None)


def test_charts_never_pool_rubrics(grade_file, report):
    rows = [ruled(n, metadata={"discipline": "ab"[n % 2]}, response="0") for n in range(4)]
    rows += [ruled(5, rubric="hle", metadata={"discipline": "a"})]
    charts = report(grade_file(jsonl(rows)).stdout)["charts"]
    means = [
        (each["by"], each["rubric"], {label: bars[""]["mean"] for label, bars in each["bars"].items()})
        for each in charts
    ]
    assert means == [("task", None, {"answer": 0.25, "hle": 1}), ("discipline", "answer", {"a": 0.5, "b": 0})]


def test_grades_of_different_judges_or_versions_are_pointed_out(report):
    grades = [
        graded("a", n, 1, rubric_version=str(n)) | {"provenance": {"version": "1", "judges": [str(n)]}}
        for n in (1, 2)
    ]
    assert [note.split(" from ")[1].split(",")[0] for note in report(grades)["notes"]] == [
        "several versions of it",
        "different judges",
    ]


def test_users_text_stays_text_in_markdown(report):
    failure = {"code": "c", "message": HOSTILE, "retryable": False}
    text = report(
        [graded(HOSTILE, 0, 1) | {"rubric": HOSTILE}, graded("b", 0, None, "error", error=failure)], "md"
    )
    tokens = [child for token in MarkdownIt("gfm-like").parse(text) for child in token.children or ()]
    assert {token.type for token in tokens} == {"text"}
    assert sum(token.content.startswith(" ".join(HOSTILE.split())) for token in tokens) >= 4


def test_a_line_that_is_no_grade_is_counted_and_a_wrong_file_is_refused(report, cli):
    assert (
        "1 line could not be read"
        in report(jsonl([graded("a", 0, 1)]) + '{"format":1,"id', code=1)["warnings"][0]
    )
    for content, output, message in [
        (jsonl([ruled()]), "r.html", "it is no grade"),
        (jsonl([graded("a", 0, 1) | {"format": 2}]), "r.html", "later format"),
        (jsonl([graded("a", 0, 1)]), "r.pdf", ".html, .md or .json"),
        (jsonl([graded("a", 0, 1)]), "in.json", "is also an input"),
    ]:
        Path("in.json").write_text(content)
        run = cli("report", "in.json", "-o", output)
        assert (run.code, message in run.stderr, Path("in.json").read_text()) == (2, True, content)


def test_files_of_unnamed_models_go_by_their_names(cli):
    for name in "ab":
        Path(f"{name}.jsonl").write_text(jsonl([graded(None, 0, 1)]))
    cli("report", "a.jsonl", "b.jsonl", "-o", "r.json")
    assert json.loads(Path("r.json").read_text())["models"] == ["a", "b"]
    Path("old").mkdir()
    Path("b.jsonl").rename("old/a.jsonl")
    cli("report", "a.jsonl", "old/a.jsonl", "-o", "r.json")
    assert json.loads(Path("r.json").read_text())["models"] == ["a.jsonl", "old/a.jsonl"]


def test_a_batch_has_the_same_report_in_each_form(serve, report):
    server = serve()
    grades = server.finish(batch := server.batch([ruled(1), judged(), {}]))
    assert server.get(f"{batch}/report?format=json").json() | {"title": ""} == report(grades) | {"title": ""}
    assert server.get(f"{batch}/report?format=md").headers["content-type"].startswith("text/markdown")
