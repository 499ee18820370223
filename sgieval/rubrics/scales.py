"""The forms that a judge's verdict can take."""

from dataclasses import dataclass


@dataclass(frozen=True)
class YesNo:
    """The criterion is met or it is not."""


@dataclass(frozen=True)
class Rating:
    """A whole number from `low` to `high`, which count as 0 and 1."""

    low: int = 0
    high: int = 10


@dataclass(frozen=True)
class Checklist:
    """A yes or no for each item, scored as the share of yeses. With no `length`, the judge lists them."""

    length: int | None = None


@dataclass(frozen=True)
class Level:
    label: str
    score: float
    meaning: str = ""


@dataclass(frozen=True)
class Levels:
    """One of several labels."""

    levels: tuple[Level, ...]


@dataclass(frozen=True)
class Preference:
    """Whether the exhibit `response` or the exhibit `reference` is better. It is asked in both orders.

    The judge knows them only as candidates A and B.
    """

    ties: bool = True


@dataclass(frozen=True, kw_only=True)
class Matching:
    """For each numbered item of the reference, the numbered options of the response that match it."""

    items: int
    options: int


Scale = YesNo | Rating | Checklist | Levels | Preference | Matching
