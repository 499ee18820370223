"""`sgieval grade`: what it shows while it runs, and after."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from sgieval.batch.columns import Columns
from sgieval.batch.crew import OBJECTS_PER_COLLECTION
from sgieval.batch.local import Estimator
from sgieval.batch.output import Output, open_output
from sgieval.batch.references import References
from sgieval.batch.runner import Starter, run
from sgieval.batch.sources import Source
from sgieval.cli.console import abandon, console, progress_bar, say
from sgieval.cli.exits import INTERRUPTED, SOME_ROWS_FAILED
from sgieval.errors import Outage
from sgieval.report.summary import Summary
from sgieval.report.terminal import problems, render
from sgieval.wording import plural

_IDS_SHOWN = 50


def grade_files(starter: Starter, sources: Sequence[Source], columns: Columns, path: Path | None) -> int:
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)  # The last collection would take half a second, to free what is about to go.
    inputs = [*sources, *(columns.references.sources if columns.references else ())]
    try:
        with open_output(path, inputs) if path else nullcontext(Output(sys.stdout.buffer)) as output:
            try:
                summary, halt = _follow(starter, sources, columns, output)
            except BaseException:
                starter.abandon()
                raise
    except KeyboardInterrupt:
        abandon("Interrupted." + " Run the same command to go on from here." * bool(path), INTERRUPTED)
    except BrokenPipeError:
        abandon("", SOME_ROWS_FAILED)
    except OSError as error:
        abandon(f"Error: {error}. Mend that, and run the same command to go on.", SOME_ROWS_FAILED)

    console.print(render(summary))
    _name_unmatched(columns.references)
    usage = summary.usage
    say(
        plural(summary.count(), "grade")
        + (f" in {path}" if path else "")
        + (f", {summary.kept:,} kept from the last run" if summary.kept else "")
        + f". {plural(usage.model_calls, 'judge call')}"
        + (
            f", {usage.input_tokens + usage.output_tokens:,} tokens, ${usage.cost_usd:.4f}."
            if usage.model_calls
            else "."
        )
    )
    if not summary.count():
        say("The input holds no rows.", "yellow")
    if output.earlier and not output.has_graded:
        say(f"Nothing was graded, so the earlier grades wait in {path}.resume for the next run.", "yellow")
    elif (replaced := output.earlier_count - summary.kept) > 0:
        why = "for other rows, judges or settings. To keep both, name another file after -o"
        say(f"It replaced {plural(replaced, 'earlier grade')} in {path}, {why}.", "yellow")
    if partial := summary.count("partial"):
        say(f"A judge model would complete {plural(partial, 'partial grade')}: set SGIEVAL_JUDGES.")
    if halt:
        say("Judging stopped early. What is done is kept; run the same command again for the rest.", "red")
    return SOME_ROWS_FAILED if halt or summary.count("error", "invalid") or summary.has_refusal else 0


def estimate_files(starter: Estimator, sources: Sequence[Source], columns: Columns) -> int:
    try:
        with open_output(Path(os.devnull), []) as nowhere:
            summary, _ = _follow(starter, sources, columns, nowhere)
    except KeyboardInterrupt:
        abandon("Interrupted.", INTERRUPTED)
    for problem in problems(summary):
        console.print(problem, soft_wrap=True)
    _name_unmatched(columns.references)
    usage, failed = summary.usage, summary.count("error", "invalid")
    say(
        f"{plural(summary.count(), 'row')}: {summary.count('graded'):,} scored by rules, "
        f"{summary.count('partial'):,} for a judge or a sandbox, {failed:,} invalid."
    )
    cost = f"about ${usage.cost_usd:.4f}" if starter.pipeline.endpoints else "with one judge (none is set)"
    tokens = usage.input_tokens + usage.output_tokens
    say(
        f"{plural(usage.model_calls, 'judge call')} and about {tokens:,} tokens, {cost}, less what is cached."
    )
    return SOME_ROWS_FAILED if failed else 0


def _follow(
    starter: Starter, sources: Sequence[Source], columns: Columns, output: Output
) -> tuple[Summary, Outage | None]:
    summary, halt = Summary(), None
    shares_the_screen = output.stream.isatty()
    progress = progress_bar(hidden=shares_the_screen)
    with progress:
        task = progress.add_task("rows", total=1 if all(source.size for source in sources) else None, rows=0)
        for rows, result in enumerate(run(starter, sources, columns, output), 1):
            summary.add(result.grade, kept=result.kept)
            if not progress.disable:
                progress.update(task, completed=result.progress, rows=rows)
            if not halt and (halt := starter.halted()):
                say(f"Stopping: {halt}\nRows that rules or the cache can decide are still graded.", "red")
    return summary, halt


def _name_unmatched(references: References | None) -> None:
    if not references:
        return
    if references.unknown:
        say(f"Unknown to the references: {_listed(list(references.unknown))}.", "red")
    for model, ids in references.missing():
        say(f"Missing{f' for {model}' if model else ''}, with no response: {_listed(ids)}.", "yellow")


def _listed(ids: Sequence[str]) -> str:
    rest = len(ids) - _IDS_SHOWN
    return ", ".join(each[:100] for each in ids[:_IDS_SHOWN]) + f" and {rest:,} more" * (rest > 0)
