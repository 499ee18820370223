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


Scale = YesNo | Rating | Checklist
