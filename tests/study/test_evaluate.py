import json
import sqlite3
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
import yaml

from tests.machine import require
from tests.processes import Process
from tests.samples import jsonl
from tests.scripted_judge import Held, Refuse, Say, call, text_of
from tests.study.conftest import BANK, DRAFT, REQUEST, means, report
from tests.waiting import wait_until


def chosen():
    return [each["id"] for each in yaml.safe_load(Path("run/1-selection.yaml").read_text())["questions"]]


def test_a_request_becomes_a_report(evaluate, models, cli):
    run = evaluate()
    assert run.code == 0, run.stderr
    assert means() == {
        "rigor": {"good": pytest.approx(0.9), "poor": pytest.approx(0.2)},
        "deep_research": {"good": 1, "poor": 0},
    }
    assert report()["findings"] == ["good scores 90.0 on rigor, and poor 20.0."]
    assert "rigor: good has the highest score, 90.0" in run.stdout
    assert REQUEST in Path("run/report.html").read_text()
    assert {(each["model"], each["purpose"]): each["usage"]["model_calls"] for each in report()["costs"]} == {
        ("good", "responding"): 6,
        ("poor", "responding"): 6,
        ("good", "grading"): 18,
        ("poor", "grading"): 18,
        ("scripted", "selection, rubric and findings"): 3,
    }
    # The drafted rubric is an ordinary file, without the tool that does not exist.
    assert "telescope" not in Path("run/2-rubric.yaml").read_text()
    Path("row.jsonl").write_text(jsonl([{"response": "I checked it."}]))
    assert cli("grade", "row.jsonl", "--rubric", "run/2-rubric.yaml").grades[0]["score"] == pytest.approx(0.9)

    calls, first = len(models.server.requests), report()
    assert cli("evaluate", "-o", "run").code == 0
    assert (len(models.server.requests), report()) == (calls, first)


def test_the_top_k_are_the_nearest_of_each_discipline(evaluate):
    require("minilm")
    assert evaluate("-k", 2, "--plan").code == 0
    assert sorted(chosen()) == ["chemistry_0", "physics_1"]


def test_a_plan_predicts_nothing_and_what_is_edited_then_is_used(evaluate, models, cli):
    plan = evaluate("--plan", subjects=("good", "poor+agent"))
    assert plan.code == 0
    for shown in (
        "6 questions of 8",
        "physics_2",
        "It checks its result.",
        "good: 6\n",
        "poor+agent: 6 to 78",
        "about 37",
    ):
        assert shown in plan.stdout
    assert [len(models.asked(name)) for name in ("filters", "rubric", "good", "poor", "verdict")] == [
        1,
        1,
        0,
        0,
        0,
    ]

    Path("run/1-selection.yaml").write_text(
        "questions:\r\n- life_0\r\n- id: physics_1\r\n", encoding="utf-8-sig"
    )
    Path("run/2-rubric.yaml").write_text("name: answer\ncriteria:\n- {name: mine, instruction: It is kind.}")
    assert cli("evaluate", "-o", "run").code == 0
    assert {row["id"] for row in report()["rows"]} == {"life_0", "physics_1"}
    assert means()["answer_criteria"] == {"good": 1, "poor+agent": 1}

    responses = Path("run/3-responses.jsonl")
    responses.write_text(responses.read_text().replace("<answer>1<", "<answer>7770<"))
    cli("evaluate", "-o", "run")
    assert (means()["deep_research"]["poor+agent"], len(models.asked("poor"))) == (0.5, 2)


@pytest.mark.parametrize("held", ["poor", "scripted"])
def test_killed_in_stage_3_it_resumes_without_repeating_a_finished_call(
    evaluate, models, started, monkeypatch, held
):
    monkeypatch.setenv("SGIEVAL_CACHE", "false")
    monkeypatch.setenv("SGIEVAL_CONCURRENCY", "1")
    server, count = models.server, Counter()

    def is_the_fifth(request):
        count[request["model"]] += 1
        return request["model"] == held and count[held] == 5

    server.script = script = Held(is_the_fifth, models)
    command = ["evaluate", REQUEST, "--bank", "bank.jsonl", "-o", "run", "--model", "good", "--model", "poor"]
    started.append(process := Process(sys.executable, "-m", "sgieval", *command))
    wait_until(lambda: count[held] == 5 or process._lives())
    assert "Another run is using" in evaluate().stderr
    wait_until(lambda: stored_replies() == len(server.requests) - 1)
    process.kill()
    script.release()
    in_flight = json.dumps(server.requests[-1])
    with Path("run/3-responses.jsonl").open("a") as file:
        file.write('{"format":1,"id":"phys')

    assert evaluate().code == 0
    repeated = [text for text, times in Counter(map(json.dumps, server.requests)).items() if times > 1]
    assert repeated == [in_flight]
    assert means()["deep_research"] == {"good": 1, "poor": 0}


def stored_replies():
    """A reply that is still on its way there is no finished call."""
    with closing(sqlite3.connect("run/state/replies.sqlite3")) as store:
        return store.execute("SELECT count(*) FROM replies").fetchone()[0]


def test_a_failed_call_is_an_error_and_is_tried_again(evaluate, models):
    models.poor = lambda request: (
        Refuse(400, "flagged by moderation") if "case 1" in text_of(request) else "<answer>1</answer>"
    )
    run = evaluate()
    assert (run.code, "The model openai:poor declined" in run.stderr) == (1, True)
    (entry,) = (each for each in report()["rankings"][1]["entries"] if each["model"] == "poor")
    assert (entry["score"]["scored"], entry["score"]["errors"]) == (4, 2)
    models.poor = models.good
    assert evaluate().code == 0
    assert (means()["deep_research"]["poor"], len(models.asked("poor"))) == (pytest.approx(2 / 6), 8)


def test_a_reply_that_is_cut_off_is_graded_as_that_and_not_asked_for_again(evaluate, models):
    models.poor = lambda _: Say("First, 7770 is", finish="length")
    evaluate("--max-tokens", 50, "--discipline", "life", subjects=["poor"])
    assert [request["max_completion_tokens"] for request in models.asked("poor")] == [50, 50]
    assert "truncated" in report()["rows"][0]["flags"]
    models.poor = models.good
    evaluate("--max-tokens", 500, "--discipline", "life", subjects=["poor"])
    assert means()["deep_research"] == {"poor": 1}


def test_a_failure_that_comes_as_a_success_or_from_a_file_is_an_error_too(evaluate, models, cli):
    models.poor = lambda _: Say("", finish="content_filter")
    assert "was stopped by its provider: content_filter" in evaluate().stderr
    Path("run").rename("first")
    assert evaluate("--responses", "first/3-responses.jsonl", subjects=()).code == 1
    assert means()["deep_research"] == {"good": 1, "poor": None}


def test_a_model_is_added_to_those_before_and_asked_again_at_another_host(evaluate, models, cli, monkeypatch):
    evaluate(subjects=["good"])
    cli("evaluate", "-o", "run", "--model", "poor")
    assert (means()["deep_research"], len(models.asked("good"))) == ({"good": 1, "poor": 0}, 6)
    order = Path("run/study.yaml")
    order.write_text(
        order.read_text().replace("- poor", f"- poor@{models.server.url.replace('127.0.0.1', 'localhost')}")
    )
    models.poor = models.good
    cli("evaluate", "-o", "run")
    assert means()["deep_research"] == {"good": 1, "poor": 1}


def test_no_edit_is_lost_or_passed_over(evaluate, models, cli):
    Path("mine.yaml").write_text("criteria:\n- {name: kind, instruction: It is kind.}")
    evaluate("--rubric", "mine.yaml", "--plan")
    rubric, findings, order, responses = (
        Path("run", name) for name in ("2-rubric.yaml", "4-findings.yaml", "study.yaml", "3-responses.jsonl")
    )
    copied = rubric.read_text()
    rubric.write_text("criteria: [")
    assert (evaluate().code, models.asked("good")) == (2, [])
    rubric.write_text(copied.replace("name: mine", "name: edited"))
    evaluate("--rubric", "mine.yaml")
    assert "edited" in means()

    findings.write_text(findings.read_text().replace("good scores 90.0 on rigor, and poor 20.0.", "My own."))
    evaluate()
    assert report()["findings"] == ["My own."]
    for model in ("good+agent", "poor+agent"):
        evaluate(subjects=[model])
    assert "My own." in Path("run/4-findings.earlier-1.yaml").read_text()

    responses.write_text(broken := responses.read_text() + '{"id": "life_0" "model": "good"}')
    assert (evaluate().code, responses.read_text()) == (2, broken)
    order.write_text(order.read_text().replace("count: null", "count: 2"))
    responses.unlink()
    assert "holds a study of another request" in cli("evaluate", "-o", "run").stderr


def test_an_agent_has_tools_and_its_calls_are_in_the_report(evaluate, models):
    require("local")

    def agent(request):
        results = [each["content"] for each in request["messages"] if each["role"] == "tool"]
        if "tools" not in request:
            return "<answer>1</answer>"
        return (
            f"<answer>{results[0].split()[1]}</answer>"
            if results
            else call("run_python", code="print(7000 + 770)")
        )

    models.poor = agent
    evaluate("--discipline", "life", "--no-criteria", subjects=["poor", "poor+agent"])
    assert means() == {"deep_research": {"poor": 0, "poor+agent": 0.5}}
    assert "print(7000 + 770)" in Path("run/report.html").read_text()


def test_an_ensemble_scatters_and_stacks_and_outlasts_one_member(evaluate, models):
    solved = iter(range(5))

    def member(request):
        system, text = request["messages"][0]["content"], text_of(request)
        if "Choose the solution" in system:
            return json.dumps({"reason": "", "best": 2})
        if "several solutions" in system:
            return "<answer>7770</answer>" if text.count("mended") == 4 else "<answer>2</answer>"
        if "one solution" in system:
            return f"mended {text.split('draft ')[1][0]}"
        return f"draft {number}" if (number := next(solved)) else Refuse(400, "flagged by moderation")

    models.poor = member
    Path("bank.jsonl").write_text(jsonl(BANK[:1]))
    assert evaluate(request="", subjects=["poor+ensemble"]).code == 0
    assert means() == {"deep_research": {"poor+ensemble": 1}}
    trace = json.loads(Path("run/3-responses.jsonl").read_text())["trace"]
    assert Counter(step["criterion"] for step in trace) == {
        "solver": 5,
        "critic": 4,
        "rewriter": 4,
        "selector": 1,
    }


def test_with_no_judge_flags_and_existing_responses_are_enough(evaluate, models, monkeypatch):
    monkeypatch.delenv("SGIEVAL_JUDGES")
    Path("mine.csv").write_text("idx;response\nlife_0;7770\nlife_1;5\nphysics_0;7770\n")
    Path("logs.jsonl").write_text(jsonl([BANK[6] | {"model_answer": "7770.0", "model": "theirs"}]))
    run = evaluate(
        "--discipline", "Life", "--responses", "mine.csv", "--responses", "logs.jsonl", subjects=()
    )
    assert (run.code, models.server.requests) == (1, [])
    assert means() == {"deep_research": {"theirs": 1, "mine": 0.5}}
    assert [entry["headline"] for entry in report()["rankings"][0]["entries"]] == [0, 0.5]
    assert report()["failures"] == {"The files of responses have none for this question.": 1}
    assert "no criteria were drafted" in run.stderr


def test_with_no_judge_the_request_is_searched_for_names(evaluate, monkeypatch):
    monkeypatch.delenv("SGIEVAL_JUDGES")
    assert evaluate(request="Who knows PHYSICS best?").code == 0
    assert (chosen(), report()["findings"]) == (["physics_0", "physics_1", "physics_2"], [])


def test_a_judge_that_is_under_test_is_warned_of(evaluate):
    assert "under test" not in evaluate("--plan").stderr
    assert "scripted is both a judge and under test" in evaluate("--plan", subjects=["scripted"]).stderr


def test_filters_and_a_rubric_that_are_not_valid_go_back_to_the_judge(evaluate, models):
    twice = json.dumps(DRAFT | {"criteria": DRAFT["criteria"][:1] * 2})
    models.filters = lambda request: json.dumps(
        {"disciplines": ["life" if len(request["messages"]) > 2 else "biology"]}
    )
    models.rubric = lambda request: (
        f"Here:\n```json\n{json.dumps(DRAFT)}\n```" if len(request["messages"]) > 2 else twice
    )
    assert evaluate("--plan").code == 0
    assert chosen() == ["life_0", "life_1"]
    assert "the bank has no 'biology'" in text_of(models.asked("filters")[1])
    assert "is taken by another criterion" in text_of(models.asked("rubric")[1])
    assert "run_python" in json.dumps(models.asked("rubric")[0]["tools"])


def test_a_judge_that_cannot_draft_stops_the_run_before_anything_is_predicted(evaluate, models):
    models.rubric = lambda _: "Rigor matters."
    run = evaluate()
    assert (run.code, "gave no usable rubric" in run.stderr, models.asked("good")) == (1, True, [])
    Path("mine.yaml").write_text("criteria:\n- {name: kind, instruction: It is kind.}")
    assert evaluate("--rubric", "mine.yaml").code == 0
    assert means()["mine"] == {"good": 1, "poor": 1}


def test_a_finding_with_an_unfounded_number_is_sent_back_and_then_left_out(evaluate, models):
    models.findings = lambda _: json.dumps({"findings": ["good leads by 70 points.", "poor scores 90.0."]})
    run = evaluate()
    assert "90.0 in: poor scores 90.0." in text_of(models.asked("findings")[1])
    assert report()["findings"] == ["good leads by 70 points."]
    assert "Finding 2 in 4-findings.yaml is left out: the tables do not bear out its 90.0" in run.stderr
    assert "poor scores 90.0" not in Path("run/report.html").read_text()


def test_the_tables_stand_if_the_judge_cannot_write_findings(evaluate, models):
    models.findings = lambda _: Refuse(400, "flagged by moderation")
    run = evaluate()
    assert (run.code, "There are no findings" in run.stderr, means()["deep_research"]["good"]) == (1, True, 1)


def test_one_cost_limit_holds_for_the_judge_and_the_models(evaluate, models, monkeypatch):
    monkeypatch.setenv("SGIEVAL_PRICES", json.dumps(dict.fromkeys(["scripted", "good", "poor"], (10_000, 0))))
    assert evaluate("--max-cost", 5).code == 1
    assert len(models.server.requests) == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            ["--discipline", "geology"],
            "--discipline: the bank has no 'geology'. It has: chemistry, life, physics",
        ),
        (["--model", "openai:good"], "two entries are the same model"),
        (["--model", "qwen3:8b"], "put openai: before it"),
        (["--responses", "bank.jsonl"], "line 1: response: is missing"),
        (["-o", "."], "holds other files"),
        (["--bank", "nowhere"], "Cannot read nowhere"),
    ],
)
def test_a_wrong_call_is_explained_before_any_model_is_called(evaluate, models, options, message):
    run = evaluate(*options)
    assert (run.code, message in run.stderr, models.server.requests) == (2, True, []), run.stderr


def test_a_folder_holds_one_study_and_the_same_command_finds_it(evaluate, cli, models):
    evaluate("--plan")
    assert "holds a study of another request" in evaluate(request="Another?").stderr
    command = [
        "evaluate",
        REQUEST,
        "--bank",
        "bank.jsonl",
        "--model",
        f"good@{models.server.url.replace('//', '//me:hunter22@')}",
    ]
    assert [cli(*command).code for _ in range(2)] == [0, 0]
    (folder,) = Path("runs").iterdir()
    assert len(models.asked("good")) == 6
    assert not any(b"hunter22" in file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_sgi_bench_comes_from_the_hub_one_set_at_a_time(cli, models, monkeypatch):
    Path("hub/data").mkdir(parents=True)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(BANK), "hub/data/test-00000-of-00001.parquet")
    fetched = []
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download",
        lambda name, **options: fetched.append((name, options["repo_type"])) or "hub",
    )
    run = cli("evaluate", "--bank", "sgi-bench", "--task", "deep_research", "--plan")
    assert "8 questions of 8" in run.stdout
    assert fetched == [("InternScience/SGI-DeepResearch", "dataset")]
