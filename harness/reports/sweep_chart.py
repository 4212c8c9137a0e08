"""Draws a sweep's runs as a chart of score against cost."""

import io
import warnings
from typing import TYPE_CHECKING

from harness.reports.sweep_summary import SweepRun

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def chart_svg(runs: list[SweepRun]) -> str:
    """Return an SVG of each run's score and interval, against its dollars if known, or else its tokens."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    scored = [run.summary for run in runs if run.summary and run.summary.score]
    all_priced = not any(summary.unpriced for summary in scored)
    in_dollars = all_priced and any(summary.cost for summary in scored)

    svg = io.StringIO()
    # Text is not drawn as shapes, and a dollar sign in a label does not start a formula.
    with rc_context({"svg.fonttype": "none", "text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text, in its own fonts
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
    x = summary.per_task(used)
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
