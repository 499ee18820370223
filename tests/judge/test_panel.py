import re
from collections import Counter

import pytest

from sgieval import Grader
from tests.scripted_judge import Refuse, system_of, text_of, verdict

JURY = ["openai:a", "openai:b", "openai:c"]
CRITERIA = [
    {"name": "split", "instruction": "It is SPLIT."},
    {"name": "plain", "instruction": "It is plain."},
]


def row(**params):
    return {"rubric": {"criteria": CRITERIA}, "response": "The yield is 74%.", "params": params}


def role(request):
    signs = {"numbered opinions": "selector", "Several graders": "rewriter", "One grader": "critic"}
    return next((name for sign, name in signs.items() if sign in system_of(request)), "juror")


def script(request):
    """Only c sees the fault, as a juror and as a rewriter. The selector picks the opinion that names it."""
    if role(request) == "selector":
        return verdict(
            level=re.search(r"<opinion_(\d)-\w+>\nIt decides that the criterion is not", text_of(request))[1]
        )
    if "SPLIT" in system_of(request) and request["model"] == "c" and role(request) != "critic":
        return verdict(met=False, reason=f"The {role(request)} found a fault.", quotes=["74%"])
    return verdict(met=True)


def test_the_panel_is_off_by_default(judge):
    judge.script = script
    split, plain = Grader(judges=JURY).grade(row()).criteria
    assert (split.score, split.decided_by, split.contested, split.before_panel) == (1, "judge", True, None)
    assert (split.agreement, plain.agreement, plain.contested) == (pytest.approx(1 / 3), 1, False)
    assert len(judge.requests) == 6


def test_only_a_contested_criterion_goes_to_the_panel_and_the_jury_is_kept(judge):
    judge.script = script
    result = Grader(judges=JURY).grade(row(panel=True))
    split, plain = result.criteria
    assert (split.score, split.decided_by, split.before_panel) == (0, "panel", 1)
    assert (split.rationale, [vote.score for vote in split.votes]) == (
        "The rewriter found a fault.",
        [1, 1, 0],
    )
    assert (result.score, result.flags, plain.decided_by) == (0.5, ["contested"], "judge")
    assert Counter(map(role, judge.requests)) == {"juror": 6, "critic": 3, "rewriter": 3, "selector": 1}
    assert [step.arguments["role"] for step in result.trace] == [
        *["critic"] * 3,
        *["rewriter"] * 3,
        "selector",
    ]
    shown = {(role(each), len(re.findall(r"<opinion_\d", text_of(each)))) for each in judge.requests}
    assert shown == {("juror", 0), ("critic", 1), ("rewriter", 3), ("selector", 3)}
    (critic,) = (each for each in judge.requests if "juror found a fault" in text_of(each))
    assert critic["model"] != "c"


@pytest.mark.parametrize(("failing", "status", "score"), [("a", "graded", 0), ("ab", "error", None)])
def test_the_panel_needs_most_of_its_members(judge, failing, status, score):
    judge.script = lambda r: (
        Refuse(400, "context length") if role(r) != "juror" and r["model"] in failing else script(r)
    )
    result = Grader(judges=JURY).grade(row(panel=True))
    assert (result.status, result.criteria[0].score, result.criteria[0].before_panel) == (status, score, 1)
    assert "incomplete" in result.flags


def test_an_opinion_is_no_source_of_evidence(judge):
    judge.script = lambda r: (
        verdict(met=True, quotes=["found a fault"])
        if role(r) == "rewriter"
        else (
            verdict(level="1")
            if role(r) == "selector"
            else verdict(met=r["model"] != "c", reason="I found a fault")
        )
    )
    assert "unverified_evidence" in Grader(judges=JURY).grade(row(panel=True)).flags


def test_a_panel_hears_a_comparison_in_both_orders(judge):
    def biased_panel(request):
        first_is_tilt = bool(re.search(r"<candidate_A-\w+>\nTilt", text_of(request)))
        if role(request) == "juror":
            return verdict(winner="A" if first_is_tilt == (request["model"] != "c") else "B")
        return verdict(winner="A", level="1")

    judge.script = biased_panel
    pair = {"rubric": "pairwise", "response": "Tilt.", "reference": "Distance.", "params": {"panel": True}}
    (criterion,) = Grader(judges=JURY).grade(pair).criteria
    assert (criterion.before_panel, criterion.score) == (pytest.approx(2 / 3), 0.5)
