"""Puts a sweep's figures into tables and notes, for the terminal, the page and the sweep's own folder."""

from common import write_whole
from harness.reports.formatting import (
    TextTable,
    aligned,
    counted,
    dollars,
    first_few,
    number,
    percent,
    points,
)
from harness.reports.html_report import render_template
from harness.reports.summary import Summary
from harness.reports.sweep_chart import chart_svg
from harness.reports.sweep_summary import SweepRun, question_grid
from harness.reports.text import cautions
from harness.store.records import TRACED_STAGES, scorer_name
from harness.store.sweep_folder import SweepFolder

_COLUMN_GROUPS = {
    "Scores": (
        "Score",
        "95% interval",
        "Difference",
        "Its 95% interval",
        "Gained",
        "Lost",
        "Std. error",
        "First attempt",
        "pass@k",
        "pass^k",
        "Majority",
    ),
    "Time and cost": (
        "Seconds/task",
        "Input tokens/task",
        "Output tokens/task",
        "Tool calls/task",
        "Cost/task",
        "Models",
    ),
    "Failures and stages": ("Failures", "In a model's opinion", "Stages used"),
}
"""The table is too wide for a screen, so it is shown in these parts."""
_MEAN_COLUMNS = {
    "latency_seconds": "Seconds/task",
    "input_tokens": "Input tokens/task",
    "output_tokens": "Output tokens/task",
    "tool_calls": "Tool calls/task",
}

_Line = dict[str, str]
"""A run's cells, by column."""


def as_text(runs: list[SweepRun]) -> str:
    """Return all that `gaia-agent sweep` prints: the table's parts, and the notes under them."""
    sections = [aligned(part) for part in table_parts(runs).values()]
    sections.append("\n".join(notes(runs)))
    return "\n\n".join(sections)


def save_report(sweep: SweepFolder, runs: list[SweepRun]) -> None:
    """Write sweep.json, the chart as sweep.svg, and sweep.html, which has all of the report."""
    sweep.write_entries(runs)
    svg = chart_svg(runs)
    page = render_template(
        "sweep.html",
        name=sweep.path.resolve().name,
        parts=table_parts(runs),
        notes=notes(runs),
        chart=svg[svg.index("<svg") :],  # without the XML declaration, which HTML does not allow
        runs=runs,
        grid=question_grid(sweep, runs),
        gated=any(run.summary and run.summary.source in ("gaia", "course") for run in runs),
    )
    write_whole(sweep.path / "sweep.svg", svg.encode(errors="replace"))
    write_whole(sweep.path / "sweep.html", page.encode(errors="replace"))


# The table


def whole_table(runs: list[SweepRun]) -> TextTable:
    """Return a line for each run, with every column that any of them needs."""
    columns: list[str] = []
    for group in _COLUMN_GROUPS.values():
        columns += group
    return _table(_lines(runs), columns)


def table_parts(runs: list[SweepRun]) -> dict[str, TextTable]:
    """Return the same table in narrower parts, by title. A part with nothing in it is left out."""
    lines = _lines(runs)
    parts = {}
    for title, columns in _COLUMN_GROUPS.items():
        if _filled(lines, list(columns)):
            parts[title] = _table(lines, list(columns))
    return parts


def _table(lines: list[_Line], columns: list[str]) -> TextTable:
    header = ["#", "Run", *_filled(lines, columns)]
    table = [header]
    for line in lines:
        table.append([line.get(column, "") for column in header])
    return table


def _filled(lines: list[_Line], columns: list[str]) -> list[str]:
    """Return those of the columns in which any line has something."""
    filled = []
    for column in columns:
        if any(line.get(column) for line in lines):
            filled.append(column)
    return filled


def _lines(runs: list[SweepRun]) -> list[_Line]:
    varied = varied_stages(runs)
    lines = []
    for run_number, run in enumerate(runs, 1):
        line = {"#": str(run_number), "Run": run.label, "Score": "not run"}
        if run.summary:
            line |= _score_cells(run.summary) | _change_cells(run) | _usage_cells(run.summary)
            line["Failures"] = listed(run.summary.failures) or "none"
            line["In a model's opinion"] = listed(run.summary.diagnosed)
            line["Stages used"] = listed(stage_counts(run, varied))
        lines.append(line)
    return lines


def _score_cells(summary: Summary) -> _Line:
    cells = {"Score": f"{summary.answered} answered"}
    if summary.score:
        cells["Score"] = percent(summary.score.accuracy)
        cells["95% interval"] = summary.score.interval_text()
    if summary.partial:
        cells["Score"] += " (partial)"
    if summary.standard_error is not None:
        cells["Std. error"] = f"{100 * summary.standard_error:.1f}"
    if summary.rerun:
        cells["First attempt"] = percent(summary.first_attempt_accuracy)
    if summary.repeats > 1:
        cells["pass@k"] = percent(summary.pass_at_k)
        cells["pass^k"] = percent(summary.pass_hat_k)
        cells["Majority"] = percent(summary.majority_accuracy)
    return cells


def _change_cells(run: SweepRun) -> _Line:
    if run.is_baseline and run.summary and run.summary.score:
        return {"Difference": "baseline"}
    if not run.change:
        return {}
    return {
        "Difference": points(run.change.difference),
        "Its 95% interval": f"{points(run.change.low)} to {points(run.change.high)}",
        "Gained": str(run.change.gained),
        "Lost": str(run.change.lost),
    }


def _usage_cells(summary: Summary) -> _Line:
    cells = {"Cost/task": dollars(cost_per_task(summary)), "Models": ", ".join(summary.models)}
    for amount, column in _MEAN_COLUMNS.items():
        mean = mean_of(summary, amount)
        cells[column] = "unknown" if mean is None else number(mean)
    return cells


def mean_of(summary: Summary, amount: str) -> float | None:
    """Return how much of an amount, such as `tool_calls`, a task took on average, if that is known."""
    if amount in summary.unknown_amounts:
        return None
    mean: float = getattr(summary, amount).mean
    return mean


def cost_per_task(summary: Summary) -> float | None:
    """Return the dollars that a task took on average, or None if any price is unknown."""
    if summary.cost is None or summary.unpriced:
        return None
    return summary.per_task(summary.cost)


def listed(counts: dict[str, int]) -> str:
    """Return counts as in `wrong answer 2, step limit 1`."""
    return ", ".join(f"{name} {count}" for name, count in counts.items())


def varied_stages(runs: list[SweepRun]) -> list[str]:
    """Return the stages that some runs have on and others off, of those whose work shows in a trace."""
    begun = [run for run in runs if run.summary]
    varied = []
    for stage in TRACED_STAGES:
        runs_with_it = sum(stage in run.stages_on for run in begun)
        if 0 < runs_with_it < len(begun):
            varied.append(stage)
    return varied


def stage_counts(run: SweepRun, stages: list[str]) -> dict[str, int]:
    """Return in how many tasks the run used each of these stages. One that was off and idle is left out."""
    counts = {}
    for stage, count in run.stages_used.items():
        if stage in stages and (count or stage in run.stages_on):
            counts[stage] = count
    return counts


# The notes


def notes(runs: list[SweepRun]) -> list[str]:
    """Return what a reader needs beside the table. A note that holds for only some runs names them."""
    runs_by_note: dict[str, list[str]] = {}
    for run_number, notes_on_run in enumerate(notes_by_run(runs), 1):
        for note in notes_on_run:
            runs_by_note.setdefault(note, []).append(f"#{run_number}")

    found = []
    for note, run_numbers in runs_by_note.items():
        if len(run_numbers) == len(runs):
            found.append(note)
        else:
            found.append(f"{', '.join(run_numbers)}: {note}")
    return found + _explanations(runs)


def notes_by_run(runs: list[SweepRun]) -> list[list[str]]:
    """Return, for each run, what could make its figures mean less than they seem to."""
    varied = varied_stages(runs)
    return [_notes_on(run, varied) for run in runs]


def _notes_on(run: SweepRun, varied: list[str]) -> list[str]:
    found = []
    if run.problem:
        found.append(run.problem)
    summary = run.summary
    if not summary:
        return found

    scorer = scorer_name(summary.scorer, summary.judge)
    found.append(f"Tasks: {summary.tasks}. Repeats: {summary.repeats}. Scored by {scorer}.")
    for label, caution in cautions(summary).items():
        found.append(f"{label}: {caution}")
    if run.change and run.change.paired < summary.tasks:
        paired = counted(run.change.paired, "task")
        found.append(f"The difference covers only the {paired} that the run and its baseline both finished.")
    if run.change:
        for kind, names in run.change.differs.items():
            found.append(f"It also differs from its baseline in its {kind}: {first_few(names)}.")
    for stage, count in stage_counts(run, varied).items():
        if count == 0:
            found.append(f"The stage {stage} was on, but was never used, so its effect was not measured.")
    return found


def _explanations(runs: list[SweepRun]) -> list[str]:
    """Return how to read the columns that do not explain themselves."""
    found = []
    if any(run.change for run in runs):
        found.append(
            "A difference is in points, from the nearest baseline above, over the same tasks. "
            "It could be noise if its interval includes 0."
        )
        found.append("Seconds include any wait for a quota, or for a local model to load.")
    varied = varied_stages(runs)
    if any(stage_counts(run, varied) for run in runs):
        found.append("Stages used counts the tasks in which a stage did something.")
    return found
