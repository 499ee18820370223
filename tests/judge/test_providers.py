import json
import socket
import threading
import time

import pytest

from sgieval import Grader
from tests.samples import judged
from tests.scripted_judge import Refuse, Say, approve, verdict

KEY = "sk-test-0123456789"


def refusing(judge, parameter, refusal):
    judge.script = lambda request: refusal if parameter in request else approve(request)


def test_a_rejected_temperature_is_dropped_recorded_and_remembered(judge):
    details = {"param": "temperature", "code": "unsupported_value"}
    refusing(judge, "temperature", Refuse(400, "Unsupported value", details))
    grader = Grader()
    results = [grader.grade(judged(number)) for number in range(2)]
    assert [result.score for result in results] == [1, 1]
    assert all("temperature was refused" in str(result.provenance.notes) for result in results)
    assert ["temperature" in request for request in judge.requests] == [True, False, False]


@pytest.mark.parametrize(
    ("refused", "used"), [("max_tokens", "max_completion_tokens"), ("max_completion_tokens", "max_tokens")]
)
def test_the_token_limit_goes_by_the_name_that_the_provider_takes(judge, grade, refused, used):
    refusing(judge, refused, Refuse(400, "Unsupported parameter", {"param": refused}))
    assert grade(judged()).score == 1
    assert judge.requests[-1][used] == 2048


@pytest.mark.parametrize(
    "refusal", [Refuse(400, "Bad request"), Refuse(500, "response_format is unsupported")]
)
def test_a_server_with_no_structured_output_is_asked_in_words(judge, grade, refusal):
    refusing(judge, "response_format", refusal)
    assert grade(judged()).score == 1
    kinds = [request.get("response_format", {}).get("type") for request in judge.requests]
    assert kinds == ["json_schema", "json_object", None]


def test_a_request_that_nothing_mends_does_not_change_later_ones(judge):
    grader = Grader()
    judge.replies(Refuse(400, "The image is corrupt"))
    assert "The image is corrupt" in grader.grade(judged(1)).error.message
    judge.script = approve
    assert grader.grade(judged(2)).score == 1
    assert judge.requests[-1]["response_format"]["type"] == "json_schema"


def test_throttled_rows_are_all_graded_after_the_wait(judge):
    arrivals = {}

    def throttle(request):
        number = int(json.dumps(request).split("Question ")[1].split(":")[0])
        arrivals.setdefault(number, []).append(time.monotonic())
        if number % 3 == 0 and len(arrivals[number]) == 1:
            return Refuse(429, "Rate limit reached", headers={"Retry-After": 1})
        return approve(request)

    judge.script = throttle
    assert [result.score for result in Grader().grade_many(map(judged, range(20)))] == [1] * 20
    assert all(arrivals[number][1] - arrivals[number][0] >= 1 for number in range(0, 20, 3))


@pytest.mark.parametrize(
    ("refusal", "code"),
    [
        (Refuse(429, "You exceeded your current quota", {"code": "insufficient_quota"}), "judge_quota"),
        (Refuse(429, "quota exhausted"), "judge_quota"),
        (Refuse(429, "Slow down", headers={"Retry-After": 86400}), "judge_quota"),
        (Refuse(400, "Your credit balance is too low"), "judge_quota"),
        (Refuse(401, f"Incorrect API key provided: {KEY}"), "judge_auth"),
        (Refuse(404, "No such model"), "judge_not_found"),
    ],
)
@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_fault_that_waiting_cannot_mend_stops_the_calls(judge, monkeypatch, provider, refusal, code):
    monkeypatch.setenv("SGIEVAL_CONCURRENCY", "2")
    monkeypatch.setenv("SGIEVAL_JUDGES", f"{provider}:scripted")
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    judge.replies(refusal)
    results = Grader().grade_many(map(judged, range(50)))
    assert {(result.status, result.score, result.error.code) for result in results} == {("error", None, code)}
    assert len(judge.requests) <= 2
    assert KEY not in results[0].model_dump_json()


def test_a_halted_judge_is_tried_again_later(judge, monkeypatch):
    monkeypatch.setattr("sgieval.tools.breaker.HALT_SECONDS", 0)
    judge.replies(Refuse(401), verdict(met=True))
    grader = Grader()
    assert [grader.grade(judged()).status for _ in range(2)] == ["error", "graded"]


@pytest.mark.parametrize(
    "refusal",
    [
        Refuse(503),
        Refuse(429, "Resource has been exhausted (e.g. check quota)."),
        Refuse(429, "Please retry after 2 seconds, or ask for a quota increase."),
    ],
)
def test_a_passing_fault_is_retried(judge, grade, refusal):
    judge.replies(refusal, verdict(met=True))
    assert grade(judged()).score == 1


@pytest.mark.parametrize("refusal", [Refuse(403, "Your input was flagged"), Say("", "content_filter")])
def test_a_row_that_is_declined_fails_alone(judge, refusal):
    judge.replies(refusal, verdict(met=True))
    grader = Grader()
    assert grader.grade(judged(1)).error.code == "judge_declined"
    assert grader.grade(judged(2)).score == 1


def test_a_judge_that_stays_down_is_left_alone(judge, monkeypatch):
    monkeypatch.setenv("SGIEVAL_JUDGE_RETRIES", "1")
    monkeypatch.setenv("SGIEVAL_CONCURRENCY", "1")
    judge.replies(Refuse(503, headers={"Retry-After": 0}))
    results = Grader().grade_many(map(judged, range(30)))
    assert {(result.error.code, result.error.retryable) for result in results} == {
        ("judge_unavailable", True)
    }
    assert len(judge.requests) == 10


def test_a_judge_that_never_answers_is_an_error(grade, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("SGIEVAL_JUDGES", f"openai:silent@http://127.0.0.1:{silent.getsockname()[1]}/v1")
        monkeypatch.setenv("SGIEVAL_JUDGE_TIMEOUT", "0.2")
        monkeypatch.setenv("SGIEVAL_JUDGE_RETRIES", "0")
        assert grade(judged()).error.code == "judge_unavailable"


def test_a_prompt_that_is_too_long_fails_alone(judge):
    judge.replies(Refuse(400, "This model's maximum context length is 8192"), verdict(met=True))
    grader = Grader()
    assert grader.grade(judged(1)).error.code == "judge_context"
    assert grader.grade(judged(2)).score == 1


def test_no_more_calls_are_in_flight_than_the_setting_allows(judge, monkeypatch):
    monkeypatch.setenv("SGIEVAL_CONCURRENCY", "3")
    together, flying, counts = threading.Barrier(3, timeout=60), [], []

    def count(request):
        flying.append(request)
        together.wait()
        counts.append(len(flying))
        flying.remove(request)
        return approve(request)

    judge.script = count
    Grader().grade_many(map(judged, range(12)))
    assert max(counts) == 3


def test_a_juror_with_its_own_endpoint_gets_only_its_own_key(judge, monkeypatch, tmp_path):
    (tmp_path / ".env").write_text(f"OPENAI_API_KEY={KEY}\nLAB_KEY=lab-secret\n")
    for entry in ("openai:a", f"openai:b:7b@{judge.url}", f"openai:c@{judge.url}#LAB_KEY"):
        Grader(judges=[entry]).grade(judged())
    sent = [headers["Authorization"] for headers in judge.headers]
    assert sent == [f"Bearer {KEY}", "Bearer no-key", "Bearer lab-secret"]
    assert [request["model"] for request in judge.requests] == ["a", "b:7b", "c"]


@pytest.mark.parametrize(
    ("entry", "advice"), [("gpt-4.1", "provider:model"), ("anthropic:claude", "ANTHROPIC_API_KEY")]
)
def test_a_judge_that_cannot_work_is_refused_at_the_start(entry, advice):
    with pytest.raises(ValueError, match=advice):
        Grader(judges=[entry])
