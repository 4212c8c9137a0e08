"""Puts the comparison of two runs into words and small tables, for the terminal and for the page."""

from harness.reports.compare import Comparison, Flip, brief
from harness.reports.formatting import (
    TextTable,
    aligned,
    dollars,
    first_few,
    number,
    points,
    shortened,
    without_empty,
)
from harness.reports.stats import Score
from harness.reports.summary import Summary
from harness.store.records import scorer_name

MAX_FLIPS = 40
_MAX_LINE_CHARS = 200
_SMALLEST_P_SHOWN = 0.001


def as_text(comparison: Comparison) -> str:
    """Return all that `gaia-agent compare` prints."""
    _header, _, scores = aligned(scores_table(comparison)).partition("\n")
    sections = [scores, verdict(comparison)]
    for title, flips in flips_by_title(comparison).items():
        sections.append(_flips_text(title, flips))
    for table in tables(comparison):
        sections.append(aligned(table))
    if not comparison.settings:
        sections.append("The settings are the same.")
    sections.append(what_differs(comparison))
    return "\n\n".join(sections)


def flips_by_title(comparison: Comparison) -> dict[str, list[Flip]]:
    """Return the tasks that were gained, lost and changed. A kind that has none is left out."""
    kinds = {"Gained": comparison.gained, "Lost": comparison.lost, "Changed": comparison.changed}
    return {title: flips for title, flips in kinds.items() if flips}


def _flips_text(title: str, flips: list[Flip]) -> str:
    """Return each task's question, with both runs' answers below it."""
    lines = [f"{title}: {len(flips)}"]
    for flip in flips[:MAX_FLIPS]:
        lines.append(f"  {one_line(flip.question)}  [{flip.task_id}]")
        lines.append(f"    A: {answer_text(flip.a, flip.a_outcome)}")
        lines.append(f"    B: {answer_text(flip.b, flip.b_outcome)}")
        if flip.reference_answer is not None and flip.reference_answer not in (flip.a, flip.b):
            lines.append(f"    Reference: {one_line(flip.reference_answer)}")
    if len(flips) > MAX_FLIPS:
        lines.append(f"  … and {len(flips) - MAX_FLIPS} more")
    return "\n".join(lines)


def answer_text(answer: str, outcome: str) -> str:
    """Return an answer with how it went, as in `17 (wrong answer)`."""
    return f"{one_line(answer)} ({outcome})".lstrip()


def one_line(text: str) -> str:
    """Return a question or an answer without line breaks, and cut short if it is long."""
    return shortened(" ".join(text.split()), _MAX_LINE_CHARS)


def verdict(comparison: Comparison) -> str:
    """Return what changed, and whether that is more than noise, in a few sentences."""
    paired = f"{comparison.paired} tasks are paired"
    if comparison.unpaired:
        paired += f", and {comparison.unpaired} left out"
    if comparison.difference is None or comparison.interval is None or comparison.p_value is None:
        return f"{paired}. They have no reference answers; {len(comparison.changed)} answers changed."

    if not comparison.significant:
        finding = "The difference could be noise"
    elif comparison.difference > 0:
        finding = "B is better by more than noise"
    else:
        finding = "B is worse by more than noise"
    scorer = scorer_name(comparison.scorer, comparison.judge)
    flips = f"B gained {len(comparison.gained)} and lost {len(comparison.lost)}"
    low, high = comparison.interval
    interval = f"95% interval {points(low)} to {points(high)}"
    return (
        f"{paired}. By {scorer}, {flips}: {100 * comparison.difference:+.1f} points.\n"
        f"{finding} ({interval}, {_p_value_text(comparison.p_value)})."
    )


def _p_value_text(p_value: float) -> str:
    if p_value < _SMALLEST_P_SHOWN:
        return f"p < {_SMALLEST_P_SHOWN}"
    return f"p = {p_value:.3g}"


def what_differs(comparison: Comparison) -> str:
    """Return which prompts, tools, code and attachments differ, with a line for each kind."""
    lines = []
    for kind, names in comparison.differs.items():
        lines.append(f"Different {kind}: {first_few(names)}.")
    if not comparison.hashes_recorded:
        lines.append("One run did not record its prompts, tools and code, so they may differ.")
    if not lines:
        return "The recorded prompts, tools, code and attachments are the same."
    return "\n".join(lines)


def tables(comparison: Comparison) -> list[TextTable]:
    """Return the settings that differ, if any do, and the totals."""
    return without_empty([_settings_table(comparison), _totals_table(comparison)])


def scores_table(comparison: Comparison) -> TextTable:
    """Return each run's score on the paired tasks."""
    a_summary, b_summary = comparison.summaries
    return [
        ["Run", "Score"],
        [f"A: {comparison.a}", _score_with_notes(comparison.a_score, a_summary, comparison.scorer)],
        [f"B: {comparison.b}", _score_with_notes(comparison.b_score, b_summary, comparison.scorer)],
    ]


def _score_with_notes(score: Score | None, run: Summary, shared_scorer: str) -> str:
    """Return a run's score on the paired tasks, and what a reader should know beside it."""
    notes = []
    if score:
        notes.append(str(score))
    if run.submitted:
        percentages = ", then ".join(f"{percentage:g}%" for percentage in run.submitted)
        notes.append(f"submitted: {percentages}")
    elif not score:
        notes.append("not submitted")
    if run.repeats > 1:
        notes.append(f"{run.repeats} repeats")
    if run.partial:
        notes.append("partial")
    if run.rerun:
        notes.append(f"tasks rerun: {run.rerun}")
    if run.corrections:
        notes.append(f"verdicts corrected: {len(run.corrections)}")
    if score and run.scorer != shared_scorer:
        notes.append(f"its own scorer is {scorer_name(run.scorer, run.judge)}")
    return "; ".join(notes)


def _settings_table(comparison: Comparison) -> TextTable:
    table = [["Setting", "A", "B"]]
    for name, (a_value, b_value) in comparison.settings.items():
        table.append([name, _setting_text(a_value), _setting_text(b_value)])
    return table


def _setting_text(value: object) -> str:
    """Return a setting's value as the user would write it, such as `plan, critic`."""
    if isinstance(value, list):
        value = ", ".join(str(item) for item in value)
    if value in (None, ""):
        return "unset"
    return brief(value)


def _totals_table(comparison: Comparison) -> TextTable:
    title = "Total"
    if any(summary.repeats > 1 for summary in comparison.summaries):
        title = "Per repeat"
    table = [[title, "A", "B", "Change"]]
    a_summary, b_summary = comparison.summaries
    for name, (a_total, b_total) in comparison.totals.items():
        if name in a_summary.unknown_amounts:
            a_total = None
        if name in b_summary.unknown_amounts:
            b_total = None
        change = ""
        if a_total and b_total is not None:
            change = f"{b_total / a_total - 1:+.0%}"
        label = name.replace("_", " ")
        table.append([label, _total_cell(name, a_total), _total_cell(name, b_total), change])
    return table


def _total_cell(name: str, total: float | None) -> str:
    if total is None:
        return "unknown"
    if name == "cost":
        return dollars(total)
    return number(total)
