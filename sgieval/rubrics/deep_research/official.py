"""SGI-Bench's `exact_match`, which compares raw strings."""

from sgieval.rubrics.sgi_bench.official import PARSED, logged_answer
from sgieval.schemas import Submission


def exact_match(answer: str, submission: Submission, extracted: str | None) -> tuple[int, bool]:
    """The score, and whether our own extraction had to stand in for upstream's model-made one."""
    if answer == logged_answer(submission):
        return 1, False
    if PARSED in submission.logged:
        parsed = submission.logged[PARSED]
        return int(parsed is not None and answer == str(parsed)), False
    return int(answer == extracted), extracted is not None
