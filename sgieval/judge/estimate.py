"""What judging a submission would cost, with nothing called or run."""

from sgieval.judge.docket import Allowance, questions_of
from sgieval.judge.pipeline import Pipeline
from sgieval.judge.prompts import write_brief
from sgieval.judge.spending import cost_of
from sgieval.rubrics.rubric import Measurement
from sgieval.schemas import Grade, Provenance, Usage
from sgieval.version import VERSION

_TYPICAL_VERDICT_TOKENS = 200


def estimate(pipeline: Pipeline, row: object) -> Grade:
    """The Grade that rules alone give, with the usage that judging would add."""
    measured = pipeline.begin(row)
    if isinstance(measured, Grade):
        return measured
    account, step = measured.account, measured.step
    inquiries = step.inquiries if isinstance(step, Measurement) else step.foreseen
    for question in (question for inquiry in inquiries for question in questions_of(inquiry)):
        sent, returned = write_brief(question.inquiry).estimated_tokens, _TYPICAL_VERDICT_TOKENS
        costs = [
            cost_of(endpoint, pipeline.settings.prices, sent, returned) for endpoint in pipeline.endpoints
        ]
        for cost in costs or [0]:
            account.usage += Usage(
                model_calls=1, input_tokens=sent, output_tokens=returned, cost_usd=cost or 0
            )
        if None in costs:
            account.notes.add("A judge's price is unknown and counted as 0; set SGIEVAL_PRICES")
    if any(inquiry.tools for inquiry in inquiries):
        most = Allowance.of(pipeline.settings, measured.case.params)
        account.notes.add(
            f"A criterion with tools is counted as one call, and can take {most.steps} more, "
            f"up to about {most.tokens:,} tokens in all"
        )
    if inquiries and measured.case.params.panel:
        account.notes.add("The panel's calls are not counted")
    if isinstance(step, Measurement):
        return pipeline.conclude(measured, step)
    note = "Code and embeddings are not run in a dry run, so the judge calls that they lead to are a guess"
    provenance = Provenance(version=VERSION, notes=sorted({note, *account.notes}))
    return Grade(rubric=measured.rubric.name, status="partial", usage=account.usage, provenance=provenance)
