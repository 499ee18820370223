"""The figures of a report, by the model or the pair of models that they belong to."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from sgieval.report.scores import Estimate
from sgieval.report.tables import Report


@dataclass
class Facts:
    scores: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    counts: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    """Of rows, calls, tokens and dollars."""
    gaps: list[tuple[set[str], list[float]]] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    """Of the study as a whole, such as how many questions it has."""
    labels: set[str] = field(default_factory=set)

    def note(self, model: str, estimate: Estimate) -> None:
        means = estimate.mean, estimate.rule_only_mean, estimate.complete_mean
        self.scores[model] += _points(*means, *(estimate.interval or ()), *estimate.bounds)
        self.counts[model] += [
            estimate.rows,
            estimate.scored,
            estimate.judged,
            estimate.scored - estimate.judged,
        ]
        self.counts[model] += [estimate.partial, estimate.errors, estimate.invalid, estimate.rule_only]


def facts_of(report: Report, questions: int) -> Facts:
    facts = Facts(
        sizes=[questions, report.total, len(report.models), len(report.rankings), len(report.judges)]
    )
    facts.labels.update(report.judges)
    for ranking in report.rankings:
        facts.labels.update([ranking.rubric, ranking.headline or ""])
        for entry in ranking.entries:
            facts.note(entry.model, entry.score)
            facts.scores[entry.model] += _points(entry.headline)
            facts.counts[entry.model].append(entry.headline_rows)
            for figure in entry.figures:
                facts.scores[entry.model] += [figure.value or 0, *(figure.interval or ())]
        for each in ranking.differences:
            facts.gaps.append(({each.first, each.second}, [*_points(each.gap, *(each.interval or ()))]))
            facts.sizes.append(each.questions)
    for chart in report.charts:
        facts.labels.update(chart.bars)
        facts.sizes.append(len(chart.bars))
        for model, estimate in (bar for bars in chart.bars.values() for bar in bars.items()):
            facts.note(model, estimate)
    for standing in (standing for board in report.leaderboards for standing in board.standings):
        facts.scores[standing.model] += filter(
            None, [*standing.official.values(), *standing.corrected.values()]
        )
    for cost in report.costs:
        usage = cost.usage
        facts.counts[cost.model] += [
            usage.cost_usd,
            usage.model_calls,
            usage.input_tokens + usage.output_tokens,
        ]
    return facts


def _points(*shares: float | None) -> Iterator[float]:
    return (100 * share for share in shares if share is not None)
