"""`sgieval evaluate`: what it shows while it runs, and after."""

import shlex
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from sgieval.cli.console import abandon, progress_bar, say, show
from sgieval.cli.exits import INTERRUPTED, SOME_ROWS_FAILED
from sgieval.errors import Outage, SetupError
from sgieval.study.opening import keep, open_folder
from sgieval.study.stages import run_stages
from sgieval.study.study import Study
from sgieval.wording import plural


def run_study(
    path: Path | None,
    options: Mapping[str, Any],
    rubric: Path | None,
    max_cost: float | None,
    *,
    only_plan: bool,
) -> int:
    progress = progress_bar()

    def watch(doing: str, total: int) -> Callable[[], None]:
        say(f"Working on {total:,} {doing}.")
        task, done = progress.add_task(doing, total=total, rows=0), count(1)
        return lambda: progress.update(task, advance=1, rows=next(done))

    with open_folder(path, options) as (folder, order):
        if not (order.models or order.responses or only_plan):
            raise SetupError("Name what to test with --model or --responses.")
        study, again = (
            Study(folder, order, watch, max_cost),
            f"sgieval evaluate -o {shlex.quote(str(folder.path))}",
        )
        keep(folder, order, rubric)
        for warning in study.warnings:
            say(f"Warning: {warning}", "yellow")
        try:
            with progress:
                run_stages(study, only_plan=only_plan)
        except KeyboardInterrupt:
            abandon(f"Interrupted. To go on: {again}", INTERRUPTED)
        except Outage as outage:
            say(f"{outage}\nWhat is done is kept. To go on: {again}", "red")
            say("With --task, --discipline, and --rubric or --no-criteria, the judge need not plan.")
            return SOME_ROWS_FAILED
        if only_plan:
            _show_plan(study)
            say(f"Edit the files in {folder.path} if you wish. To go on: {again}")
            return 0
    _show_result(study)
    if not study.is_complete:
        say(f"To try again what failed: {again}", "red")
    return 0 if study.is_complete else SOME_ROWS_FAILED


def _show_plan(study: Study) -> None:
    filters, forecast = study.selection.filters, study.forecast()
    show(f"Selection: {plural(len(study.questions), 'question')} of {len(study.bank.questions):,}")
    show(f"  tasks: {', '.join(filters.tasks) or 'all'}")
    show(f"  disciplines: {', '.join(filters.disciplines) or 'all'}")
    for question in study.questions:
        show(f"  {question.id}  {question.task}  {question.discipline}  {question.gist:.50}")
    show(f"\nRubric: the tasks' own metrics{', and' * bool(study.rubric)}")
    for line in (
        study.folder.rubric.read_text(encoding="utf-8", errors="replace").splitlines() if study.rubric else ()
    ):
        if not line.startswith("#"):
            show(f"  {line}")
    show("\nCalls to come")
    for model, (least, most) in forecast.predictions.items():
        show(f"  {model}: {least:,}{f' to {most:,}' * (most > least)}")
    usage = forecast.judging
    cost = f"for about ${usage.cost_usd:.2f}" if study.staff.has_judge else "if one is set"
    show(f"  the judges: about {usage.model_calls + 1:,} {cost}, less what is cached")
    for note in study.notes:
        say(f"Note: {note}", "yellow")


def _show_result(study: Study) -> None:
    report = study.result
    assert report
    for text in [
        *report.findings,
        *(f"{each.rubric}: {each.standing}" for each in report.rankings if each.standing),
    ]:
        show(text)
    for message, rows in report.failures.items():
        say(f"{message} ({plural(rows, 'grade')})", "red")
    for note in [*(each for each in report.warnings if each not in study.warnings), *study.notes]:
        say(f"Note: {note}", "yellow")
    say(f"The report is {study.folder.report('html')}.")
