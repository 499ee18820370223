"""`novelty`: the distance from prior work, among relevant ideas."""

from collections.abc import Mapping

from sgieval.rubrics.ideas.pitch import Draft, Topic, hear
from sgieval.rubrics.ideas.prior import PriorWork, novelty_of, passage, retrieve
from sgieval.rubrics.ideas.reading import answer_of, read_idea
from sgieval.rubrics.ideas.reference import IdeaReference
from sgieval.rubrics.novelty.official import RELATED_WORKS, rewards
from sgieval.rubrics.response import no_answer, read_response, response_flags
from sgieval.rubrics.rubric import Assessment, Case, Inquiry, Measurement, Rubric, Ruling, Trial, prompt
from sgieval.rubrics.scales import Rating
from sgieval.rubrics.tool_params import SearchParams
from sgieval.schemas import Criterion
from sgieval.tools.toolbox import Workbench

_NAME = "novelty"


def measure(case: Case[IdeaReference, SearchParams]) -> Trial:
    submission, reference = case.submission, case.reference
    response, given, background = (
        read_response(submission),
        reference.works,
        list(reference.background.values()),
    )
    idea, answer = read_idea(response), answer_of(response)
    draft = Draft.of(idea, " ".join(background) or submission.question)
    topic = Topic.of(submission.question, background)
    if not topic.texts:
        topic = Topic.of("", [work.text for work in given])
    inquiry = Inquiry(
        criterion=_NAME,
        instruction=prompt(__package__, "novel"),
        exhibits={"question": submission.question or "\n".join(background), "response": answer},
        scale=Rating(),
        why="there is no prior work to compare with. Give reference.related_work, or set SGIEVAL_SEARCH",
    )

    async def run(bench: Workbench) -> Measurement:
        prior = PriorWork(given, await retrieve(bench, draft.text))
        related = ([passage(work) for work in prior.found] or prior.texts)[:RELATED_WORKS]
        ruled: Criterion | None = no_answer(_NAME, response)
        metrics: dict[str, float | None] = {"relevance": 0, "nearest_similarity": None}
        if idea:
            pitch, meanings = await hear(draft, topic, await bench.embeddings(), prior.texts)
            ruled, nearest = novelty_of(pitch, prior, meanings) or (None, None)
            if not ruled and not pitch.standing:
                ruled = Criterion(name=_NAME, score=0, decided_by="embedding", rationale=pitch.doubts()[0])
            metrics = {"relevance": round(pitch.relevance, 4), "nearest_similarity": nearest}
            if not topic.texts:
                bench.notes.add("The question names no subject, so relevance was not measured")
        minilm = await (await bench.minilm()).meanings([answer, *related])
        official = rewards(submission.response or "", answer, related, minilm)

        def combine(rulings: Mapping[str, Ruling]) -> Assessment:
            criterion = ruled or rulings[_NAME].criterion
            flags = response_flags(response, answered=bool(idea))
            return Assessment(
                score=criterion.score, criteria=[criterion], metrics=metrics, official=official, flags=flags
            )

        return Measurement(inquiries=[] if ruled else [inquiry], combine=combine)

    return Trial(run, foreseen=[inquiry] * bool(idea and not given and not case.can_search))


NOVELTY = Rubric(
    name="novelty",
    version="1",
    summary="The distance from the nearest prior work, as far as the idea addresses the task.",
    reference=IdeaReference,
    params=SearchParams,
    measure=measure,
    example={
        "id": "transits",
        "question": "Propose a way to detect shallow planetary transits in the light curves of active stars.",
        "response": "<think>Spots are cooler than the star.</think><answer>Observe each star in three "
        "colours at once. Starspots change its colour and a transit hardly does, so a regression across the "
        "bands removes the activity and keeps the planet.</answer>",
        "reference": {
            "related_work": [
                "Box least squares searches folded light curves for periodic box-shaped dips.",
                "A Gaussian process models stellar variability jointly with the transit.",
            ]
        },
    },
)
