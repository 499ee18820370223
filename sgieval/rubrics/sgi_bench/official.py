"""SGI-Bench's answer step, for the `official` scores of a submission that was not logged by it."""

from sgieval.schemas import Submission

PARSED = "model_answer_after_llm_paser"
"""The answer as a model rewrote it, in upstream's spelling."""


def logged_answer(submission: Submission) -> str | None:
    """`model_answer` as it was logged, or as it would have been."""
    if "model_answer" in submission.logged:
        logged = submission.logged["model_answer"]
        return None if logged is None else str(logged)
    reply = submission.response or ""
    if reply.lower() in ("", "none") or reply.startswith("[Error]"):
        return "None"
    _, opened, rest = reply.rpartition("<answer>")
    answer, closed, _ = rest.partition("</answer>")
    return answer.strip() if opened and closed else reply
