"""OpenRLHF's samples: the prompt and the response as one text, with the chat template's tokens left in."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from sgieval.batch.cells import structured
from sgieval.batch.hosts import Sample
from sgieval.errors import InvalidSubmission
from sgieval.judge.grades import failed
from sgieval.rubrics.rows.intake import reader_of
from sgieval.schemas import Failure, Grade

_OF_A_ROW = {"question", "reference", "rubric"}
_BROKEN_CHARS = 4
"""A cut between tokens can fall inside a character."""
_PROBE_CHARS, _MAX_TRIES = 64, 1000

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


def read_rollout(query: str, prompt: str, label: object) -> Sample | Grade:
    """A label is the reference, or a whole row. If the response cannot be found, its Grade is `invalid`."""
    query, prompt = (unicodedata.normalize("NFC", _VISUAL.sub("", text)) for text in (query, prompt))
    if (end := _end_of(prompt, query)) is None:
        problem = "does not hold its prompt, so the response cannot be cut from it"
        return failed(None, Failure.of(InvalidSubmission("query", problem)))
    columns = structured(label) if isinstance(label, str) else label
    if not isinstance(columns, Mapping) or not (columns.keys() & _OF_A_ROW or reader_of(columns)):
        columns = {}
    return Sample(
        columns={"question": _question(prompt), **columns},
        target=None if columns else label,
        prompt=prompt,
        reply=_without_last_tokens(query[end:]),
    )


def rollout_reply(rewards: Sequence[float | None], unscored: Sequence[bool]) -> dict[str, Any]:
    """OpenRLHF sends one sample and wraps each value in a list itself, so one value goes back bare."""

    def shaped(values: Sequence[object]) -> object:
        return values[0] if len(values) == 1 else list(values)

    logs = {"unscored": shaped(list(map(float, unscored)))}
    return {"rewards": shaped(rewards), "scores": shaped(rewards), "extra_logs": logs}


def _end_of(prompt: str, query: str) -> int | None:
    """Decoding can add a first token or change spaces, and a long prompt loses its start."""
    if query.startswith(prompt):
        return len(prompt)
    left = _overlap("".join(prompt.split()), "".join(query.split()))
    if left is not None:
        for word in re.finditer(r"\S+", query):
            if left <= len(word[0]):
                return word.start() + left
            left -= len(word[0])
    return None


def _overlap(prompt: str, query: str) -> int | None:
    """The end of the longest tail of the prompt that opens the query. A few-shot prompt repeats itself."""
    if (start := query.find(prompt, 0, len(prompt) + _LONGEST_TOKEN)) >= 0:
        return start + len(prompt)
    kept, start = query[_BROKEN_CHARS:], -1
    for _ in range(_MAX_TRIES):
        if (start := prompt.find(kept[:_PROBE_CHARS], start + 1)) < 0:
            break
        if kept.startswith(prompt[start:]):
            return _BROKEN_CHARS + len(prompt) - start
    return None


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
    _, *turns = _USER_TURN.split(prompt)
    return "\n\n".join(re.split(_TOKEN, turn, maxsplit=1)[0].strip() for turn in turns) or prompt
