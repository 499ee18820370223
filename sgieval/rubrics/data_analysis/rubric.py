"""`data_analysis`: 1 if the answer is right, or if it rightly says that the data give none."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from sgieval.rubrics.answer.check import NAME, AnswerCheck, ask_equivalence
from sgieval.rubrics.answer.final import field_answer, settled_answer
from sgieval.rubrics.answer.magnitudes import Finding, Precision
from sgieval.rubrics.data_analysis import matching
from sgieval.rubrics.fields import Filled
from sgieval.rubrics.figures import Figure, Outcome, accuracy, percent
from sgieval.rubrics.response import Response, cite, no_answer, read_response, response_flags
from sgieval.rubrics.rubric import Case, Inquiry, Measurement, Params, Rubric
from sgieval.schemas import Criterion
from sgieval.wording import QUOTE_CHARS, shorten

Kind = Literal["int", "float", "str", "bool"]

_INTEGER = re.compile(r"[-+]?\d{1,300}")
_FLOAT = re.compile(r"[-+]?(?:\d{1,300}(?:\.\d{0,300})?|\.\d{1,300})(?:[eE][-+]?\d{1,3})?")
_SPELT = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_ASKED = re.compile(rf"(?i)\b([1-9]\d?|{'|'.join(_SPELT)})[ -](?:sig(?:nificant|\.)? ?(?:fig|digit)|s\.f\.)")
_UNASKED_FIGURES = 3, 4
"""Where the question asks for none, the gold value's own count is brought into this range."""


class Gold(BaseModel):
    answer: Filled | None = None
    has_answer: bool = Field(default=True, description="False if the data do not answer the question.")
    kind: Kind | None = Field(
        default=None, alias="_type", description="By default, what the answer looks like."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_a_bare_value(cls, value: object) -> object:
        if not isinstance(value, str | int | float):
            return value
        return {"has_answer": False} if str(value).strip().lower() == "not possible" else {"answer": value}

    @model_validator(mode="after")
    def _is_of_its_kind(self) -> Self:
        if not self.has_answer:
            return self
        if self.answer is None:
            raise ValueError("has no answer. If the data give none, set has_answer to false")
        text = self.answer = self.answer.strip()
        looks: Kind = "int" if _INTEGER.fullmatch(text) else "float" if _FLOAT.fullmatch(text) else "str"
        self.kind = self.kind or looks
        if (self.kind in ("int", "float") and looks == "str") or (
            self.kind == "bool" and text.lower() not in ("true", "false", "yes", "no")
        ):
            raise ValueError(f"its answer {text[:40]!r} is not of the type {self.kind}")
        return self


class AnalysisParams(Params):
    significant_figures: int | None = Field(
        default=None, ge=1, le=99, description="How many were asked for, if the question does not say."
    )


def measure(case: Case[Gold, AnalysisParams]) -> Measurement:
    gold, response = case.reference, read_response(case.submission)
    answer = _answer(response)
    # A category or a title can itself read like an abstention.
    abstained = matching.abstains(answer or "") and not (
        gold.has_answer and matching.abstains(gold.answer or "")
    )
    check = AnswerCheck(
        extracted=answer and shorten(answer),
        flags=response_flags(response, answered=answer is not None),
        outcome=no_answer(NAME, response) if answer is None else _verdict(case, response, answer, abstained),
    )
    return check.measurement(metrics={"abstained": int(abstained), "answerable": int(gold.has_answer)})


def _answer(response: Response) -> str | None:
    if response.is_failed_call:
        return None
    if field := field_answer(response.text, "answer"):
        return None if field.text in ("", "null") else field.text
    settled = settled_answer(response)
    if not (settled and settled.marked) and matching.abstains(ending := response.text[-QUOTE_CHARS:]):
        return ending
    return settled.text if settled else None


def _verdict(
    case: Case[Gold, AnalysisParams], response: Response, answer: str, abstained: bool
) -> Criterion | Inquiry:
    gold = case.reference
    expected = gold.answer or ""
    if abstained or not gold.has_answer:
        right = abstained and not gold.has_answer
        rationale = "It abstains" if abstained else f"It answers {shorten(answer)}"
        rationale += (
            f", and the answer is {shorten(expected)}."
            if gold.has_answer
            else ", and the data give no answer."
        )
    else:
        finding, tolerance = _match(case, answer)
        if finding.same is None:
            precision = Precision(question=case.submission.question, tolerance=tolerance)
            return ask_equivalence(response, [expected], precision, finding)
        right = finding.same
        rationale = f"{shorten(answer)} {'matches' if right else 'is not'} {shorten(expected)}"
        rationale += f" ({finding.reason})" * bool(finding.reason)
    evidence = cite("response", answer, response.text)
    return Criterion(name=NAME, score=float(right), decided_by="rule", rationale=rationale, evidence=evidence)


def _match(case: Case[Gold, AnalysisParams], answer: str) -> tuple[Finding, float]:
    """The finding, and the relative tolerance that a judge is to allow in place of significant figures."""
    gold, kind = case.reference.answer or "", case.reference.kind
    if kind == "int":
        return matching.same_integer(Decimal(gold), answer), 0
    if kind != "float":
        return matching.same_text(gold, answer), 0
    value = Decimal(gold)
    figures = case.params.significant_figures or _figures_asked(case.submission.question, value)
    half_step = Decimal(5).scaleb(value.adjusted() - max(1, figures - 1))
    return matching.same_float(value, answer, figures), float(f"{half_step / abs(value):.2g}") if value else 0


def _figures_asked(question: str, gold: Decimal) -> int:
    if asked := _ASKED.findall(question):
        return _SPELT.get(asked[-1].lower()) or int(asked[-1])
    least, most = _UNASKED_FIGURES
    return min(most, max(least, len(gold.normalize().as_tuple().digits)))


def figures(outcomes: Sequence[Outcome]) -> Iterator[Figure]:
    """Rules always tell whether a row abstains, so a row that waits for a judge counts here too."""
    rows = [(each.metrics["abstained"], each.metrics["answerable"]) for each in outcomes if each.metrics]
    rightly = rows.count((1, 0))
    yield accuracy(outcomes)
    for name, whole, of in (
        ("precision", rightly + rows.count((1, 1)), "abstentions were right"),
        ("recall", rightly + rows.count((0, 0)), "questions with no answer were declined"),
    ):
        yield Figure(
            name=f"abstention {name}",
            value=percent(rightly, whole),
            unit="%",
            note=f"{rightly:,} of {whole:,} {of}",
        )


DATA_ANALYSIS = Rubric(
    name="data_analysis",
    version="1",
    summary="1 if the typed answer is right, or rightly abstains, as in InfiniteScienceGym.",
    reference=Gold,
    params=AnalysisParams,
    measure=measure,
    figures=figures,
    example={
        "id": "mean_ph",
        "question": "What is the mean pH of the treated wells? Report 3 significant figures.",
        "response": '{"answer": 6.84}',
        "reference": {"answer": 6.82, "has_answer": True},
    },
)
