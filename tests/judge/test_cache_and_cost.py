import sqlite3

import pytest

from sgieval import Grader
from tests.samples import judged, ruled
from tests.scripted_judge import Say, verdict


@pytest.fixture
def priced(monkeypatch):
    """Each scripted call then costs 100 × $0.001 + 20 × $0.005 = $0.20."""
    monkeypatch.setenv("SGIEVAL_PRICES", '{"scripted": [1000, 5000]}')


def test_a_second_run_costs_nothing(judge, grade, priced):
    first, second = grade(judged()), grade(judged())
    assert (first.usage.model_calls, first.usage.input_tokens, first.usage.cost_usd) == (1, 100, 0.2)
    assert (second.usage.model_calls, second.usage.cost_usd, len(judge.requests)) == (0, 0, 1)
    assert second.model_dump(exclude={"usage"}) == first.model_dump(exclude={"usage"})


def test_the_cache_is_by_model_prompt_and_sample(judge):
    for judges, number in [("openai:a", 1), ("openai:b", 1), ("openai:a", 2), ("openai:a,openai:a", 1)]:
        Grader(judges=judges).grade(judged(number))
    assert [request["model"] for request in judge.requests] == ["a", "b", "a", "a"]


def test_identical_rows_in_flight_share_one_call(judge):
    assert [result.score for result in Grader().grade_many([judged()] * 8)] == [1] * 8
    assert len(judge.requests) == 1


def test_a_failure_is_not_cached(judge, grade):
    judge.replies("?", "?", "?", verdict(met=True))
    assert [grade(judged()).status for _ in range(2)] == ["error", "graded"]


def test_the_cache_can_be_switched_off(judge, grade, monkeypatch):
    monkeypatch.setenv("SGIEVAL_CACHE", "false")
    assert [grade(judged()).usage.model_calls for _ in range(2)] == [1, 1]


def test_a_cache_from_a_later_release_is_left_alone(judge, grade, tmp_path):
    grade(judged())
    sqlite3.connect(tmp_path / "home/replies.sqlite3").execute("PRAGMA user_version = 2").connection.close()
    with pytest.raises(ValueError, match="Upgrade sgieval"):
        Grader()


def test_published_prices_are_used(judge):
    judge.replies(Say(verdict(met=True), tokens=(1_000_000, 100_000)))
    assert Grader(judges=["openai:gpt-4o"]).grade(judged()).usage.cost_usd == pytest.approx(3.5)


def test_an_unknown_price_is_noted_and_cannot_back_a_limit(judge, grade):
    assert "price is unknown" in grade(judged()).provenance.notes[0]
    with pytest.raises(ValueError, match="SGIEVAL_PRICES"):
        Grader(max_cost=1)


def test_the_cost_limit_is_passed_by_one_call_at_most(judge, priced):
    results = Grader(max_cost=0.9).grade_many([*map(judged, range(40)), ruled()])
    assert len(judge.requests) == 5
    assert sum(result.status == "graded" for result in results) == 6
    assert {result.error.code for result in results if result.error} == {"max_cost"}


def test_the_cost_limit_holds_if_the_server_reports_no_usage(judge, priced):
    judge.replies(Say(verdict(met=True), tokens=(0, 0)))
    Grader(max_cost=0.01).grade_many(map(judged, range(5)))
    assert len(judge.requests) == 1
