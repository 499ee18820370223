import json
import threading
import time
from pathlib import Path

import pytest

from sgieval import Grader
from tests.machine import require
from tests.papers import paper
from tests.samples import attachment, jsonl, with_tools
from tests.scripted_judge import Refuse, Say, call, text_of, verdict

NOTES = [attachment("notes.txt", "The mean yield is 64.0%.")]
READ = call("read_file", file="notes.txt")


def reads_until_closed(request):
    return READ if "tools" in request else verdict(met=True)


def offered(request):
    return [tool["function"]["name"] for tool in request.get("tools", [])]


def test_a_criterion_gets_only_the_tools_that_it_allows_and_that_are_there(judge, grade, monkeypatch):
    grade(with_tools(attachments=NOTES))
    grade(with_tools("files", attachments=NOTES))
    unset = grade(with_tools("search", "url", "files", response="Another."))
    Path("papers.jsonl").write_text(jsonl([{"title": "Yields"}]))
    monkeypatch.setenv("SGIEVAL_SEARCH", "corpus@papers.jsonl")
    grade(with_tools("search", "url", "python"))
    assert list(map(offered, judge.requests)) == [
        [],
        ["read_file", "find_in_file", "read_more"],
        [],
        ["run_python", "search", "read_more"],
    ]
    assert unset.flags == ["tool_missing"] and "SGIEVAL_SEARCH is not set" in " ".join(unset.provenance.notes)


@pytest.mark.parametrize(
    ("tool", "arguments", "complaint"),
    [
        ("run_python", {"code": "print(1)"}, "no such tool"),
        ("read_file", {"path": "notes.txt"}, "It takes: file, page"),
        ("read_file", {"file": "../../etc/passwd"}, "There are: notes.txt"),
        ("read_file", '{"file": "notes.txt" page', "not a whole JSON object"),
        ("read_more", {"result": 3, "part": 1}, "0 long results"),
    ],
)
def test_a_bad_call_goes_back_to_the_model(judge, grade, tool, arguments, complaint):
    judge.replies(Say("", calls=((tool, arguments),)), READ, verdict(met=False))
    result = grade(with_tools("files", attachments=NOTES))
    assert (result.status, result.score) == ("graded", 0)
    assert complaint in result.trace[0].result and complaint in text_of(judge.requests[1])
    assert result.trace[1].result == "The mean yield is 64.0%."


def test_long_output_is_paged_and_nothing_is_lost(judge, grade):
    rows = "".join(f"{number},{number * 1.5}\n" for number in range(1200))
    judge.replies(call("read_file", file="a.csv"), call("read_more", result=1, part=2), verdict(met=True))
    first, second = grade(with_tools("files", attachments=[attachment("a.csv", rows)])).trace
    assert "read_more with result=1 and part=2" in first.result and "1499," not in text_of(judge.requests[1])
    assert "".join(step.result.rpartition("\n[Part")[0] for step in (first, second)) == rows


def test_python_sees_the_attachments_and_a_crash_is_a_result(judge, grade):
    require("local")
    judge.replies(
        call("run_python", code="print(open('data/a.csv').read().upper())"),
        call("run_python", code="1 / 0"),
        verdict(met=True),
    )
    result = grade(with_tools("python", attachments=[attachment("data/a.csv", "pd,71.2")]))
    assert (result.score, result.trace[0].result) == (1, "PD,71.2")
    assert "ZeroDivisionError" in result.trace[1].result


def test_a_sandbox_that_does_not_start_is_an_error(judge, grade, monkeypatch):
    monkeypatch.setenv("SGIEVAL_SANDBOX_PYTHON", "no-such-python")
    judge.replies(call("run_python", code="print(1)"), verdict(met=True))
    result = grade(with_tools("python"))
    assert (result.status, result.score, result.error.code) == ("error", None, "sandbox_unavailable")


def test_at_the_last_step_the_judge_must_give_its_verdict(judge, grade, monkeypatch):
    monkeypatch.setenv("SGIEVAL_BUDGET_STEPS", "3")
    judge.script = reads_until_closed
    result = grade(with_tools("files", attachments=NOTES, params={"budget_steps": 100}))
    assert (result.score, len(result.trace), len(judge.requests)) == (1, 3, 4)
    assert text_of(judge.requests[-1]).count("64.0%") == 3
    assert result.flags == ["budget_reached"] and "closed at the budget of 3 steps" in " ".join(
        result.provenance.notes
    )


def test_calls_made_at_once_each_take_a_step(judge, grade):
    judge.replies(Say("", calls=READ.calls * 5), verdict(met=True))
    result = grade(with_tools("files", attachments=NOTES, params={"budget_steps": 2}))
    assert [step.result.startswith("Not run") for step in result.trace] == [False, False, True, True, True]
    assert result.score == 1


def test_the_verdict_comes_within_the_token_budget(judge, grade):
    judge.script = lambda request: (
        Say("", tokens=(10_000, 0), calls=READ.calls)
        if "tools" in request
        else Say(verdict(met=True), tokens=(10_000, 0))
    )
    result = grade(with_tools("files", attachments=NOTES, params={"budget_tokens": 45_000}))
    assert (result.score, result.usage.input_tokens) == (1, 40_000)


def test_near_the_end_of_its_time_a_script_is_stopped_and_a_replay_ends_there_too(judge, grade):
    require("local")
    judge.script = lambda request: (
        call("run_python", code="while True: pass") if "tools" in request else verdict(met=True)
    )
    row = with_tools("python", params={"budget_seconds": 16})
    first = grade(row)
    assert (first.score, [step.result for step in first.trace]) == (1, ["The script ran out of time."])
    assert grade(row).model_dump(exclude={"usage"}) == first.model_dump(exclude={"usage"})
    assert len(judge.requests) == 2


def test_a_judge_that_outlasts_its_time_is_an_error(judge, grade):
    release = threading.Event()
    judge.script = lambda _: release.wait(60) and verdict(met=True)
    result = grade(with_tools("files", attachments=NOTES, params={"budget_seconds": 0.3}))
    release.set()
    assert (result.status, result.error.code) == ("error", "judge_budget")


def test_time_in_the_queue_is_not_charged_to_the_budget(judge, monkeypatch):
    monkeypatch.setenv("SGIEVAL_CONCURRENCY", "1")
    grader = Grader()
    grader.grade(with_tools("files", attachments=NOTES))
    judge.script = lambda _: time.sleep(0.25) or verdict(met=True)
    rows = [
        with_tools("files", attachments=NOTES, response=f"{n}", params={"budget_seconds": 3})
        for n in range(16)
    ]
    assert {result.status for result in grader.grade_many(rows)} == {"graded"}


def test_a_grade_is_replayed_with_every_service_gone(judge, grade, sites, monkeypatch):
    require("local")
    engine = sites(lambda _: {"results": [{"title": "Yields", "url": "http://a.example"}]})
    monkeypatch.setenv("SGIEVAL_SEARCH", f"searxng@{engine.url}")
    judge.replies(
        call("run_python", code="import os; print(os.urandom(8).hex())"),
        call("search", query="yields"),
        verdict(met=True, quotes=["invented"]),
        verdict(met=False, quotes=["Yields"]),
    )
    first = grade(with_tools("python", "search"))
    for server in (judge, engine):
        server.shutdown()
        server.server_close()
    replay = grade(with_tools("python", "search"))
    assert replay.model_dump(exclude={"usage"}) == first.model_dump(exclude={"usage"})
    assert (first.score, len(first.trace), first.usage.model_calls, replay.usage.model_calls) == (0, 3, 4, 0)


def test_turns_that_were_paid_for_survive_a_later_failure(judge, grade):
    judge.replies(READ, Refuse(404), verdict(met=True))
    row = with_tools("files", attachments=NOTES)
    assert (grade(row).status, grade(row).usage.model_calls) == ("error", 1)


def test_a_changed_attachment_is_not_answered_from_the_cache(judge, grade):
    judge.script = lambda request: (
        verdict(met="64.0" in text_of(request)[-99:]) if len(request["messages"]) > 2 else READ
    )
    changed = [attachment("notes.txt", "The mean yield is 12.0%.")]
    assert [grade(with_tools("files", attachments=files)).score for files in (NOTES, changed)] == [1, 0]


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_page_reaches_a_vision_judge_as_an_image(judge, monkeypatch, provider):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    judge.replies(call("view_page", file="a.pdf", page=1), verdict(met=True, quotes=["Mean yield of each"]))
    result = Grader(judges=f"{provider}:m").grade(
        with_tools("files", attachments=[attachment("a.pdf", paper())])
    )
    assert (result.score, result.flags) == (1, [])
    assert "iVBORw0KGgo" in json.dumps(judge.requests[1]) and "iVBORw0KGgo" not in result.model_dump_json()


def test_a_judge_with_no_vision_goes_on_without_the_image(judge, grade):
    def script(request):
        if "image_url" in json.dumps(request):
            return Refuse(400, "This model does not support image input")
        return verdict(met=True) if "cannot be shown" in text_of(request) else call("view_page", file="a.pdf")

    judge.script = script
    result = grade(with_tools("files", attachments=[attachment("a.pdf", paper())]))
    assert result.score == 1 and "images were refused" in " ".join(result.provenance.notes)


def test_a_server_that_cannot_call_tools_is_named_as_the_cause(judge, grade):
    judge.replies(Refuse(400, "smol does not support tools"))
    assert grade(with_tools("python")).error.code == "judge_no_tools"
