"""OpenRLHF's samples: the prompt and the response as one text, with the chat template's tokens left in."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from sgieval.batch.cells import structured
from sgieval.batch.hosted import with_target
from sgieval.errors import InvalidSubmission
from sgieval.rubrics.intake import reader_of

_TAIL = 64
"""So many visible characters of a prompt's end are looked for, if it is not the start of the query."""

# A token that closes a box is part of the answer.
_TOKEN = (
    r"(?:<[|｜](?!end_of_box)[^<>\s]{1,40}[|｜]>|</s>|<(?:eos|pad|end_of_turn|turn\|)>|\[(?:PAD|EOS|/INST)])"
)
_LAST_TOKEN = re.compile(rf"{_TOKEN}$")
_LONGEST_TOKEN = 44
_USER_TURN = re.compile(
    r"<\|im_start\|>user|<\|start_header_id\|>user<\|end_header_id\|>|<start_of_turn>user"
    r"|<[|｜][Uu]ser[|｜]>|\[INST]"
)
_VISUAL = re.compile(r"<\|(?:vision|image|video)_\w{1,20}\|>")


def read_rollout(query: str, prompt: str, label: object) -> tuple[dict[str, Any], str, str]:
    """The task's columns, the question and the response. A label is the reference, or a whole row."""
    label = structured(label) if isinstance(label, str) else label
    is_row = isinstance(label, Mapping) and ("reference" in label or "rubric" in label or reader_of(label))
    columns = dict(label) if is_row and isinstance(label, Mapping) else with_target({}, label)
    response = _without_last_tokens(query[_end_of(prompt, query) :])
    return columns, _question(prompt), "<think>" * prompt.rstrip().endswith("<think>") + response


def rollout_reply(rewards: Sequence[float | None], unscored: Sequence[bool]) -> dict[str, Any]:
    """OpenRLHF sends one sample and wraps each value in a list itself, so one value goes back bare."""

    def shaped(values: Sequence[object]) -> object:
        return values[0] if len(values) == 1 else list(values)

    logs = {"unscored": shaped(list(map(float, unscored)))}
    return {"rewards": shaped(rewards), "scores": shaped(rewards), "extra_logs": logs}


def _end_of(prompt: str, query: str) -> int:
    """Decoding can add a first token or change spaces, and a long prompt loses its start."""
    if query.startswith(prompt):
        return len(prompt)
    whole, shown = "".join(prompt.split()), "".join(query.split())
    # Only the first place counts, since the response could repeat the prompt.
    for part in (whole, whole[-_TAIL:]):
        if (start := shown.find(part)) >= 0:
            left = start + len(part)
            for word in re.finditer(r"\S+", query):
                if left <= len(word[0]):
                    return word.start() + left
                left -= len(word[0])
    raise InvalidSubmission("query", "does not hold its prompt, so the response cannot be cut from it")


def _without_last_tokens(text: str) -> str:
    end = len(text)
    while end:
        if text[end - 1].isspace():
            end -= 1
        elif token := _LAST_TOKEN.search(text, max(0, end - _LONGEST_TOKEN), end):
            end = token.start()
        else:
            break
    return text[:end]


def _question(prompt: str) -> str:
    _, *turns = _USER_TURN.split(_VISUAL.sub("", prompt))
    return "\n\n".join(re.split(_TOKEN, turn, maxsplit=1)[0].strip() for turn in turns) or prompt
