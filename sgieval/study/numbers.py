"""Whether each number in a finding stands in a report's tables, for the model that it is said of."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from sgieval.report.tables import Report
from sgieval.rubrics.values.quantities import read_quantity
from sgieval.study.facts import facts_of

_WORDS = (
    r"(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:-(?:one|two|three|four|five|six|seven|eight|nine))?"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teen|zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
)
_NUMBER = (
    rf"(?<![\w.])[-−]?(?:\d{{1,3}}(?:,\d{{3}})+|\d{{1,20}})(?:\.\d{{1,20}})?"
    rf"|(?<!\w)\.\d{{1,20}}|\b(?:{_WORDS})\b"
)
_OF_THE_SCALE = (
    r"\b95 ?% (?:confidence|interval|CI|level)|\bCI 95 ?%|\b0(?: to |[-–])100\b(?![.\d]\d)"
    r"|(?:out of |/ ?)100\b|\b100-point"
)
_RATIO = re.compile(
    rf"(?i)\b(?:twice|half as|(?:doubles?|triples?) (?:the|that)|[\d.]+ ?[x×](?!\w)"
    rf"|(?:[\d.]+|{_WORDS})(?:-?fold| times (?:as|more|less|\w+er|worse)))(?!\w)"
)
_CLAUSE_END = re.compile(r";|(?<=[.!?])\s+(?=[A-Z])")
_SAID_OF = re.compile(r"(?i)(?: ?%| points?)? (?:for|by|from|of) (?:the |model )?")
_CALLED_A_SCORE = re.compile(r"(?i)\b(?:scor(?:es?|ed|ing)|mean|average[sd]?|reache[sd])(?: of| is| was)? $")
_A_SHARE = re.compile(r"(?i) ?(?:%|per ?cent|points?\b)")
_COMPARES = re.compile(
    r"(?i)\b(?:gaps?|differ\w*|leads?|ahead|behind|by|margin|more|less|higher|lower|noise)\b|−"
)


class NumberCheck:
    def __init__(self, report: Report, questions: int) -> None:
        self._facts = facts_of(report, questions)
        self._models = _spellings(report.models)
        labels = sorted(self._facts.labels - {""}, key=len, reverse=True)
        # A name is matched first, so that the digits in it are no number.
        names = [f"(?P<model_{place}>{pattern})" for place, (pattern, _) in enumerate(self._models)]
        named = "|".join([*names, *map(re.escape, labels)])
        self._token = re.compile(
            rf"(?i)(?<![\w.])(?:{named})(?!\w|\.\d)|{_OF_THE_SCALE}|(?P<number>{_NUMBER})"
        )

    def unfounded(self, finding: str) -> list[str]:
        wrong, owners = _RATIO.findall(finding), list[str]()
        mentioned = set(filter(None, map(self._model, self._token.finditer(finding))))
        for clause in _CLAUSE_END.split(finding):
            for number, owners in self._numbers(clause, owners):  # noqa: B020
                if not self._holds(number, owners or self._facts.scores, mentioned):
                    wrong.append(number[0])
        return wrong

    def _model(self, token: re.Match[str]) -> str | None:
        kind, _, place = (token.lastgroup or "").partition("_")
        return self._models[int(place)][1] if kind == "model" else None

    def _numbers(self, clause: str, earlier: list[str]) -> Iterator[tuple[re.Match[str], list[str]]]:
        """Each with its owners: the model after its "for", those named last before it, or those after."""
        tokens = list(self._token.finditer(clause))
        starts = {token.start(): model for token in tokens if (model := self._model(token))}
        named, count, end = list(starts.values()) or earlier, -1, 0
        for token in tokens:
            if model := starts.get(token.start()):
                named, count, end = [*named, model] if count == 0 else [model], 0, token.end()
            elif token["number"]:
                said_of = _SAID_OF.match(clause, token.end())
                if said_of and said_of.end() in starts:
                    yield token, [starts[said_of.end()]]
                elif "respectively" in clause and 0 <= count < len(named):
                    yield token, [named[count]]
                else:
                    yield token, named[-1:] if re.match(r",? wh(?:ich|ose?)\b", clause[end:]) else named
                count += count >= 0

    def _holds(self, number: re.Match[str], owners: Collection[str], mentioned: set[str]) -> bool:
        facts, text = self._facts, number.string
        quantity = read_quantity(number[0].replace("−", "-"))
        if quantity is None or quantity.step is None:
            return False
        is_a_score = _CALLED_A_SCORE.search(text[: number.start()])
        figures = [figure for owner in owners for figure in facts.scores[owner]]
        if not is_a_score and _COMPARES.search(text):
            gaps = (own for pair, own in facts.gaps if pair <= mentioned or mentioned <= pair)
            figures += [sign * figure for own in gaps for figure in own for sign in (1, -1)]
        if not is_a_score and not _A_SHARE.match(text, number.end()):
            figures += [*facts.sizes, *(figure for owner in owners for figure in facts.counts[owner])]
        return any(
            abs(figure - float(quantity.value)) <= float(quantity.step) / 2 + 1e-9 for figure in figures
        )


def _spellings(models: Sequence[str]) -> list[tuple[str, str]]:
    """Patterns for each name with any separators, and for its first word if no other name has that."""
    short = {model: re.split(r"[^a-z]", model.lower().rpartition("/")[2])[0] for model in models}
    uses = Counter(short.values())
    names = [
        (name, model) for model in filter(None, models) for name in {model, model.rpartition("/")[2] or model}
    ]
    names += [(word, model) for model, word in short.items() if len(word) > 2 and uses[word] == 1]
    return [
        # "A" is a model, and "a" is not.
        (
            f"(?-i:{re.escape(name)})"
            if len(name) == 1
            else "[-_ .:]".join(map(re.escape, re.split(r"[-_ .:]", name))),
            model,
        )
        for name, model in sorted(names, key=lambda pair: -len(pair[0]))
    ]
