"""Reports on a sweep: one table of its runs, and a chart of score against cost."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from common import write_whole
from harness.reports.formatting import TextTable, aligned, dollars, number, percent
from harness.reports.html_report import render_template
from harness.reports.summary import Summary
from harness.reports.text import cautions
from harness.store import jsonl
from harness.store.records import scorer_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLUMNS = (
    "#",
    "Run",
    "Score",
    "Std. error",
    "95% interval",
    "First attempt",
    "pass@k",
    "pass^k",
    "Majority",
    "Cost/task",
    "Tokens/task",
    "Seconds/task",
    "Models",
)


class SweepRun(BaseModel):
    """One run of a sweep, as sweep.json holds it. It has no summary if it never began."""

    label: str
    folder: str
    summary: Summary | None
    problem: str | None

    @property
    def done(self) -> bool:
        """Whether every task is finished and scored."""
        if self.summary is None or self.problem:
            return False
        return not self.summary.partial


def as_text(runs: list[SweepRun]) -> str:
    """Return all that `gaia-agent sweep` prints: the table, and the notes under it."""
    return aligned(_table(runs)) + "\n\n" + "\n".join(_notes(runs))


def save_report(runs: list[SweepRun], out: Path) -> None:
    """Write sweep.json, sweep.svg, and sweep.html, which holds the table and the chart."""
    out.mkdir(parents=True, exist_ok=True)
    svg = _chart(runs)
    svg_element = svg[svg.index("<svg") :]  # without the XML declaration, which HTML does not allow
    page = render_template(
        "sweep.html", name=out.resolve().name, table=_table(runs), notes=_notes(runs), chart=svg_element
    )
    data = {"runs": [run.model_dump() for run in runs]}
    write_whole(out / "sweep.json", jsonl.encode(data, indent=2))
    write_whole(out / "sweep.svg", svg.encode(errors="replace"))
    write_whole(out / "sweep.html", page.encode(errors="replace"))


def _table(runs: list[SweepRun]) -> TextTable:
    """Return a line for each run. A column that no run needs is left out."""
    lines = []
    for run_number, run in enumerate(runs, 1):
        line = {"#": str(run_number), "Run": run.label, "Score": "not run"}
        if run.summary:
            line |= _score_cells(run.summary) | _usage_cells(run.summary)
        lines.append(line)

    header = []
    for column in _COLUMNS:
        if any(line.get(column) for line in lines):
            header.append(column)
    table = [header]
    for line in lines:
        table.append([line.get(column, "") for column in header])
    return table


def _score_cells(summary: Summary) -> dict[str, str]:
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


def _usage_cells(summary: Summary) -> dict[str, str]:
    cost_per_task = None
    if summary.cost is not None and not summary.unpriced:
        cost_per_task = _per_task(summary, summary.cost)
    tokens_per_task = number(_per_task(summary, summary.total_tokens))
    if "input_tokens" in summary.unknown_amounts:
        tokens_per_task = "unknown"
    return {
        "Cost/task": dollars(cost_per_task),
        "Tokens/task": tokens_per_task,
        "Seconds/task": number(summary.latency_seconds.mean),
        "Models": ", ".join(summary.models),
    }


def _per_task(summary: Summary, total: float) -> float:
    """Divide a run's total by the number of tasks that it has run, in all its repeats."""
    tasks_run = sum(summary.stop_reasons.values())
    return total / max(tasks_run, 1)


def _notes(runs: list[SweepRun]) -> list[str]:
    """Return what a reader needs beside the table. A note that holds for only some runs names them."""
    runs_by_note: dict[str, list[str]] = {}
    for run_number, run in enumerate(runs, 1):
        for note in _notes_on(run):
            runs_by_note.setdefault(note, []).append(f"#{run_number}")

    notes = []
    for note, run_numbers in runs_by_note.items():
        if len(run_numbers) == len(runs):
            notes.append(note)
        else:
            notes.append(f"{', '.join(run_numbers)}: {note}")
    return notes


def _notes_on(run: SweepRun) -> list[str]:
    notes = []
    if run.problem:
        notes.append(run.problem)
    summary = run.summary
    if summary:
        scorer = scorer_name(summary.scorer, summary.judge)
        notes.append(f"Tasks: {summary.tasks}. Repeats: {summary.repeats}. Scored by {scorer}.")
        for label, caution in cautions(summary).items():
            notes.append(f"{label}: {caution}")
    return notes


def _chart(runs: list[SweepRun]) -> str:
    """Return an SVG of each run's score and interval, against its dollars if known, or else its tokens."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    scored = [run.summary for run in runs if run.summary and run.summary.score]
    all_priced = not any(summary.unpriced for summary in scored)
    in_dollars = all_priced and any(summary.cost for summary in scored)

    svg = io.StringIO()
    # Text is not drawn as shapes, and a dollar sign in a label does not start a formula.
    with rc_context({"svg.fonttype": "none", "text.parse_math": False}):
        figure = Figure(figsize=(7, 4))
        axes = figure.subplots()
        for run_number, run in enumerate(runs, 1):
            _plot_run(axes, run_number, run, in_dollars)
        _label_axes(axes, in_dollars)
        if scored:
            axes.legend(loc="upper left", bbox_to_anchor=(0, -0.15), frameon=False)
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    return svg.getvalue()


def _plot_run(axes: "Axes", run_number: int, run: SweepRun, in_dollars: bool) -> None:
    """Draw a run as a numbered point with an error bar. A run without a score is left out."""
    summary = run.summary
    if not (summary and summary.score):
        return
    used = summary.total_tokens
    if in_dollars:
        used = summary.cost or 0
    x = _per_task(summary, used)
    y = 100 * summary.score.accuracy
    below = max(y - 100 * summary.score.low, 0)
    above = max(100 * summary.score.high - y, 0)

    label = f"{run_number}: {run.label}"
    marker = "o"
    if summary.partial:
        label += " (partial)"
        marker = "x"
    axes.errorbar(x, y, [[below], [above]], fmt=marker, capsize=3, label=label)
    axes.annotate(str(run_number), (x, y), xytext=(6, 4), textcoords="offset points")


def _label_axes(axes: "Axes", in_dollars: bool) -> None:
    """Name the axes, and set their ranges so that no point sits on an edge."""
    unit = "Dollars" if in_dollars else "Tokens"
    axes.set_xlabel(f"{unit} per task")
    axes.set_ylabel("Score (%), with its 95% interval")
    _, right_edge = axes.get_xlim()
    axes.set_xlim(0, max(right_edge, 0) * 1.1)
    axes.set_ylim(-3, 103)
    axes.grid(alpha=0.3)
