"""The scores of a set of rows, and their mean with what went into it."""

from collections import Counter
from dataclasses import dataclass, field

from pydantic import BaseModel, Field

from sgieval.report.statistics import Samples, interval
from sgieval.schemas import Grade, Status, decider_of


class Estimate(BaseModel):
    mean: float | None = Field(description="Of the rows that have a score, from 0 to 1.")
    interval: tuple[float, float] | None = Field(description="The mean's 95% interval.")
    rows: int
    scored: int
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
    def mixture(self) -> str:
        """What to say of a mean that holds partial scores."""
        if self.complete_mean is None:
            return "every score is from rules alone, and lacks the judge's share."
        return (
            f"{self.rule_only:,} of {self.scored:,} scores are from rules alone, and lack the judge's share. "
            f"Their mean is {100 * (self.rule_only_mean or 0):.1f}, and that of the others "
            f"{100 * self.complete_mean:.1f}."
        )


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

    def estimate(self) -> Estimate:
        mean, scored, (lone, lone_total) = self.mean, self.scored, self.rule_only
        return Estimate(
            mean=mean,
            interval=self.interval,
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
