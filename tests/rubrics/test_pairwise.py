import re

import pytest

from sgieval import Grader
from tests.scripted_judge import Refuse, system_of, text_of, verdict

PAIR = {"rubric": "pairwise", "question": "Why seasons?", "response": "Tilt.", "reference": "Distance."}


def script(request):
    tilt, distance = "AB" if re.search(r"<candidate_A-\w+>\nTilt", text_of(request)) else "BA"
    winner = {"right": tilt, "wrong": distance, "first": "A", "even": "tie", "half": tilt}[request["model"]]
    if request["model"] == "half" and tilt == "B":
        return Refuse(400, "context length")
    return verdict(winner=winner, quotes=["Distance."])


@pytest.mark.parametrize(
    ("jurors", "score", "passed", "flags"),
    [
        (["right"], 1, True, []),
        (["wrong"], 0, False, []),
        (["even"], 0.5, None, []),
        (["first"], 0.5, None, ["order_flip"]),
        (["right", "first"], 0.75, True, ["contested", "order_flip"]),
        (["wrong", "wrong", "half"], 0, False, ["incomplete"]),
        (["half"], None, None, ["incomplete"]),
    ],
)
def test_the_score_is_the_share_of_votes_won_over_both_orders(judge, jurors, score, passed, flags):
    judge.script = script
    result = Grader(judges=[f"openai:{name}" for name in jurors]).grade(PAIR)
    assert (result.score, result.passed, result.flags) == (score, passed, flags)
    (criterion,) = result.criteria
    assert [vote.order for vote in criterion.votes] == ["response_first", "response_second"] * len(jurors)
    assert [item.source for item in criterion.evidence] == ["reference"]


def test_the_judge_is_not_told_which_candidate_is_the_response(judge, grade):
    grade(PAIR | {"params": {"criterion": "It is brief."}})
    for request in judge.requests:
        assert re.findall(r"<(\w+)-", text_of(request)) == ["question", "candidate_A", "candidate_B"]
        assert "It is brief." in system_of(request)


@pytest.mark.parametrize(
    ("fields", "status", "score"),
    [
        ({"response": None}, "graded", 0),
        ({"reference": "[Error] timeout"}, "graded", 1),
        ({"reference": "<think>Hmm.</think>Tilt."}, "graded", 0.5),
        ({"response": "I'm sorry, I can't help with that."}, "partial", None),
        ({"reference": " "}, "invalid", None),
    ],
)
def test_what_rules_settle(grade, fields, status, score):
    result = grade(PAIR | fields)
    assert (result.status, result.score) == (status, score)
