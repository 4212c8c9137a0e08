"""Reports on a sweep: one table of its runs, and a chart of score against cost."""

import io
from pathlib import Path

from pydantic import BaseModel

from common import write_whole
from harness.reports import text
from harness.reports.summary import Summary
from harness.store import jsonl


class Cell(BaseModel):
    """One run of a sweep. It has no summary if it never began."""

    label: str
    folder: str
    summary: Summary | None
    problem: str | None

    @property
    def done(self) -> bool:
        return self.summary is not None and not (self.summary.partial or self.problem)


def as_text(cells: list[Cell]) -> str:
    return "\n\n".join([text.aligned(table(cells)), "\n".join(notes(cells))])


def table(cells: list[Cell]) -> text.Table:
    """Return a line for each run. A column that no run needs is left out."""
    lines = [
        {"#": str(number), "Run": cell.label}
        | (_figures(cell.summary) if cell.summary else {"Score": "not run"})
        for number, cell in enumerate(cells, 1)
    ]
    columns = [name for name in max(lines, key=len) if any(line.get(name) for line in lines)]
    return [columns, *([line.get(name, "") for name in columns] for line in lines)]


def notes(cells: list[Cell]) -> list[str]:
    """Return what a reader needs beside the table. A note that holds for only some runs names them."""
    about: dict[str, list[str]] = {}
    for number, cell in enumerate(cells, 1):
        found = [cell.problem] if cell.problem else []
        if run := cell.summary:
            scorer = text.scorer_name(run.scorer, run.judge)
            found += [f"Tasks: {run.tasks}. Repeats: {run.repeats}. Scored by {scorer}."]
            found += [f"{name}: {value}" for name, value in text.cautions(run).items()]
        for note in found:
            about.setdefault(note, []).append(f"#{number}")
    return [note if len(runs) == len(cells) else f"{', '.join(runs)}: {note}" for note, runs in about.items()]


def chart(cells: list[Cell]) -> str:
    """Return an SVG of each run's score and interval, against its dollars if known, or else its tokens."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    runs = [
        (n, c.label, c.summary, c.summary.score)
        for n, c in enumerate(cells, 1)
        if c.summary and c.summary.score
    ]
    priced = any(run.cost for _, _, run, _ in runs) and not any(run.unpriced for _, _, run, _ in runs)
    with rc_context({"svg.fonttype": "none", "text.parse_math": False}):
        figure, svg = Figure(figsize=(7, 4)), io.StringIO()
        axes = figure.subplots()
        for number, label, run, score in runs:
            x, y = _per_task(run, (run.cost or 0) if priced else _tokens(run)), 100 * score.accuracy
            margins = [[max(y - 100 * score.low, 0)], [max(100 * score.high - y, 0)]]
            name = f"{number}: {label}{' (partial)' if run.partial else ''}"
            axes.errorbar(x, y, margins, fmt="x" if run.partial else "o", capsize=3, label=name)
            axes.annotate(str(number), (x, y), xytext=(6, 4), textcoords="offset points")
        axes.set_xlabel(f"{'Dollars' if priced else 'Tokens'} per task")
        axes.set_ylabel("Score (%), with its 95% interval")
        axes.set(xlim=(0, max(axes.get_xlim()[1], 0) * 1.1), ylim=(-3, 103))
        axes.grid(alpha=0.3)
        if runs:
            axes.legend(loc="upper left", bbox_to_anchor=(0, -0.15), frameon=False)
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    return svg.getvalue()


def save_report(cells: list[Cell], out: Path) -> None:
    """Write sweep.json, sweep.svg, and sweep.html, which holds the table and the chart."""
    from jinja2 import Template

    out.mkdir(parents=True, exist_ok=True)
    svg, template = chart(cells), Path(__file__).with_name("sweep.html").read_text("utf-8")
    page = Template(template, autoescape=True, trim_blocks=True).render(
        name=out.resolve().name, table=table(cells), notes=notes(cells), chart=svg[svg.index("<svg") :]
    )
    write_whole(out / "sweep.json", jsonl.encode({"runs": [cell.model_dump() for cell in cells]}, indent=2))
    write_whole(out / "sweep.svg", svg.encode(errors="replace"))
    write_whole(out / "sweep.html", page.encode(errors="replace"))


def _figures(run: Summary) -> dict[str, str]:
    score, repeated = run.score, run.repeats > 1
    shown = text.percent(score.accuracy) if score else f"{run.answered} answered"
    cost = None if run.unpriced or run.cost is None else _per_task(run, run.cost)
    return {
        "Score": f"{shown} (partial)" if run.partial else shown,
        "Std. error": "" if run.standard_error is None else f"{100 * run.standard_error:.1f}",
        "95% interval": f"{score.low:.1%} to {score.high:.1%}" if score else "",
        "First attempt": text.percent(run.first_attempt_accuracy if run.rerun else None),
        "pass@k": text.percent(run.pass_at_k if repeated else None),
        "pass^k": text.percent(run.pass_hat_k if repeated else None),
        "Majority": text.percent(run.majority_accuracy if repeated else None),
        "Cost/task": text.dollars(cost),
        "Tokens/task": text.number(_per_task(run, _tokens(run))),
        "Seconds/task": text.number(run.latency_seconds.mean),
        "Models": ", ".join(run.models),
    }


def _tokens(run: Summary) -> float:
    return run.input_tokens.total + run.output_tokens.total


def _per_task(run: Summary, total: float) -> float:
    return total / max(sum(run.stop_reasons.values()), 1)
