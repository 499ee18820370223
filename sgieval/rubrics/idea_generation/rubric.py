"""`idea_generation`: the mean of effectiveness, novelty, detailedness and feasibility."""

from collections.abc import Mapping
from dataclasses import replace

from pydantic import Field

from sgieval.errors import InvalidSubmission
from sgieval.rubrics.idea_generation import official, steps
from sgieval.rubrics.idea_generation.findings import examine
from sgieval.rubrics.idea_generation.matching import Match
from sgieval.rubrics.idea_generation.scoring import COVERAGES, assess
from sgieval.rubrics.idea_generation.votes import DIMENSIONS, inquiry_on, votes_in
from sgieval.rubrics.ideas.pitch import Draft, Topic
from sgieval.rubrics.ideas.reading import MAX_IDEA_CHARS, Idea, answer_of, read_idea
from sgieval.rubrics.ideas.reference import IdeaReference
from sgieval.rubrics.response import no_answer, read_response, response_flags
from sgieval.rubrics.rubric import Assessment, Case, Inquiry, Measurement, Rubric, Ruling, Trial
from sgieval.rubrics.sgi_bench.leaderboard import SGI_BENCH
from sgieval.rubrics.tool_params import ToolParams
from sgieval.schemas import Criterion
from sgieval.tools.toolbox import Workbench
from sgieval.wording import as_text, shorten


class IdeaParams(ToolParams):
    official_votes: bool = Field(
        default=True,
        description="Also take the votes on novelty and detailedness, which only `official` needs.",
    )


def measure(case: Case[IdeaReference, IdeaParams]) -> Trial:
    submission, reference = case.submission, case.reference
    task, model = list(reference.background.values()), reference.idea
    if not (submission.question.strip() or task or model.text):
        raise InvalidSubmission(
            "question", "is missing. An idea needs a question, or a reference with a core_idea"
        )
    response = read_response(submission)
    idea = read_idea(response)
    entry = official.entry_of(submission, reference, idea) if model.text else None
    draft = Draft.of(idea, " ".join(task) or submission.question)
    topic = Topic.of(submission.question, [*task, model.text] if model.text else task)

    async def run(bench: Workbench) -> Measurement:
        findings = await examine(idea, draft, topic, reference, bench) if idea else None
        figures = {}
        if entry:
            figures = official.objective_scores(entry, await (await bench.minilm()).meanings(entry.texts))
        inquiries = []
        if idea and findings:
            inquiries = _votes(case, idea, has_prior=findings.novelty is not None)
            inquiries += steps.inquiry_for(model.plan, idea.plan, findings.matches)
        if len(answer_of(response)) > MAX_IDEA_CHARS:
            bench.notes.add(f"Only the first {MAX_IDEA_CHARS:,} characters of an idea are read")

        def combine(rulings: Mapping[str, Ruling]) -> Assessment:
            if idea and findings:
                counting = {inquiry.criterion for inquiry in inquiries if inquiry.counts}
                sources = {"reference": as_text(submission.reference), "response": response.text}
                assessment = assess(findings, idea.plan, model.plan, rulings, counting, sources)
            else:
                metrics = dict.fromkeys([*DIMENSIONS, *COVERAGES * bool(model.plan.steps), "relevance"], 0)
                assessment = Assessment(
                    score=0, criteria=[no_answer(name, response) for name in DIMENSIONS], metrics=metrics
                )
            votes = votes_in(rulings)
            shares = {name: official.share_won(criterion) for name, criterion in votes.items()}
            if not idea and case.has_judge:
                shares = dict.fromkeys(DIMENSIONS, 0)
            size = min(map(_jury_size, votes.values()), default=0) or None
            return replace(
                assessment,
                extracted=shorten(idea.text) if idea else None,
                official=official.figures(figures, shares, size) if model.text else {},
                flags=response_flags(response, answered=bool(idea))
                + ["official_approximate"] * bool(entry and entry.is_approximate),
            )

        return Measurement(inquiries=inquiries, combine=combine)

    if not idea:
        return Trial(run, foreseen=[])
    unmatched = steps.inquiry_for(model.plan, idea.plan, [Match()] * len(model.plan.steps))
    return Trial(
        run, foreseen=_votes(case, idea, has_prior=bool(reference.works) or case.can_search) + unmatched
    )


def _votes(case: Case[IdeaReference, IdeaParams], idea: Idea, *, has_prior: bool) -> list[Inquiry]:
    """Beside a reference idea, the votes on novelty and detailedness are only for `official`."""
    counting = (
        {"effectiveness", "feasibility", *["novelty"] * (not has_prior)}
        if case.reference.idea.text
        else {*DIMENSIONS}
    )
    return [
        inquiry_on(
            name,
            idea,
            case.reference,
            case.submission.question,
            counts=name in counting,
            can_search=case.can_search,
        )
        for name in DIMENSIONS
        if name in counting or (case.params.official_votes and case.has_judge)
    ]


def _jury_size(criterion: Criterion) -> int:
    votes = criterion.votes
    return len({vote.judge for vote in votes} - {vote.judge for vote in votes if vote.score is None})


IDEA_GENERATION = Rubric(
    name="idea_generation",
    version="1",
    summary="The mean of an idea's effectiveness, novelty, detailedness and feasibility.",
    reference=IdeaReference,
    params=IdeaParams,
    measure=measure,
    leaderboard=SGI_BENCH,
    example={
        "id": "transits",
        "question": "Propose a way to detect shallow planetary transits in the light curves of active stars.",
        "response": "Idea: Model starspots with a Gaussian process while a neural network searches the raw "
        "light curve for transits, so that no detrending erases small planets.\n"
        "Steps:\n1. Download the Kepler light curves\n2. Inject synthetic transits\n"
        "3. Train the network on the injected transits\n4. Benchmark it against known planets\n"
        "Dataset: Kepler long-cadence photometry of 2,000 spotted dwarfs\n"
        "Metrics: recall at a fixed false-alarm rate",
        "reference": {
            "core_idea": "A transformer finds transits in undetrended light curves, beside a Gaussian "
            "process for the star's own variability.",
            "implementation_steps": [
                "Download Kepler light curves",
                "Inject synthetic transits",
                "Train the network on injected transits",
                "Benchmark against known planets",
            ],
            "implementation_order": ["1-2", "2-3", "3-4"],
            "related_work": {"Box least squares": "Searches folded light curves for box-shaped dips."},
        },
    },
)
