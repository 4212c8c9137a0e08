"""Exports a sweep's table: as CSV, with plain numbers to calculate with, or as Markdown, for a write-up."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from harness.reports import sweep_report
from harness.reports.export import escape_formula
from harness.reports.stats import DECIMALS
from harness.reports.summary import Summary
from harness.reports.sweep_summary import Change, SweepRun
from harness.store.records import scorer_name

_COLUMNS = (
    "run",
    "score",
    "score_low",
    "score_high",
    "baseline",
    "difference",
    "difference_low",
    "difference_high",
    "p_value",
    "paired",
    "gained",
    "lost",
    "seconds_per_task",
    "input_tokens_per_task",
    "output_tokens_per_task",
    "tool_calls_per_task",
    "cost_per_task",
    "failures",
    "stages_used",
    "tasks",
    "repeats",
    "partial",
    "scored_by",
    "models",
    "folder",
    "notes",
)
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
"""What Markdown, or HTML in it, would act on. An underscore inside a word, as in `max_steps`, is safe."""


def as_csv(runs: list[SweepRun]) -> bytes:
    """Return a line for each run. It has the byte-order mark that Excel needs, and no cell is a formula."""
    failure_kinds: dict[str, int] = {}
    for run in runs:
        if run.summary:
            failure_kinds |= dict.fromkeys(run.summary.failures, 0)
    varied = sweep_report.varied_stages(runs)

    text = io.StringIO()
    columns = [*_COLUMNS, *_failure_cells(failure_kinds)]
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for run, notes in zip(runs, sweep_report.notes_by_run(runs), strict=True):
        cells: dict[str, object] = {"run": run.label, "baseline": run.baseline, "folder": run.folder}
        cells["notes"] = " ".join(notes) or "Not run."
        cells["stages_used"] = sweep_report.listed(sweep_report.stage_counts(run, varied))
        if run.summary:
            cells |= _summary_cells(run.summary) | _failure_cells(failure_kinds | run.summary.failures)
        if run.change:
            cells |= _change_cells(run.change)
        writer.writerow({column: _for_a_spreadsheet(cell) for column, cell in cells.items()})
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _summary_cells(summary: Summary) -> dict[str, object]:
    cells: dict[str, object] = {
        "seconds_per_task": sweep_report.mean_of(summary, "latency_seconds"),
        "input_tokens_per_task": sweep_report.mean_of(summary, "input_tokens"),
        "output_tokens_per_task": sweep_report.mean_of(summary, "output_tokens"),
        "tool_calls_per_task": sweep_report.mean_of(summary, "tool_calls"),
        "cost_per_task": sweep_report.cost_per_task(summary),
        "failures": sweep_report.listed(summary.failures),
        "tasks": summary.tasks,
        "repeats": summary.repeats,
        "partial": summary.partial,
        "scored_by": scorer_name(summary.scorer, summary.judge),
        "models": ", ".join(summary.models),
    }
    if summary.score:
        cells["score"] = summary.score.accuracy
        cells["score_low"] = summary.score.low
        cells["score_high"] = summary.score.high
    return cells


def _change_cells(change: Change) -> dict[str, object]:
    cells: dict[str, object] = change.model_dump(exclude={"low", "high", "differs"})
    return cells | {"difference_low": change.low, "difference_high": change.high}


def _failure_cells(counts: dict[str, int]) -> dict[str, object]:
    """Return a column for each kind of failure, such as `failed_step_limit`."""
    return {f"failed_{kind.replace(' ', '_')}": count for kind, count in counts.items()}


def _for_a_spreadsheet(cell: object) -> object:
    if isinstance(cell, float):
        return round(cell, DECIMALS)
    return escape_formula(cell)


def as_markdown(runs: list[SweepRun]) -> bytes:
    """Return the table with its notes. It holds no question and no answer, so it may be published."""
    header, *lines = sweep_report.whole_table(runs)
    written = [_markdown_line(header), "|" + "---|" * len(header)]
    written += [_markdown_line(line) for line in lines]
    written.append("")
    written += [f"- {_as_plain_text(note)}" for note in sweep_report.notes(runs)]
    return ("\n".join(written) + "\n").encode(errors="replace")


def _markdown_line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(_as_plain_text(cell) for cell in cells) + " |"


def _as_plain_text(text: str) -> str:
    """Return text on one line, in a form that Markdown shows as it stands."""
    one_line = " ".join(text.split())
    return _MARKUP.sub(r"\\\g<0>", one_line)


class TableFormat(NamedTuple):
    """One way to export the table."""

    write: Callable[[list[SweepRun]], bytes]
    file_name: str
    """The file in the sweep's folder that it goes to, unless the user names another."""


FORMATS = {"csv": TableFormat(as_csv, "sweep.csv"), "markdown": TableFormat(as_markdown, "sweep.md")}
