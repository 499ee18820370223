"""From weighted criteria to one score and one verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sgieval.rubrics.scales import YesNo
from sgieval.rubrics.written.spec import Called, Judged

PASS_MARK = 0.5
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Mark:
    criterion: Judged | Called
    score: float | None
    verdict: bool | None = None
    """A called rubric's own."""

    @property
    def is_met(self) -> bool | None:
        criterion = self.criterion
        if self.score is None:
            return None
        if criterion.pass_mark is not None:
            return self.score >= criterion.pass_mark - _ROUNDING
        if self.verdict is not None:
            return self.verdict
        is_yes_no = isinstance(criterion, Called) or isinstance(criterion.scale, YesNo)
        return None if is_yes_no and self.score == 0.5 else self.score >= PASS_MARK  # A tied jury.

    @property
    def is_failed(self) -> bool | None:
        return None if self.is_met is None else self.is_met == (self.criterion.weight < 0)


def points(marks: Sequence[Mark]) -> float | None:
    """Weight earned over all positive weight, among the decided criteria. Faults can take it below 0."""
    decided = [(mark.criterion.weight, mark.score) for mark in marks if mark.score is not None]
    possible = sum(weight for weight, _ in decided if weight > 0)
    return sum(weight * score for weight, score in decided) / possible if possible else None


def weighted(marks: Sequence[Mark]) -> float | None:
    if any(mark.criterion.weight > 0 for mark in marks):
        earned = points(marks)
        return None if earned is None else min(1, max(0, earned))
    # With faults alone, a response starts at 1.
    decided = [(mark.criterion.weight, mark.score) for mark in marks if mark.score is not None]
    at_stake = sum(weight for weight, _ in decided)
    return max(0, 1 - sum(weight * score for weight, score in decided) / at_stake) if at_stake else None


def conclude(marks: Sequence[Mark], pass_mark: float | None) -> tuple[float | None, bool | None]:
    """The score, and whether it passes: unknown unless the rubric has a pass mark or a required criterion."""
    gates = [mark.is_failed for mark in marks if mark.criterion.required]
    if any(gates):
        return 0, False
    score = weighted(marks)
    if score is None or any(mark.score is None for mark in marks if mark.criterion.counts):
        return score, None
    if pass_mark is None:
        return score, True if gates and None not in gates else None
    # A tied jury decides nothing, so the verdict must hold whichever way each tie is broken.
    worst, best = (weighted([_untied(mark, is_kind) for mark in marks]) or 0 for is_kind in (False, True))
    if best < pass_mark - _ROUNDING:
        return score, False
    return score, True if None not in gates and worst >= pass_mark - _ROUNDING else None


def _untied(mark: Mark, is_kind: bool) -> Mark:
    is_tied = isinstance(mark.criterion, Judged) and mark.score is not None and mark.is_met is None
    return replace(mark, score=float(is_kind == (mark.criterion.weight > 0))) if is_tied else mark
