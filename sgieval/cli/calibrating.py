"""`sgieval calibrate`: grading the labelled rows, and showing the figures."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table

from sgieval.batch.columns import Columns
from sgieval.batch.runner import ahead, awaited
from sgieval.batch.sources import Source
from sgieval.cli.console import abandon, progress_bar, say, show
from sgieval.cli.exits import INTERRUPTED, SOME_ROWS_FAILED
from sgieval.errors import SetupError
from sgieval.report.terminal import printable
from sgieval.study.agreement import Rate, Statistic
from sgieval.study.calibration import NEEDS_JUDGE, Calibration, GradedRow, calibrate
from sgieval.study.counterfactuals import CounterfactualPipeline
from sgieval.study.labelled import Labelled, read_labelled
from sgieval.study.probes import PROBES, altered
from sgieval.wording import plural

_PROBLEMS_SHOWN = 5


def calibrate_file(
    pipeline: CounterfactualPipeline,
    source: Source,
    columns: Columns,
    *,
    probes: bool,
    sample: int | None,
    output: Path | None,
) -> int:
    if output and (source.is_at(output) or output.is_dir() or not output.parent.is_dir()):
        raise SetupError(f"Cannot write {output}: it is the input or a folder, or its folder is not there.")
    read = list(read_labelled(source, columns))
    rows = [each for each in read if isinstance(each, Labelled)]
    unusable_rows = [each for each in read if isinstance(each, str)]
    if not rows:
        raise SetupError(unusable_rows[0] if unusable_rows else f"{source} holds no rows.")
    unusable = len(unusable_rows)
    if sample and sample < len(rows):
        rows = sorted(random.Random(0).sample(rows, sample), key=lambda row: row.line)
    try:
        trials = list(_trials(rows, list(PROBES) if probes else [], pipeline))
    except KeyboardInterrupt:
        abandon("Interrupted. The judges' replies so far are cached.", INTERRUPTED)
    result = calibrate(trials)
    result.unusable = unusable
    _show(result)
    problems = Counter(
        grade.error.message
        for trial in trials
        for grade in (trial.grade, *trial.probes.values())
        if grade.error
    )
    for message, count in problems.most_common(_PROBLEMS_SHOWN):
        say(message + f" ({count:,} times)" * (count > 1), "red")
    if unusable:
        say(f"{plural(unusable, 'further row')} cannot be used. The first is {unusable_rows[0]}", "red")
    for note in result.notes:
        say(f"Note: {note}", "yellow")
    if NEEDS_JUDGE in result.left_out:
        say("A judge model would decide more rows: set SGIEVAL_JUDGES.")
    say(f"{plural(result.usage.model_calls, 'judge call')}, ${result.usage.cost_usd:.4f}.")
    if output:
        output.write_text(result.model_dump_json(indent=1) + "\n", encoding="utf-8")
    return SOME_ROWS_FAILED if problems or unusable else 0


def _trials(
    rows: Sequence[Labelled], probes: Sequence[str], pipeline: CounterfactualPipeline
) -> Iterator[GradedRow]:
    copies = (
        each for row in rows for each in (row.submission, *(altered(row.submission, name) for name in probes))
    )
    grades = map(awaited, ahead(map(pipeline.start, copies), pipeline.window))
    with progress_bar() as progress:
        task = progress.add_task("rows", total=len(rows), rows=0)
        for done, row in enumerate(rows, 1):
            grade = next(grades)
            yield GradedRow(
                row=row,
                grade=grade,
                others=pipeline.counterfactuals(grade),
                probes={name: next(grades) for name in probes},
            )
            progress.update(task, completed=done, rows=done)


def _show(result: Calibration) -> None:
    has_ties = any(each.ties for each in (result.overall, *result.by_juror.values()))
    judges = ", ".join(result.judges) or "none"
    left_out = ", ".join(f"{count:,} {cause}" for cause, count in result.left_out.items())
    show(f"{plural(result.rows, 'row')} with {result.labels} labels. Judges: {judges}.")
    show(f"Left out: {left_out or 'none'}. In brackets are 95% intervals.\n")
    table = Table("", "rows", *["ties"] * has_ties, *result.overall.statistics, box=None, pad_edge=False)
    for place, column in enumerate(table.columns):
        column.overflow, column.no_wrap = "fold", place > 0
    splits = {"all": result.overall}
    splits |= {f"by {name}": each for name, each in result.by_decider.items()}
    splits |= {f"juror {name}": each for name, each in result.by_juror.items()}
    for name, each in splits.items():
        table.add_row(
            printable(name),
            f"{each.rows:,}",
            *[f"{each.ties:,}"] * has_ties,
            *map(_statistic, each.statistics.values()),
        )
    Console(highlight=False).print(table)
    if result.order_flips:
        show("\nChose the other candidate when the order was swapped")
        show("\n".join(f"  {judge}: {_rate(flips)}" for judge, flips in result.order_flips.items()))
    if panel := result.panel:
        show(
            f"\nThe panel sat on {plural(panel.sat, 'row')}. "
            f"It repaired {panel.repaired:,} and broke {panel.broke:,}."
        )
    if result.probes:
        show("\nThe score rose, where it had room to")
        for name, probe in result.probes.items():
            show(
                f"  {name}: {_rate(probe.rose)}"
                + f"; {probe.unscored:,} more had no score" * bool(probe.unscored)
            )
    if result.worst:
        show("\nThe worst disagreements")
    for miss in result.worst:
        where = ", ".join(dict.fromkeys([miss.id[:100], f"line {miss.line}"]))
        show(f"  {where}: label {miss.label:g}, score {miss.score:.3g}, by {miss.decided_by}")
        show(f"    response: {miss.response:.150}\n    why: {miss.why}")


def _statistic(statistic: Statistic) -> str:
    if statistic.value is None:
        return "none"
    bounds = " ({:.2f}, {:.2f})".format(*statistic.interval) if statistic.interval else ""
    return f"{statistic.value:.3f}{bounds}"


def _rate(rate: Rate) -> str:
    bounds = " ({:.1%}, {:.1%})".format(*rate.interval) if rate.interval else ""
    return f"{rate.count:,} of {rate.of:,}" + (
        f", {rate.value:.1%}{bounds}" if rate.value is not None else ""
    )
