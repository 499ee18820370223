import pytest

from sgieval import Grader
from tests.samples import judged, reasoned
from tests.scripted_judge import Refuse, verdict

VOTES = {"yes": verdict(met=True, score=9), "no": verdict(met=False, score=2), "down": Refuse(404)}


@pytest.fixture
def jury(judge):
    judge.script = lambda request: VOTES[request["model"]]
    return lambda *names: Grader(judges=[f"openai:{name}" for name in names])


@pytest.mark.parametrize(
    ("jurors", "status", "score", "passed", "flags"),
    [
        (["yes", "yes", "no"], "graded", 1, True, ["contested"]),
        (["yes", "no"], "graded", 0.5, None, ["contested"]),
        (["yes", "yes", "down"], "graded", 1, True, ["incomplete"]),
        (["yes", "down"], "error", None, None, ["incomplete"]),
    ],
)
def test_the_majority_decides_and_a_failure_is_no_vote(jury, jurors, status, score, passed, flags):
    result = jury(*jurors).grade(judged())
    assert (result.status, result.score, result.passed, result.flags) == (status, score, passed, flags)
    assert [vote.judge for vote in result.criteria[0].votes] == result.provenance.judges


def test_ratings_are_averaged(jury):
    assert jury("yes", "no").grade(reasoned()).metrics["reasoning_validity"] == pytest.approx(0.55)
