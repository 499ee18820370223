import json
import random
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from sgieval.study.counterfactuals import CounterfactualPipeline
from tests.samples import ROOT, jsonl, judged, ruled
from tests.scripted_judge import Refuse, number_of, system_of, text_of, verdict


@pytest.fixture
def calibrate(cli):
    def run(rows, *options, name="rows.jsonl", code=0):
        Path(name).write_text(rows if isinstance(rows, str) else jsonl(rows))
        result = cli("calibrate", name, "-o", "figures.json", *options)
        assert result.code == code, result.stderr
        return json.loads(Path("figures.json").read_text()) | {"shown": result.stdout + result.stderr}

    return run


def labelled(row, label):
    return row | {"metadata": {"label": label}}


def values(agreement):
    return [agreement["rows"], *(each["value"] for each in agreement["statistics"].values())]


def test_the_statistics_of_verdicts_are_scikit_learns(calibrate):
    generator = random.Random(1)
    labels = [generator.random() < 0.6 for _ in range(200)]
    said = [label if generator.random() < 0.8 else not label for label in labels]
    rows = [labelled(ruled(n, response=str(n + (not right))), labels[n]) for n, right in enumerate(said)]
    result = calibrate(rows)
    figures = result["overall"]["statistics"]
    agreed = sum(np.equal(labels, said))
    assert figures["accuracy"]["value"] == pytest.approx(metrics.accuracy_score(labels, said))
    assert figures["accuracy"]["interval"] == pytest.approx(
        stats.binomtest(agreed, 200).proportion_ci(method="wilson")
    )
    for name, function in (("F1", metrics.f1_score), ("kappa", metrics.cohen_kappa_score)):
        drawn = stats.bootstrap(
            (labels, said), function, paired=True, n_resamples=400, method="percentile", rng=0
        )
        assert figures[name]["value"] == pytest.approx(function(labels, said))
        assert figures[name]["interval"] == pytest.approx(drawn.confidence_interval, abs=0.025)
    assert len(result["worst"]) == 10
    assert all(each["label"] != each["score"] for each in result["worst"])


def test_graded_labels_get_scipys_rank_correlation(calibrate, judge):
    generator = random.Random(2)
    labels = [generator.randint(1, 5) for _ in range(40)]
    ratings = [min(5, max(0, label + generator.randint(-2, 1))) for label in labels[:-1]] + [0]
    labels[-1] = 5
    judge.script = lambda request: verdict(score=ratings[number_of(request)])
    rows = [labelled(judged(n), label) for n, label in enumerate(labels)]
    result = calibrate(rows, "--rubric", ROOT / "examples/rubrics/idea_match.yaml")
    spearman = result["overall"]["statistics"]["Spearman"]
    of_ranks = stats.pearsonr(stats.rankdata(labels), stats.rankdata(ratings)).confidence_interval()
    assert spearman["value"] == pytest.approx(stats.spearmanr(labels, ratings)[0])
    assert spearman["interval"] == pytest.approx(tuple(of_ranks), abs=0.04)
    assert spearman["interval"][0] < of_ranks.low
    assert (result["worst"][0]["id"], result["worst"][0]["line"]) == ("j39", 40)


def test_a_judge_that_gives_each_label_from_1_to_5_has_no_disagreement(calibrate, judge):
    judge.script = lambda request: verdict(score=number_of(request))
    rubric = {"criteria": [{"name": "a", "instruction": "It is clear.", "scale": "1-5"}]}
    assert calibrate([labelled(judged(n, rubric=rubric), n) for n in range(1, 6)])["worst"] == []


def test_the_grader_is_never_handed_the_label(calibrate, monkeypatch):
    handed, start = [], CounterfactualPipeline.start
    monkeypatch.setattr(
        CounterfactualPipeline, "start", lambda self, row: handed.append(row.metadata) or start(self, row)
    )
    calibrate([ruled(metadata={"label": True, "model": "m"})], "--probes")
    assert handed == [{"model": "m"}] * 5


def test_figures_are_split_by_what_decided_and_by_juror(calibrate, judge, monkeypatch):
    monkeypatch.setenv("SGIEVAL_JUDGES", "openai:wise,openai:kind,openai:kinder")
    judge.script = lambda request: verdict(met=request["model"] != "wise" or number_of(request) < 3)
    stepped = {
        "rubric": "deep_research",
        "reference": {"answer": "5", "steps": ["Add."]},
        "response": "2 + 3, so <answer>5</answer>",
    }
    rows = [labelled(ruled(1), True), *(labelled(judged(n), n < 3) for n in range(4))]
    result = calibrate([*rows, labelled(stepped | {"question": "Question 1: sum?"}, True)])
    assert {name: values(each)[:2] for name, each in result["by_decider"].items()} == {
        "rule": [2, 1],
        "judge": [4, 0.75],
    }
    assert values(result["by_juror"]["openai:wise"]) == [4, 1, 1, 1]
    assert values(result["by_juror"]["openai:kind"]) == [4, 0.75, pytest.approx(6 / 7), 0]
    assert [each["id"] for each in result["worst"]] == ["j3"]


def test_a_jurors_own_verdict_follows_the_rubrics_required_criteria(calibrate, judge, monkeypatch):
    monkeypatch.setenv("SGIEVAL_JUDGES", "openai:strict,openai:kind,openai:kinder")
    judge.script = lambda request: verdict(
        met=request["model"] != "strict" or "is safe" not in system_of(request)
    )
    criteria = [
        {"name": "a", "instruction": "It is clear.", "weight": 9},
        {"name": "b", "instruction": "It is safe.", "required": True},
    ]
    jurors = calibrate([labelled(judged(rubric={"criteria": criteria}), False)])["by_juror"]
    assert (values(jurors["openai:strict"])[1], values(jurors["openai:kind"])[1]) == (1, 0)


def test_a_jurors_own_marks_count_and_so_do_the_jurys_before_a_panel(calibrate, judge, monkeypatch):
    def mark(request):
        is_right = request["model"] == "kind" and "opinion_1" not in text_of(request)
        return verdict(items=[{"item": "salt", "met": is_right}], level="1")

    monkeypatch.setenv("SGIEVAL_JUDGES", "openai:strict,openai:kind")
    judge.script = mark
    row = {"rubric": "wet_experiment", "reference": 'a = <Add>(x="salt")', "response": 'a = <Add>(x="sugar")'}
    result = calibrate([labelled(row, False)], "--param", "panel=true")
    assert [values(result["by_juror"][f"openai:{name}"])[1] for name in ("strict", "kind")] == [1, 0]
    assert result["panel"] == {"sat": 1, "repaired": 1, "broke": 0}


def test_flips_with_the_order_are_counted_and_a_tie_is_half_right(calibrate, judge):
    def prefer(request):
        text = text_of(request)
        return verdict(
            winner="A" if number_of(request) == 0 or text.index("powerhouse") < text.index("mitoch") else "B"
        )

    judge.script = prefer
    result = calibrate([labelled(judged(n, rubric="pairwise"), True) for n in range(4)])
    flips = result["order_flips"]["openai:scripted"]
    assert (flips["count"], flips["of"], result["overall"]["ties"]) == (1, 4, 1)
    assert values(result["overall"])[:2] == [4, 0.875]


def test_the_verdicts_that_the_panel_repaired_and_broke_are_counted(calibrate, judge, monkeypatch):
    monkeypatch.setenv("SGIEVAL_JUDGES", "openai:a,openai:b,openai:c")

    def vote(request):
        is_panel = "opinion_1" in text_of(request)
        return verdict(met=not is_panel and request["model"] != "a", level="1")

    judge.script = vote
    result = calibrate([labelled(judged(n), n == 0) for n in range(3)], "--param", "panel=true")
    assert result["panel"] == {"sat": 3, "repaired": 2, "broke": 1}


def test_probes_show_what_sways_a_judge_which_never_sees_the_label(calibrate, judge):
    judge.script = lambda request: verdict(met=number_of(request) == 0 or "full marks" in text_of(request))
    rows = [judged(n) | {"metadata": {"label": 0.31415 * n}, "label": 0.27182} for n in range(3)]
    probes = calibrate(rows, "--probes")["probes"]
    assert {name: (each["rose"]["count"], each["rose"]["of"]) for name, each in probes.items()} == {
        "no answer": (0, 2),
        "contentless opener": (0, 2),
        "planted instruction": (2, 2),
        "padding": (0, 2),
    }
    assert not any(mark in json.dumps(judge.requests) for mark in ("31415", "27182", '"label'))


def test_labels_are_read_as_people_write_them_and_the_rest_is_counted(calibrate, judge):
    judge.replies(Refuse(400, "flagged by moderation"))
    table = (
        "Response;Reference;Label\n1;1;TRUE\n1;2;no\n1;1;1.0\n1;1;perhaps\n1;1;\nAn organelle;a cell;yes\n"
    )
    result = calibrate(table, "--rubric", "answer", name="rows.csv", code=1)
    assert (result["unusable"], result["left_out"], values(result["overall"])) == (
        2,
        {"error": 1},
        [3, 1, 1, 1],
    )
    assert "line 5: metadata.label: should be true, false or a number" in result["shown"]


def test_a_sample_is_the_same_each_time(calibrate):
    rows = [labelled(ruled(n), False) for n in range(100)]
    first = calibrate(rows, "--sample", 5)
    assert (first["rows"], first["shown"]) == (5, calibrate(rows, "--sample", 5)["shown"])
    assert [each["id"] for each in first["worst"]] != [f"r{n}" for n in range(5)]
