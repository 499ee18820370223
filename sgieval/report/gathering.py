"""From grades, one at a time, to the tables of a report."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from statistics import fmean

from sgieval.report.leaderboard import boards
from sgieval.report.lines import lines
from sgieval.report.rows import Rows
from sgieval.report.scores import Scores, points, span
from sgieval.report.statistics import paired
from sgieval.report.summary import Figures, Summary, model_of
from sgieval.report.tables import Chart, Cost, Difference, Entry, Ranking, Report
from sgieval.rubrics.registry import is_built_in
from sgieval.schemas import Grade, Usage
from sgieval.version import VERSION
from sgieval.wording import plural

_ALL_PAIRS_UP_TO = 6
"""Of more models, each is compared with the next."""
_CHARTED_MODELS, _CHARTED_LABELS = 8, 24

Slice = tuple[str, str]
"""What a chart is by, and its rubric."""


class Gathering:
    def __init__(self) -> None:
        self.summary, self._rows = Summary(), Rows()
        self._slices: dict[Slice, dict[str, dict[str, Scores]]] = defaultdict(
            lambda: defaultdict(lambda: defaultdict(Scores))
        )
        self._answers: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        self._costs: dict[str, Usage] = defaultdict(Usage)
        self._gradings: dict[str, set[tuple[str, tuple[str, ...]]]] = defaultdict(set)
        """For each rubric, the versions and juries that graded it."""

    def add(self, grade: Grade) -> None:
        rubric, model = grade.rubric or "", model_of(grade)
        self.summary.add(grade)
        self._rows.add(grade)
        self._costs[model] += grade.usage
        if grade.rubric_version:
            self._gradings[rubric].add((grade.rubric_version, tuple(grade.provenance.judges)))
        for by in ("task", "discipline"):
            if label := grade.metadata.get(by):
                self._slices[by, rubric][str(label)][model].add(grade)
        for criterion in grade.criteria:
            score = None if grade.error else criterion.score
            self._slices["criterion", rubric][criterion.name][model].count(
                grade,
                "error" if criterion.error or grade.error else "partial" if score is None else "graded",
                score,
                is_judged=criterion.decided_by in ("judge", "panel"),
                is_verdict=score in (0, 1),
            )
        if grade.score is not None and grade.provenance.problem:
            self._answers[rubric, model][grade.provenance.problem].append(grade.score)

    def report(self, title: str, notes: Sequence[str] = ()) -> Report:
        summary, groups = self.summary, defaultdict[str, dict[str, Figures]](dict)
        for (rubric, model), figures in sorted(summary.groups.items()):
            groups[rubric][model] = figures
        rankings = [self._ranking(rubric, models) for rubric, models in groups.items()]
        models = list(dict.fromkeys(entry.model for ranking in rankings for entry in ranking.entries))
        others = {"Other failures": summary.unlisted_problems} if summary.unlisted_problems else {}
        return Report(
            title=title,
            version=VERSION,
            total=summary.count(),
            judges=sorted({judge for each in self._gradings.values() for _, jury in each for judge in jury}),
            models=models,
            rankings=rankings,
            leaderboards=list(boards(summary, least_tasks=2)),
            charts=list(self._charts(rankings, models[:_CHARTED_MODELS])),
            costs=[Cost(model=model, purpose="grading", usage=self._costs[model]) for model in models],
            failures={**summary.problems, **others},
            notes=[*notes, *self._cautions(len(models)), *self._rows.notes(), *sorted(summary.notes)],
            rows=self._rows.rows,
        )

    def _ranking(self, rubric: str, groups: dict[str, Figures]) -> Ranking:
        headline, scale = _headline(next(iter(groups.values())), rubric)
        entries = []
        for model, figures in groups.items():
            mean, rows = figures.official.get(headline or "", (None, 0))
            entries.append(
                Entry(
                    model=model,
                    score=figures.estimate(),
                    headline=None if mean is None else mean * scale,
                    headline_rows=rows,
                    official={name: value for name, (value, _) in figures.official.items()},
                    figures=list(figures.own.figures),
                    lines=list(lines(figures)),
                )
            )
        entries.sort(key=lambda entry: -1 if entry.score.mean is None else entry.score.mean, reverse=True)
        names = [entry.model for entry in entries]
        pairs = combinations(names, 2) if len(names) <= _ALL_PAIRS_UP_TO else pairwise(names)
        differences = list(filter(None, (self._difference(rubric, *pair) for pair in pairs)))
        standing = _standing(entries, differences)
        return Ranking(
            rubric=rubric, headline=headline, entries=entries, differences=differences, standing=standing
        )

    def _difference(self, rubric: str, first: str, second: str) -> Difference | None:
        ours, theirs = self._answers[rubric, first], self._answers[rubric, second]
        gaps = [fmean(scores) - fmean(theirs[key]) for key, scores in ours.items() if key in theirs]
        if not gaps:
            return None
        gap, interval, is_noise = paired(gaps)
        has_partial = any(self.summary.groups[rubric, model].rule_only[0] for model in (first, second))
        return Difference(
            has_rule_only=has_partial,
            first=first,
            second=second,
            questions=len(gaps),
            gap=gap,
            interval=interval,
            within_noise=is_noise,
        )

    def _charts(self, rankings: Sequence[Ranking], models: Sequence[str]) -> Iterator[Chart]:
        """Scores of different rubrics are never pooled."""
        tasks = {
            ranking.rubric: {entry.model: entry.score for entry in ranking.entries if entry.model in models}
            for ranking in rankings
            if ranking.rubric
        }
        if tasks:
            yield Chart(by="task", rubric=None, bars=tasks)
        for by in ("task", "discipline", "criterion"):
            for rubric in tasks:
                labels = self._slices.get((by, rubric), {})
                sizes = Counter(
                    {label: sum(each.rows for each in labels[label].values()) for label in labels}
                )
                shown = [label for label, _ in sizes.most_common(_CHARTED_LABELS)]
                if len(shown) > 1:
                    bars = {
                        label: {
                            model: labels[label][model].estimate()
                            for model in models
                            if model in labels[label]
                        }
                        for label in (shown if by == "criterion" else sorted(shown))
                    }
                    yield Chart(by=by, rubric=rubric, bars=bars)

    def _cautions(self, models: int) -> Iterator[str]:
        for rubric, gradings in sorted(self._gradings.items()):
            if len({version for version, _ in gradings}) > 1:
                yield f"The grades of {rubric} come from several versions of it, which may not compare."
            if len({jury for _, jury in gradings if jury}) > 1:
                yield f"The grades of {rubric} come from different judges, which may not compare."
        if models > _CHARTED_MODELS:
            yield f"The charts show the first {_CHARTED_MODELS} of {models:,} models."
        if any(len(labels) > _CHARTED_LABELS for labels in self._slices.values()):
            yield f"A chart shows its {_CHARTED_LABELS} commonest labels at most."


def _headline(figures: Figures, rubric: str) -> tuple[str | None, float]:
    """The official metric to show beside the score, and what brings it to 0-1."""
    board = figures.rubric.leaderboard if figures.rubric else None
    column = next((each for each in board.columns if each.rubric == rubric), None) if board else None
    if column:
        return column.official, column.scale / 100
    is_replaced = any(figure.official for figure in figures.own.figures) or figures.own.refusal
    is_a_share = figures.rubric and is_built_in(rubric) and len(figures.official) == 1
    return next(iter(figures.official)) if is_a_share and not is_replaced else None, 1


def _standing(entries: Sequence[Entry], differences: Sequence[Difference]) -> str | None:
    best, *rest = entries
    if best.score.mean is None:
        return None
    is_tied = bool(rest) and rest[0].score.mean == best.score.mean
    verb = "shares the highest score," if is_tied else "has the highest score," if rest else "scores"
    text = f"{best.model or 'The model'} {verb} {points(best.score.mean)}"
    text += f" (95% interval {span(best.score.interval)})" * bool(best.score.interval)
    text += "."
    if lead := next((each for each in differences if each.first == best.model), None):
        side = "ahead of" if lead.gap >= 0 else "behind"
        text += (
            f" On the same {plural(lead.questions, 'question')} it is {points(abs(lead.gap))} points {side} "
        )
        verdict = "within" if lead.within_noise else "more than"
        text += f"{lead.second or 'the unnamed model'}, which is {verdict} noise."
    text += " Some scores lack the judge's share." * any(entry.score.rule_only for entry in entries)
    if any(entry.score.scored < entry.score.rows for entry in entries):
        text += " Some rows have no score, so the means may be off" + ", and the order too" * bool(rest) + "."
    return text
