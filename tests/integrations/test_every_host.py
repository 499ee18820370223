"""One rubric gives one score, and one outage never gives a silent 0, wherever it is called from."""

import subprocess
import sys
from functools import partial

import pytest

from sgieval import Client, Grader
from sgieval.integrations import UnscoredError
from tests.integrations.hosts import CAN_SKIP, HOSTS, NEED_A_NUMBER, rollout, through_inspect, through_verl
from tests.machine import require
from tests.samples import jsonl, judged, reasoned, ruled
from tests.scripted_judge import Refuse, text_of, verdict

TESTS = "assert double(0) == 0\nassert double(2) == 4\nassert double(3) == 6\nassert double(5) == 10"
WRITTEN = {"criteria": [{"name": "clear", "instruction": "It is clear.", "scale": "0-10"}]}
ROWS = [
    ({"rubric": "answer", "response": "So it is 4200 J/mol.", "reference": "4.2 kJ/mol"}, 1),
    ({"rubric": "answer", "response": "1999", "reference": "2000", "question": "Which year was it?"}, 0),
    ({"rubric": "answer", "response": "10.4", "reference": "10.0", "params": {"tolerance": 0.05}}, 1),
    ({"rubric": "answer", "response": "lye", "reference": ["sodium hydroxide", "lye"]}, 1),
    ({"rubric": "answer", "response": "", "reference": "7"}, 0),
    (judged(), 1),
    (judged(response="A ribosome's cousin"), 0),
    (reasoned(), 1),
    (
        {
            "rubric": "code_tests",
            "response": "def double(x):\n    return x * x",
            "reference": {"tests": TESTS},
        },
        0.5,
    ),
    ({"rubric": "plan_choice", "response": "A", "reference": {"answer": "B", "order": "ba"}}, 1),
    (
        {
            "rubric": "data_analysis",
            "response": '{"answer": "not possible"}',
            "reference": {"has_answer": False},
        },
        1,
    ),
    ({"rubric": WRITTEN, "response": "Heat it gently.", "reference": "Any method"}, 0.7),
]
OUTAGE = [ruled(1, question="One?"), judged()]


def test_the_same_submissions_get_the_same_scores_everywhere(judge, serve, grade_file):
    require("local")
    judge.script = lambda request: verdict(met="ribosome" not in text_of(request), score=7)
    rows, expected = [{"question": "What is it?", **row} for row, _ in ROWS], [score for _, score in ROWS]
    server = serve()
    scores = {
        "Grader": [grade.score for grade in Grader().grade_many(rows)],
        "Client": [grade.score for grade in Client(server.url).grade_many(rows)],
        "CLI": [grade["score"] for grade in grade_file(jsonl(rows)).grades],
        "route": [server.post("/openrlhf", json=rollout(row)).json()["rewards"] for row in rows],
    }
    for host in HOSTS:
        scores[host.__name__] = host(rows)
        scores[f"{host.__name__}, served"] = host(rows, server=server.url)
    assert scores == dict.fromkeys(scores, expected)
    assert server.metric("grades_total") >= len(rows) * (len(HOSTS) + 2)


@pytest.fixture(params=["down", "absent"])
def no_verdicts(request, monkeypatch):
    """An `error`, or a `partial` with no score. It gives the words that name the cause."""
    if request.param == "absent":
        return "SGIEVAL_JUDGES"
    monkeypatch.setenv("SGIEVAL_JUDGE_RETRIES", "0")
    request.getfixturevalue("judge").replies(Refuse(503, "overloaded"))
    return "overloaded"


@pytest.mark.parametrize("host", HOSTS)
def test_with_no_verdict_each_host_follows_its_policy(host, no_verdicts, monkeypatch):
    warnings = []
    monkeypatch.setattr(
        "sgieval.batch.hosts._log.warning", lambda text, *parts: warnings.append(text % parts)
    )
    raises = partial(
        pytest.raises, RuntimeError if host is through_inspect else UnscoredError, match=no_verdicts
    )
    if host in CAN_SKIP:
        assert host(OUTAGE) == [1, None]
        assert no_verdicts in warnings.pop()
    else:
        with raises():
            host(OUTAGE)
    with raises():
        host(OUTAGE, on_unscored="raise")
    assert host(OUTAGE, on_unscored=0.25) == [1, 0.25]
    assert "get 0.25" in warnings.pop()


def test_with_no_verdict_the_route_follows_its_policy(no_verdicts, serve):
    server = serve()
    refused = server.post("/openrlhf", json=rollout(judged()))
    assert (refused.status_code, no_verdicts in refused.json()["detail"]) == (503, True)
    replies = [server.post("/openrlhf?on_unscored=0.25", json=rollout(row)).json() for row in OUTAGE]
    assert replies == [
        {"rewards": 1, "scores": 1, "extra_logs": {"unscored": 0}},
        {"rewards": 0.25, "scores": 0.25, "extra_logs": {"unscored": 1}},
    ]


@pytest.mark.parametrize("host", NEED_A_NUMBER)
def test_a_host_that_needs_a_number_cannot_be_told_to_skip(host):
    with pytest.raises(ValueError, match='should be "raise" or the number'):
        host(OUTAGE, on_unscored="skip")


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rubric": "anser"}, "there is no 'anser'"),
        ({"rubric": "answer", "params": {"tolerence": 1}}, "Did you mean 'tolerance'"),
        ({"on_unscored": "nan"}, "on_unscored should be"),
    ],
)
def test_a_wrong_option_stops_a_run_at_its_start(host, options, message):
    with pytest.raises(ValueError, match=message):
        host(OUTAGE, **options)


@pytest.mark.parametrize("options", [{"rubric": "anser"}, {"params": {"tolerence": 1}}])
def test_a_fallback_does_not_hide_a_wrong_option_from_a_server(serve, options):
    with pytest.raises(ValueError, match=r"no 'anser'|Did you mean 'tolerance'"):
        through_verl(OUTAGE, server=serve().url, on_unscored=0, **options)


def test_no_adapter_but_inspects_imports_a_host():
    names = ["trl", "swift", "verl", "openrlhf", "lm_eval", "promptfoo", "langsmith"]
    code = f"import sys\nfor name in {names}: __import__(f'sgieval.integrations.{{name}}')\n"
    code += f"print(sorted(sys.modules.keys() & {{*{names}, 'inspect_ai', 'langgraph', 'fastapi'}}))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
