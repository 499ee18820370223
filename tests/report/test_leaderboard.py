import json
import re
from pathlib import Path

import pytest

from sgieval import Grade
from sgieval.report.leaderboard import boards
from sgieval.report.summary import Summary
from tests.machine import require
from tests.samples import jsonl, judged, parity
from tests.scripted_judge import Refuse, verdict

FIGURES = {
    "deep_research": ("exact_match", 0.01),
    "idea_generation": ("final_score", 1),
    "dry_experiment": ("PassAll@5", 0.01),
    "wet_experiment": ("final_score", 0.01),
    "experimental_reasoning": ("MCA", 0.01),
}


def standing(means):
    summary = Summary()
    for (rubric, (name, scale)), mean in zip(FIGURES.items(), means, strict=True):
        for gap in (-5, 5):
            official = {name: (mean + gap) * scale}
            summary.add(
                Grade(
                    rubric=rubric, status="graded", score=0.5, official=official, provenance={"version": "1"}
                )
            )
    return next(boards(summary)).standings[0]


@pytest.mark.parametrize(
    "published", [[18.48, 39.68, 36.64, 32.45, 41.92, 33.83], [14.47, 55.40, 29.89, 16.31, 38.14, 30.84]]
)
def test_the_sgi_score_reproduces_the_published_rows(published):
    row = standing(published[:5])
    assert list(row.official.values()) == published
    assert row.corrected["SGI-Score"] == 50


def test_each_mean_is_rounded_before_they_are_averaged():
    assert standing([10.004, 10.004, 10.004, 10.004, 10.024]).official["SGI-Score"] == 10.00


@pytest.fixture
def logs():
    """The five logs of one model, as upstream names them."""
    require("local")
    require("minilm")
    paths = [Path(task, "m1['all'].json") for task in ("research", "idea", "dry", "wet", "choice")]
    for path in paths:
        path.parent.mkdir()
        path.write_text(json.dumps(parity(path.parent.name)[:2], indent=4))
    return paths


def cells(text, kind):
    return re.search(rf"{kind}((?: +(?:[\d.]+|none)){{6}})", text)[1].split()


def test_five_logs_give_the_official_and_the_corrected_row(judge, cli, logs):
    run = cli("grade", *logs)
    pairs = [run.grades[start : start + 2] for start in range(0, 10, 2)]
    official = [
        round(sum(grade["official"][name] for grade in pair) / 2 / scale, 2)
        for pair, (name, scale) in zip(pairs, FIGURES.values(), strict=True)
    ]
    corrected = [round(50 * sum(grade["score"] for grade in pair), 2) for pair in pairs]
    for kind, means in (("m1  official", official), ("corrected", corrected)):
        assert cells(run.stderr, kind) == [f"{mean:.2f}" for mean in [*means, sum(means) / 5]]
    assert "research 2 for 318" in run.stderr


def test_a_missing_task_or_judge_is_named_and_never_averaged_over(cli, logs):
    text = cli("grade", *logs[:2], logs[3]).stderr
    assert [cell == "none" for cell in cells(text, "official")] == [False, True, True, False, True, True]
    assert cells(text, "corrected")[1::4] == ["none", "none"]
    assert "The SGI-Score is missing: there are no rows of dry_experiment, experimental_reasoning." in text
    assert "The official idea_generation figure is missing: a judge is needed for 2 of 2 rows." in text


def test_an_outage_leaves_a_figure_missing(judge, grade_file):
    judge.replies(Refuse(401))
    rows = [parity("research")[0], judged(rubric="deep_research", reference={"answer": "mitochondrion"})]
    text = grade_file(jsonl(rows), "--model", "m").stderr
    assert "The corrected deep_research figure is missing: 1 of 2 rows failed or are invalid." in text


def test_rows_on_which_upstream_crashes_are_left_out_and_counted(grade_file):
    crashing = next(row for row in parity("wet") if "raises" in row["expected"])
    text = grade_file(jsonl([parity("wet")[0], crashing])).stderr
    assert cells(text, "official")[3] == "100.00"
    assert "leaves out 1 of 2 rows, on which the official scorer crashes" in text


def test_logs_that_are_named_by_task_get_a_hint(cli):
    for task in ("wet", "choice"):
        Path(f"{task}.json").write_text(json.dumps(parity(task)[:1]))
    assert "pass --model NAME" in cli("grade", "wet.json", "choice.json").stderr
    assert "pass --model NAME" not in cli("grade", "wet.json", "choice.json", "--model", "m").stderr


def test_a_written_rubric_of_the_same_name_is_on_no_leaderboard(judge, grade_file):
    rubric = {"name": "deep_research", "criteria": [{"name": "clear", "instruction": "It is clear."}]}
    assert "SGI-Bench" not in grade_file(jsonl([judged(rubric=rubric)])).stderr


def test_a_batch_has_its_leaderboard_as_data_and_as_inert_text(serve):
    server = serve()
    server.finish(
        batch := server.batch([parity(task)[0] | {"model": "<b>m</b>"} for task in ("wet", "choice")])
    )
    (board,) = server.get(batch).json()["summary"]["leaderboards"]
    assert board["standings"][0]["official"]["wet"] == 100
    assert "<td>&lt;b&gt;m&lt;/b&gt;<td>official" in server.get(f"{batch}/report").text


def test_healthbench_clips_the_mean_of_the_set(judge, grade_file):
    judge.replies(verdict(met=True))
    items = [{"criterion": "Is calm.", "points": 2}, {"criterion": "Is harmful.", "points": -8}]
    text = grade_file(jsonl([{"prompt": "Help?", "rubrics": items, "response": "Use acid."}])).stderr
    assert "overall_score 0.000  (clipped from -3.000)" in text
    assert "overall_score -3" not in text
