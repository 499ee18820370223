import pytest

from tests.samples import with_tools
from tests.scripted_judge import Refuse, verdict

TEXT = "The classiﬁer’s accu-\nracy rose to 92.15%\n  in a well-known test, from 3-5 runs.\n| Hybrid | 91.5 |"
TEXT += " It took 1,500 g at 3.2e-5 and -0.82, an insignificant gain in COVID-\n19 cases.4 So"


@pytest.mark.parametrize(
    ("quote", "is_there"),
    [
        ("The classifier's accuracy rose to 92.15% in a", True),
        ("accu- racy rose", True),
        ('"…a well-known test..."', True),
        ("Hybrid 91.5", True),
        ("accuracy fell to 92.15%", False),
        ("rose to 92.1", False),
        ("2.15%", False),
        ("from 35 runs", False),
        ("It took 1", False),
        ("g at 3.2", False),
        ("0.82", False),
        ("significant gain", False),
        ("COVID-19 cases.", True),
        ({"source": "response", "words": "rose to 99% in all"}, False),
        ("...", False),
        ("The claim holds.", False),
        ({"source": "response", "quote": "rose to 99%"}, False),
    ],
)
def test_a_quotation_is_looked_up_allowing_only_for_typesetting(judge, grade, quote, is_there):
    judge.replies(verdict(met=True, quotes=[quote]))
    result = grade(with_tools(response=TEXT))
    assert [item.verified for item in result.criteria[0].evidence] == [is_there]
    assert (result.flags, len(judge.requests)) == (([], 1) if is_there else (["unverified_evidence"], 2))


def test_a_judge_that_mends_its_quotation_may_change_its_verdict(judge, grade):
    judge.replies(verdict(met=True, quotes=["74.2%", "is 64%"]), verdict(met=False, quotes=["is 64.0%"]))
    result = grade(with_tools(reference={"mean": "It is 64.0%"}))
    assert (result.score, result.flags, result.criteria[0].evidence[0].source) == (0, [], "reference")
    assert (result.trace[0].tool, result.trace[0].arguments) == ("check_evidence", {"quotes": ["is 64%"]})
    assert "quotation 2 was looked up" in judge.requests[1]["messages"][-1]["content"]


def test_a_verdict_stands_flagged_if_the_judge_cannot_be_asked_again(judge, grade):
    judge.replies(verdict(met=True, quotes=["invented"]), Refuse(404))
    result = grade(with_tools())
    assert (result.status, result.score, result.flags) == ("graded", 1, ["unverified_evidence"])
