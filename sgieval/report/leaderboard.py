"""Each model's row on the leaderboards that its rubrics belong to, official and corrected."""

from collections.abc import Iterator, Mapping
from statistics import fmean

from pydantic import BaseModel, Field

from sgieval.report.summary import Figures, Summary
from sgieval.rubrics.figures import Column, Leaderboard

Cell = tuple[float | None, str]
"""A mean on 0-100, and what there is to say of it."""


class Standing(BaseModel):
    model: str
    official: dict[str, float | None] = Field(description="By column, on 0-100. The last is the total.")
    corrected: dict[str, float | None] = Field(description="The same, from `score`.")
    notes: list[str] = Field(description="Such as why a figure is null.")


class Board(BaseModel):
    name: str
    standings: list[Standing]
    notes: list[str]

    def table(self) -> Iterator[list[str]]:
        """As text, with the headings first."""
        yield ["", "", *self.standings[0].official]
        for standing in self.standings:
            for model, kind in ((standing.model, "official"), ("", "corrected")):
                values = getattr(standing, kind).values()
                yield [model, kind, *("none" if value is None else f"{value:.2f}" for value in values)]

    def all_notes(self) -> Iterator[str]:
        for standing in self.standings:
            whose = f"{standing.model or 'No model'}: " if len(self.standings) > 1 else ""
            yield from (whose + note for note in standing.notes)
        yield from self.notes


def boards(summary: Summary, least_tasks: int = 1) -> Iterator[Board]:
    entries: dict[Leaderboard, dict[str, dict[str, Figures]]] = {}
    for (rubric, model), figures in sorted(summary.groups.items()):
        if figures.rubric and figures.rubric.leaderboard:
            entries.setdefault(figures.rubric.leaderboard, {}).setdefault(model, {})[rubric] = figures
    for board, models in entries.items():
        tasks = [rubric for groups in models.values() for rubric in groups]
        if len(set(tasks)) < least_tasks:
            continue
        is_scattered = len(models) > 1 and len(tasks) == len(set(tasks))
        yield Board(
            name=board.name,
            standings=[_standing(board, model, groups) for model, groups in sorted(models.items())],
            notes=["If these logs are of one model, pass --model NAME to join them."] * is_scattered,
        )


def total(means: list[float | None]) -> float | None:
    rounded = [round(mean, 2) for mean in means if mean is not None]
    return round(fmean(rounded), 2) if len(rounded) == len(means) else None


def _standing(board: Leaderboard, model: str, groups: Mapping[str, Figures]) -> Standing:
    notes, rows = [], {}
    if absent := [column.rubric for column in board.columns if column.rubric not in groups]:
        notes.append(f"The {board.total} is missing: there are no rows of {', '.join(absent)}.")
    for kind, cell in (("official", _official), ("corrected", _corrected)):
        means: dict[str, float | None] = {}
        for column in board.columns:
            mean, remark = cell(column, groups[column.rubric]) if column.rubric in groups else (None, "")
            means[column.title] = None if mean is None else round(mean, 2)
            if remark:
                notes.append(f"The {kind} {column.rubric} figure {remark}.")
        rows[kind] = {**means, board.total: total(list(means.values()))}
    sizes = [
        f"{column.title} {groups[column.rubric].rows:,} for {column.rows:,}"
        for column in board.columns
        if column.rubric in groups and groups[column.rubric].rows != column.rows
    ]
    if sizes:
        notes.append(f"The rows are not as many as in the published sets: {', '.join(sizes)}.")
    return Standing(model=model, official=rows["official"], corrected=rows["corrected"], notes=notes)


def _official(column: Column, figures: Figures) -> Cell:
    mean, count = figures.official.get(column.official, (None, 0))
    lacking = figures.rows - count
    if mean is not None and not lacking:
        return mean * column.scale, ""
    if column.can_crash and not _failures(figures):
        remark = f"leaves out {_some(lacking, figures)}, on which the official scorer crashes"
        return None if mean is None else mean * column.scale, remark
    if column.official not in figures.official and not _failures(figures):
        return None, f"is missing: its rows were graded without {column.official}"
    return None, _missing(lacking, figures)


def _corrected(_: Column, figures: Figures) -> Cell:
    """A partial score is of the measured parts alone, so it does not stand in."""
    lacking = figures.rows - figures.statuses["graded"]
    return (None, _missing(lacking, figures)) if lacking or figures.mean is None else (100 * figures.mean, "")


def _missing(lacking: int, figures: Figures) -> str:
    """The rows that rules decide are no fair sample, so their mean is not put on a leaderboard."""
    failed = min(lacking, _failures(figures))
    causes = [f"{_some(failed, figures)} failed or are invalid"] * bool(failed)
    causes += [f"a judge is needed for {_some(lacking - failed, figures)}"] * (lacking > failed)
    return f"is missing: {', and '.join(causes)}"


def _failures(figures: Figures) -> int:
    return figures.statuses["error"] + figures.statuses["invalid"]


def _some(count: int, figures: Figures) -> str:
    return f"{count:,} of {figures.rows:,} rows"
