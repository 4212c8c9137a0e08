"""Turns a summary into a headline and small tables, for the terminal and for the HTML report."""

from collections.abc import Sequence

from harness.reports.stats import Score
from harness.reports.summary import Summary
from harness.store.records import JUDGE

Table = Sequence[Sequence[str]]  # the first row is the header
RULES = {"gaia": "GAIA's rule", "course": "the course's rule"}


def as_text(summary: Summary) -> str:
    about = [(f"{name}:", value) for name, value in facts(summary).items()]
    return "\n\n".join([headline(summary), *map(aligned, [about, *tables(summary)])])


def headline(summary: Summary) -> str:
    """Return the score, with all that must be quoted beside it."""
    if summary.score:
        label = f"{'partial ' * summary.partial}{'practice ' * (summary.source == 'practice')}score"
        how = scorer_name(summary.scorer, summary.judge)
        if summary.corrections:
            how += f", with {_count(len(summary.corrections), 'verdict')} corrected"
        parts = [f"{label.capitalize()}: {summary.score}, by {how}."]
        if summary.repeats > 1:
            error = summary.standard_error
            margin = "" if error is None else f", with a standard error of {100 * error:.1f} points"
            parts.append(f"It is the mean of {summary.repeats} repeats{margin}.")
        if summary.rerun:
            first = percent(summary.first_attempt_accuracy)
            parts.append(
                f"The first attempt scored {first}, before reruns of {_count(summary.rerun, 'task')}."
            )
        if summary.available > summary.tasks:
            parts.append(
                f"It covers a partial set: {summary.tasks} of the source's {summary.available} tasks."
            )
        return " ".join(parts)
    if summary.submitted:
        last, best = summary.submitted[-1], max(summary.submitted)
        return f"The course gave the last submission {last:g}%, and the best {best:g}%."
    return f"{summary.answered} of {summary.tasks} answered. Not scored: the run has no reference answers."


def cautions(summary: Summary) -> dict[str, str]:
    """Return what could make the score mean less than it seems to."""
    gaps = {"unfinished task": summary.unfinished, "unscored answer": summary.unscored}
    missing = " and ".join(_count(count, name) for name, count in gaps.items() if count)
    found = {
        "Partial": missing and f"{missing}{', counted as wrong' if summary.score else ''}",
        "Rescored": summary.rescored_from
        and f"it was scored by {', then '.join(summary.rescored_from)} before",
        "Changed midway": ", ".join(summary.changed),
        "Warning": " ".join(summary.warnings),
    }
    return {name: value for name, value in found.items() if value}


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
        "Answered": f"{summary.answered} of {summary.tasks}{', in every repeat' * (summary.repeats > 1)}",
        "Cost": cost,
    }
    if summary.rerun:
        found["Rerun"] = f"{_count(summary.rerun, 'task')}; the cost and the tokens count every attempt"
    if summary.double_checked:
        found["Double-checked"] = f"{_count(summary.double_checked, 'doubtful answer')}, in the first attempt"
    if summary.judge:
        found["Judge"] = f"the model {summary.judge}; its own cost is {dollars(summary.judge_cost)}"
    if summary.composite is not None:
        found["Composite"] = f"{summary.composite:.3f} (partial credit; not the score)"
    return {name: value for name, value in found.items() if value} | cautions(summary)


def tables(summary: Summary) -> list[Table]:
    scores = {
        "All, as scored": summary.score if summary.corrections or summary.scorer not in RULES else None,
        "All, by GAIA's rule": summary.gaia_score,
        "All, by the course's rule": summary.course_score,
        **{f"Level {level}": score for level, score in summary.levels.items()},
    }
    spreads = {
        "Seconds": summary.latency_seconds,
        "Input tokens": summary.input_tokens,
        "Output tokens": summary.output_tokens,
        **({"Cached input tokens": summary.cached_tokens} if summary.cached_tokens.total else {}),
        **({"Reasoning tokens": summary.reasoning_tokens} if summary.reasoning_tokens.total else {}),
        "Steps": summary.steps,
        "Tool calls": summary.tool_calls,
    }
    found: list[Table] = [
        [("Accuracy", "Partial score" if summary.partial else "Score", "Right", "95% interval")]
        + [(name, *_score_cells(score)) for name, score in scores.items() if score],
        _repeats(summary),
        [("Corrected task", "Answer", "Verdict", "Reason")]
        + [
            (c.task_id, c.prediction, "right" if c.correct else "wrong", c.reason)
            for c in summary.corrections
        ],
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


def scorer_name(scorer: str, judge: str | None) -> str:
    return f"a model as judge ({judge})" if scorer == JUDGE else RULES.get(scorer, scorer)


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 2):g}"


def dollars(value: float | None) -> str:
    return "unknown" if value is None else f"${value:,.{4 if 0 < value < 1 else 2}f}"


def _repeats(summary: Summary) -> Table:
    k = summary.repeats
    shares = {
        f"pass@{k}: right at least once": summary.pass_at_k,
        f"pass^{k}: right every time": summary.pass_hat_k,
        "The majority's answer": summary.majority_accuracy,
        **{f"Repeat {n}": share for n, share in enumerate(summary.repeat_accuracies, 1)},
    }
    lines = [(name, percent(share)) for name, share in shares.items()] if k > 1 and summary.score else []
    return [("Repeats", "Partial score" if summary.partial else "Score"), *lines]


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _score_cells(score: Score) -> tuple[str, ...]:
    return f"{score.accuracy:.1%}", f"{score.right} of {score.total}", f"{score.low:.1%} to {score.high:.1%}"


def _counts(header: tuple[str, str], counts: dict[str, int]) -> Table:
    return [header, *((name, f"{count:,}") for name, count in counts.items())]
