"""The `equivalence` criterion: whether a response's final answer is one of those accepted."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sgieval.rubrics.answer.equivalence import count_parts, equivalent
from sgieval.rubrics.answer.final import FinalAnswer, settled_answer
from sgieval.rubrics.answer.magnitudes import DEFAULT_TOLERANCE, Finding, Precision
from sgieval.rubrics.answer.parts import tidy
from sgieval.rubrics.response import Response, cite, no_answer, response_flags
from sgieval.rubrics.rubric import Assessment, Inquiry, Measurement, Ruling, passed, prompt
from sgieval.rubrics.scales import YesNo
from sgieval.rubrics.values.notation import plain
from sgieval.schemas import Criterion
from sgieval.wording import shorten

NAME = "equivalence"

_NUMBER = re.compile(r"\d+(?:\.\d+)?")


@dataclass(frozen=True, kw_only=True)
class AnswerCheck:
    extracted: str | None
    flags: Sequence[str]
    outcome: Criterion | Inquiry

    @property
    def inquiries(self) -> list[Inquiry]:
        return [self.outcome] if isinstance(self.outcome, Inquiry) else []

    def criterion(self, rulings: Mapping[str, Ruling]) -> Criterion:
        outcome = self.outcome
        return rulings[outcome.criterion].criterion if isinstance(outcome, Inquiry) else outcome

    def measurement(
        self, *, metrics: Mapping[str, float | None] | None = None, official: Mapping[str, Any] | None = None
    ) -> Measurement:
        """For a rubric that has this one criterion."""

        def combine(rulings: Mapping[str, Ruling]) -> Assessment:
            criterion = self.criterion(rulings)
            return Assessment(
                score=criterion.score,
                passed=passed(criterion),
                criteria=[criterion],
                extracted=self.extracted,
                metrics=metrics or {},
                official=official or {},
                flags=self.flags,
            )

        return Measurement(inquiries=self.inquiries, combine=combine)


def check_answer(response: Response, accepted: Sequence[str], precision: Precision) -> AnswerCheck:
    answer = _find(response, accepted)
    flags = response_flags(response, answered=answer is not None)
    if answer is None:
        return AnswerCheck(extracted=None, flags=flags, outcome=no_answer(NAME, response))
    answer = _as_meant(answer, response, accepted, precision)
    extracted = shorten(tidy(plain(answer.text)))
    reference, finding = _best(answer, response, accepted, precision)
    if finding.same is None:
        inquiry = ask_equivalence(response, accepted, precision, finding)
        return AnswerCheck(extracted=extracted, flags=flags, outcome=inquiry)
    relation = "equals" if finding.same else "is not"
    rationale = f"{extracted} {relation} {shorten(plain(reference))}"
    criterion = Criterion(
        name=NAME,
        score=float(finding.same),
        decided_by="rule",
        rationale=f"{rationale} ({finding.reason})" if finding.reason else rationale,
        evidence=cite("response", answer.text, response.text),
    )
    return AnswerCheck(extracted=extracted, flags=flags, outcome=criterion)


def _find(response: Response, accepted: Sequence[str]) -> FinalAnswer | None:
    # The reference itself is an answer, even if it is "None" or reads like an argument.
    for whole in (response.text, response.text.removeprefix("<answer>").removesuffix("</answer>")):
        if whole and tidy(whole).casefold() in (tidy(reference).casefold() for reference in accepted):
            return FinalAnswer(whole.strip())
    return settled_answer(response, count_parts(accepted[0]))


def _as_meant(
    answer: FinalAnswer, response: Response, accepted: Sequence[str], precision: Precision
) -> FinalAnswer:
    """A last "!" is a factorial, unless it closes a sentence and the answer fits only without it."""
    if not answer.text.rstrip("*_").endswith("!"):
        return answer
    bare = replace(answer, text=answer.text.rstrip("!*_"))
    with_it, without = (_best(each, response, accepted, precision)[1].same for each in (answer, bare))
    if with_it or without is False:
        return answer
    closes_a_sentence = answer.text.split()[-1] in response.text.split()[1:]
    return bare if closes_a_sentence else replace(answer, guessed=not answer.marked)


def _best(
    answer: FinalAnswer, response: Response, accepted: Sequence[str], precision: Precision
) -> tuple[str, Finding]:
    if answer.doubted:
        return accepted[0], Finding(None, "what follows the answer may take it back")
    findings = [(reference, equivalent(reference, answer.text, precision)) for reference in accepted]
    reference, finding = min(findings, key=lambda pair: [True, None, False].index(pair[1].same))
    if finding.same is False and answer.guessed:
        return reference, Finding(None, "the response does not mark its final answer")
    if finding.same is False and count_parts(answer.text) < count_parts(reference):
        absent = set(_NUMBER.findall(reference)) - set(_NUMBER.findall(answer.text))
        if absent and absent <= set(_NUMBER.findall(response.text)):
            return reference, Finding(None, "the other parts may be elsewhere in the response")
    return reference, finding


def ask_equivalence(
    response: Response, accepted: Sequence[str], precision: Precision, finding: Finding
) -> Inquiry:
    if precision.as_written and precision.tolerance is None:
        numbers = "A number must round to the reference at the reference's last written digit."
    else:
        tolerance = DEFAULT_TOLERANCE if precision.tolerance is None else precision.tolerance
        numbers = f"A measured value may be off by {tolerance * 100:g}%; counts and years are exact."
    references = {f"reference_{number}": text for number, text in enumerate(accepted, 1)}
    return Inquiry(
        criterion=NAME,
        instruction=prompt(__package__, "equivalence").format(numbers=numbers),
        exhibits={
            "question": precision.question,
            **(references if len(accepted) > 1 else {"reference": accepted[0]}),
            "response": response.text,
        },
        scale=YesNo(),
        why=finding.reason,
    )
