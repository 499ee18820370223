"""Whether each number in a sentence stands in a report's tables, for the model that it is said of."""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from sgieval.report.scores import Estimate
from sgieval.report.tables import Report

_SPELT = "two three four five six seven eight nine ten eleven twelve".split()
_NUMBER = (
    rf"(?<![\w.])(?:\d{{1,3}}(?:,\d{{3}})+|\d{{1,20}})(?:\.\d{{1,20}})?"
    rf"|(?<!\w)\.\d{{1,20}}|\b(?:{'|'.join(_SPELT)})\b"
)
_OF_THE_SCALE = r"\b95 ?% (?:confidence|interval|CI)|\b0(?: to |[-–])100\b(?![.\d]\d)|(?:out of |/ ?)100\b"
_SAID_OF = re.compile(r"(?i)(?: ?%| points?)? (?:for|by|from|of) (?:the |model )?")
_RATIO = re.compile(r"(?i)\b(?:twice|doubles?|triples?|half as|\w+ times as|\w+-?fold)\b")


class Facts:
    def __init__(self, report: Report, questions: int) -> None:
        self._of: dict[str, list[float]] = defaultdict(list)
        self._of_pairs: list[tuple[set[str], list[float]]] = []
        labels = [label for chart in report.charts for label in chart.bars]
        self._general = [
            questions,
            report.total,
            len(report.models),
            len(report.rankings),
            len(report.judges),
        ]
        self._general += [len(chart.bars) for chart in report.charts]
        for ranking in report.rankings:
            labels += [ranking.rubric, ranking.headline or ""]
            for entry in ranking.entries:
                self._of[entry.model] += [
                    *_figures(entry.score),
                    *_points(entry.headline),
                    entry.headline_rows,
                ]
                for figure in entry.figures:
                    self._of[entry.model] += [figure.value or 0, *(figure.interval or ())]
            for each in ranking.differences:
                figures = [each.questions, *_points(each.gap, *(each.interval or ()))]
                self._of_pairs.append(({each.first, each.second}, figures))
        for bars in (bars for chart in report.charts for bars in chart.bars.values()):
            for model, estimate in bars.items():
                self._of[model] += _figures(estimate)
        for standing in (standing for board in report.leaderboards for standing in board.standings):
            self._of[standing.model] += filter(
                None, [*standing.official.values(), *standing.corrected.values()]
            )
        for cost in report.costs:
            usage = cost.usage
            self._of[cost.model] += [
                usage.cost_usd,
                usage.model_calls,
                usage.input_tokens + usage.output_tokens,
            ]
        self._models = {model.lower(): model for model in report.models}
        # A name is matched first, so that the digits in it are no number.
        names = sorted({*report.models, *labels, *report.judges} - {""}, key=len, reverse=True)
        named = "|".join(
            f"(?-i:{name})" if len(name) == 1 and name.isalpha() else re.escape(name) for name in names
        )
        self._token = re.compile(
            rf"(?i)(?<![\w.])(?P<name>{named})(?!\w|\.\d)|{_OF_THE_SCALE}|(?P<number>{_NUMBER})"
        )

    def unfounded(self, text: str) -> list[str]:
        """A number is said of the model that follows its "for", or else of those named last before it."""
        tokens = list(self._token.finditer(text))
        starts = {
            token.start(): self._models[name]
            for token in tokens
            if (name := (token["name"] or "").lower()) in self._models
        }
        wrong, last_named, follows_a_name = _RATIO.findall(text), set[str](), False
        for token in tokens:
            if model := starts.get(token.start()):
                last_named, follows_a_name = {*last_named, model} if follows_a_name else {model}, True
            elif number := token["number"]:
                said_of = _SAID_OF.match(text, token.end())
                owner = starts.get(said_of.end()) if said_of else None
                if not self._holds(number, {owner} if owner else last_named, set(starts.values())):
                    wrong.append(number)
                follows_a_name = False
        return wrong

    def _holds(self, written: str, owners: set[str], mentioned: set[str]) -> bool:
        spelt = written.lower() in _SPELT
        value = Decimal(_SPELT.index(written.lower()) + 2 if spelt else written.replace(",", ""))
        half_step = 0 if spelt else float(Decimal(5).scaleb(int(value.as_tuple().exponent) - 1))
        figures = [
            *self._general,
            *(each for model in owners or mentioned or self._of for each in self._of[model]),
        ]
        figures += [
            each for pair, own in self._of_pairs if pair <= mentioned or mentioned <= pair for each in own
        ]
        return any(abs(abs(figure) - float(value)) <= half_step + 1e-9 for figure in figures)


def _figures(estimate: Estimate) -> list[float]:
    means = _points(
        estimate.mean, estimate.rule_only_mean, estimate.complete_mean, *(estimate.interval or ())
    )
    counts = (
        estimate.rows,
        estimate.scored,
        estimate.judged,
        estimate.partial,
        estimate.errors,
        estimate.invalid,
    )
    return [*means, *counts, estimate.scored - estimate.judged, estimate.rule_only]


def _points(*shares: float | None) -> Iterator[float]:
    return (100 * share for share in shares if share is not None)
