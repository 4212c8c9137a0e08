"""Turns a summary into a headline and small tables, for the terminal and for the HTML report."""

from collections.abc import Sequence

from harness.reports.stats import Score
from harness.reports.summary import Summary

Table = Sequence[Sequence[str]]  # the first row is the header
RULES = {"gaia": "GAIA's rule", "course": "the course's rule"}


def as_text(summary: Summary) -> str:
    about = [(f"{name}:", value) for name, value in facts(summary).items()]
    return "\n\n".join([headline(summary), *map(aligned, [about, *tables(summary)])])


def headline(summary: Summary) -> str:
    if summary.score:
        label = "Practice score" if summary.source == "practice" else "Score"
        return f"{label}: {summary.score}, by {RULES[summary.rule]}."
    if summary.submitted:
        last, best = summary.submitted[-1], max(summary.submitted)
        return f"The course gave the last submission {last:g}%, and the best {best:g}%."
    return f"{summary.answered} of {summary.tasks} answered. Not scored: the run has no reference answers."


def facts(summary: Summary) -> dict[str, str]:
    cost = dollars(summary.cost)
    if summary.cost is not None and summary.unpriced:
        cost += f", leaving out {summary.unpriced} tasks of unknown price"
    found = {
        "Source": summary.source,
        "Dataset": ", ".join(f"{name} {value}" for name, value in summary.dataset.items()),
        "Started": summary.started,
        "Code": summary.code_version,
        "Models": ", ".join(summary.models),
        "Answered": f"{summary.answered} of {summary.tasks}",
        "Cost": cost,
    }
    if summary.composite is not None:
        found["Composite"] = f"{summary.composite:.3f} (partial credit; not the score)"
    return {name: value for name, value in found.items() if value}


def tables(summary: Summary) -> list[Table]:
    scores = {
        "All, by GAIA's rule": summary.gaia_score,
        "All, by the course's rule": summary.course_score,
        **{f"Level {level}": score for level, score in summary.levels.items()},
    }
    spreads = {
        "Seconds": summary.latency_seconds,
        "Input tokens": summary.input_tokens,
        "Output tokens": summary.output_tokens,
        "Steps": summary.steps,
        "Tool calls": summary.tool_calls,
    }
    found: list[Table] = [
        [("Accuracy", "Score", "Right", "95% interval")]
        + [(name, *_score_cells(score)) for name, score in scores.items() if score],
        [("Per task", "Total", "Mean", "Median", "95th pct", "Most")]
        + [(name, *(number(value) for _, value in spread)) for name, spread in spreads.items()],
        _counts(("Failure", "Tasks"), summary.failures),
        _counts(("Stop reason", "Tasks"), summary.stop_reasons),
        _counts(("Tool", "Calls"), summary.tools),
    ]
    return [table for table in found if len(table) > 1]


def aligned(table: Table) -> str:
    """Return a table as text, with its columns lined up."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 2):g}"


def dollars(value: float | None) -> str:
    return "unknown" if value is None else f"${value:,.{4 if 0 < value < 1 else 2}f}"


def _score_cells(score: Score) -> tuple[str, ...]:
    return f"{score.accuracy:.1%}", f"{score.right} of {score.total}", f"{score.low:.1%} to {score.high:.1%}"


def _counts(header: tuple[str, str], counts: dict[str, int]) -> Table:
    return [header, *((name, f"{count:,}") for name, count in counts.items())]
