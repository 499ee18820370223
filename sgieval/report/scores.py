"""The scores of a set of rows, and their mean with what went into it."""

from collections import Counter
from dataclasses import dataclass, field

from pydantic import BaseModel, Field

from sgieval.report.statistics import Samples, interval
from sgieval.schemas import Grade, Status, decider_of


def points(share: float | None) -> str:
    """A score as a report shows it, on 0-100."""
    return "–" if share is None else f"{100 * share:z.1f}"


def span(interval: tuple[float, float] | None) -> str:
    return " to ".join(map(points, interval)) if interval else "–"


class Mean(BaseModel):
    mean: float | None = Field(description="Of the rows that have a score, from 0 to 1.")
    interval: tuple[float, float] | None = Field(description="The mean's 95% interval.")
    bounds: tuple[float, float] = Field(
        description="The mean of all rows, if the rest had 0 and if they had 1."
    )
    scored: int = Field(description="The rows that have a score.")


class Estimate(Mean):
    rows: int
    judged: int = Field(description="Of the scored rows, those in which a judge had a say.")
    partial: int
    errors: int
    invalid: int
    rule_only: int = Field(description="Of the scored rows, the partial ones, which lack a judge's share.")
    rule_only_mean: float | None
    complete_mean: float | None = Field(description="Of the other scored rows.")

    @property
    def counts(self) -> str:
        parts = [(self.judged, "judged"), (self.scored - self.judged, "by rules")]
        shown = [f"{count:,} {name}" for count, name in parts if count] or ["none scored"]
        shown += [f"{self.partial:,} partial", f"{self.errors:,} error{'s' * (self.errors != 1)}"]
        return ", ".join(shown + [f"{self.invalid:,} invalid"] * bool(self.invalid))

    @property
    def mark(self) -> str:
        """A mean that holds partial scores gets †, and one that leaves rows out gets ‡."""
        return "†" * bool(self.rule_only) + "‡" * (0 < self.scored < self.rows)

    @property
    def caution(self) -> str:
        """What the mark means for this mean."""
        said = []
        if self.rule_only and self.complete_mean is None:
            said.append("Every score lacks the judge's share.")
        elif self.rule_only:
            said.append(
                f"The judge's share is lacking in {self.rule_only:,} of {self.scored:,} scores. "
                f"Their mean is {points(self.rule_only_mean)}, and that of the others "
                f"{points(self.complete_mean)}."
            )
        if 0 < self.scored < self.rows:
            said.append(
                f"Only {self.scored:,} of {self.rows:,} rows have a score, and they may be no fair sample. "
                f"The mean of all is {span(self.bounds)}."
            )
        return " ".join(said)


@dataclass
class Scores:
    statuses: Counter[str] = field(default_factory=Counter)
    questions: dict[int, Samples] = field(default_factory=dict)
    is_binary: bool = True
    are_samples: bool = True
    """If not, the rows of one question differ by design, and there is no interval."""
    _judged: int = 0
    rule_only: Samples = (0, 0)

    def add(self, grade: Grade) -> None:
        is_judged = decider_of(grade.criteria) in ("judge", "panel")
        self.count(
            grade, grade.status, grade.score, is_judged=is_judged, is_verdict=grade.score == grade.passed
        )

    def count(
        self, grade: Grade, status: Status, score: float | None, *, is_judged: bool, is_verdict: bool
    ) -> None:
        """A score that belongs to the grade, such as one criterion's."""
        self.statuses[status] += 1
        if score is not None:
            question = hash(grade.provenance.problem) if grade.provenance.problem else self.rows
            count, total = self.questions.get(question, (0, 0))
            self.questions[question] = count + 1, total + score
            self.is_binary &= is_verdict
            self._judged += is_judged
            if status == "partial":
                self.rule_only = self.rule_only[0] + 1, self.rule_only[1] + score

    @property
    def rows(self) -> int:
        return self.statuses.total()

    @property
    def scored(self) -> int:
        return sum(count for count, _ in self.questions.values())

    @property
    def mean(self) -> float | None:
        """Of the rows that have a score."""
        return sum(total for _, total in self.questions.values()) / self.scored if self.questions else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return interval(self.questions.values(), binary=self.is_binary) if self.are_samples else None

    @property
    def bounds(self) -> tuple[float, float]:
        """The mean of all rows, if each one with no score had 0, and if each had 1."""
        total = (self.mean or 0) * self.scored
        return total / self.rows, (total + self.rows - self.scored) / self.rows

    def estimate(self) -> Estimate:
        mean, scored, (lone, lone_total) = self.mean, self.scored, self.rule_only
        return Estimate(
            mean=mean,
            interval=self.interval,
            bounds=self.bounds,
            rows=self.rows,
            scored=scored,
            judged=self._judged,
            partial=self.statuses["partial"],
            errors=self.statuses["error"],
            invalid=self.statuses["invalid"],
            rule_only=lone,
            rule_only_mean=lone_total / lone if lone else None,
            complete_mean=((mean or 0) * scored - lone_total) / (scored - lone) if scored > lone else None,
        )
