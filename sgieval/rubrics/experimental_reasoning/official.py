"""SGI-Bench's `MCA`, which takes the first box that holds one capital letter."""

import re

from sgieval.schemas import Submission

_BOXED_CAPITAL = re.compile(r"\\boxed\{([A-Z])\}")


def multi_choice_accuracy(letter: str, submission: Submission) -> int:
    reply = submission.logged.get("model_answer", submission.response)
    first = _BOXED_CAPITAL.search(str(reply))
    return int(first is not None and first[1] == letter)
