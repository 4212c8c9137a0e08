"""Compares two runs task by task: which answers changed, what it cost, and whether it is more than noise."""

import json
from statistics import fmean
from typing import Any

from pydantic import BaseModel

from harness import provenance
from harness.history import USAGE, History
from harness.reports.outcomes import outcome
from harness.reports.pairs import attachments_differ, paired_tasks, scored_alike
from harness.reports.stats import SIGNIFICANCE, Score, paired_difference
from harness.reports.summary import Summary, summarize
from harness.reports.tally import majority
from harness.reports.text import Table, aligned, dollars, number, scorer_name
from harness.store.records import RULES, Row, Rule
from harness.store.run_folder import RunFolder
from settings import UserError

_MAX_LISTED = 40


class Flip(BaseModel):
    """A task that went differently in runs A and B. With repeats, `a` and `b` are the majority's answers."""

    task_id: str
    reference_answer: str | None
    a: str
    b: str
    a_outcome: str
    b_outcome: str


class Comparison(BaseModel):
    """Runs A and B compared over their paired tasks: the same id and question, finished in both."""

    a: str
    b: str
    paired: int
    unpaired: int
    rule: Rule
    scorer: str  # the runs' own if they have the same, and otherwise GAIA's rule
    judge: str | None
    a_score: Score | None
    b_score: Score | None
    gained: list[Flip]
    lost: list[Flip]
    changed: list[Flip]  # the answers differ, but both are wrong or unscored
    difference: float | None  # B's accuracy minus A's
    interval: tuple[float, float] | None
    p_value: float | None
    significant: bool
    totals: dict[str, tuple[float | None, float | None]]  # of every attempt, for an average repeat
    settings: dict[str, tuple[Any, Any]]  # those that differ, the code's and the dataset's version included
    differs: dict[
        str, list[str]
    ]  # the prompts, tools and code that differ, and the tasks whose attachments do
    hashes_recorded: bool  # if not, `differs` says nothing of prompts, tools and code
    summaries: tuple[Summary, Summary]  # of each whole run


def compare(a: RunFolder, b: RunFolder) -> Comparison:
    """Compare two runs. Raise UserError if they have no finished task in common."""
    one, two = summarize(a), summarize(b)
    scorer, judge = (
        (two.scorer, two.judge) if (one.scorer, one.judge) == (two.scorer, two.judge) else ("gaia", None)
    )
    pairs = paired_tasks(a, b, by_verdict=scorer not in RULES)
    if not pairs:
        raise UserError(f"{a.path} and {b.path} have no finished task in common. Run both on the same tasks.")
    verdicts, gained, lost, changed = [], list[Flip](), list[Flip](), list[Flip]()
    for pair in pairs.values():
        rows = scored_alike(pair, scorer)
        before, after = ([bool(row.correct) for row in side] for side in rows)
        if rows[0][0].references:
            verdicts.append((before, after))
        flip, change = _flip(*rows), fmean(after) - fmean(before)
        if change or (flip.a != flip.b and not any(before)):
            (gained if change > 0 else lost if change < 0 else changed).append(flip)
    test = paired_difference([fmean(y) - fmean(x) for x, y in verdicts]) if verdicts else None
    a_totals, b_totals = (_totals(side) for side in zip(*pairs.values(), strict=True))
    a_hashes, b_hashes = provenance.hashes_used(a), provenance.hashes_used(b)
    differs = provenance.differing(a_hashes + b_hashes) if a_hashes and b_hashes else {}
    if edited := [task_id for task_id, pair in pairs.items() if attachments_differ(pair)]:
        differs["attachments"] = edited
    return Comparison(
        a=str(a.path),
        b=str(b.path),
        paired=len(pairs),
        unpaired=len({task.task_id for run in (a, b) for task in run.each_task()} - pairs.keys()),
        rule=two.rule if scorer == two.scorer else "gaia",
        scorer=scorer,
        judge=judge,
        a_score=Score.of_repeats(before for before, _ in verdicts),
        b_score=Score.of_repeats(after for _, after in verdicts),
        gained=gained,
        lost=lost,
        changed=changed,
        difference=test.mean if test else None,
        interval=test.interval if test else None,
        p_value=test.p_value if test else None,
        significant=test is not None and test.p_value < SIGNIFICANCE,
        totals={name: (a_totals[name], b_totals[name]) for name in a_totals},
        settings=_differences(_settings(a), _settings(b)),
        differs=differs,
        hashes_recorded=bool(a_hashes and b_hashes),
        summaries=(one, two),
    )


def _flip(before: list[Row], after: list[Row]) -> Flip:
    def typical(rows: list[Row]) -> tuple[str, str]:
        row = rows[majority([row.prediction for row in rows])]
        right = f"{sum(bool(row.correct) for row in rows)} of {len(rows)} right"
        return row.prediction, right if rows[1:] and row.references else outcome(row)

    (a, a_outcome), (b, b_outcome), task = typical(before), typical(after), after[0]
    return Flip(
        task_id=task.task_id,
        reference_answer=task.reference_answer,
        a=a,
        b=b,
        a_outcome=a_outcome,
        b_outcome=b_outcome,
    )


def _totals(tasks: tuple[list[History], ...]) -> dict[str, float | None]:
    totals: dict[str, float | None] = {
        name: round(sum(fmean(history.used(name) for history in task) for task in tasks), 6) for name in USAGE
    }
    priced = all(history.cost is not None for task in tasks for history in task)
    cost = sum(fmean(history.cost or 0 for history in task) for task in tasks)
    return totals | {"cost": round(cost, 6) if priced else None}


def _settings(folder: RunFolder) -> dict[str, Any]:
    """Return a run's settings. One that changed on resuming lists its values in order."""
    return {
        name: values[0] if len(values) == 1 else ", then ".join(_short(value) or "unset" for value in values)
        for name, values in provenance.settings_used(folder).items()
    }


def _differences(a: dict[str, Any], b: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    return {name: (a.get(name), b.get(name)) for name in a | b if a.get(name) != b.get(name)}


def as_text(comparison: Comparison) -> str:
    c, (runs, *others) = comparison, map(aligned, tables(comparison))
    same = [] if c.settings else ["The settings are the same."]
    return "\n\n".join([runs.partition("\n")[2], verdict(c), *others, *same, what_differs(c)])


def tables(c: Comparison) -> list[Table]:
    """Return the two runs' scores, the settings that differ, the answers that changed, and the totals."""
    a, b = c.summaries
    found: list[Table] = [
        [
            ("Run", "Score"),
            (f"A: {c.a}", _standing(c.a_score, a, c)),
            (f"B: {c.b}", _standing(c.b_score, b, c)),
        ],
        [("Setting", "A", "B"), *((name, *map(_short, pair)) for name, pair in c.settings.items())],
    ]
    for title, flips in (("Gained", c.gained), ("Lost", c.lost), ("Changed", c.changed)):
        more = [(f"… and {len(flips) - _MAX_LISTED} more", "", "", "")] if flips[_MAX_LISTED:] else []
        found.append([(title, "A", "B", "Reference"), *map(_flip_row, flips[:_MAX_LISTED]), *more])
    totals = [(name.replace("_", " "), *_change_cells(name, *pair)) for name, pair in c.totals.items()]
    found.append([("Total" if a.repeats == b.repeats == 1 else "Per repeat", "A", "B", "Change"), *totals])
    return [table for table in found if len(table) > 1]


def _standing(score: Score | None, run: Summary, c: Comparison) -> str:
    """Return a run's score on the paired tasks, and what a reader should know beside it."""
    sent = ", then ".join(f"{percent:g}%" for percent in run.submitted)
    notes = {
        str(score): score,
        f"submitted: {sent}" if sent else "not submitted": sent or not score,
        f"{run.repeats} repeats": run.repeats > 1,
        "partial": run.partial,
        f"tasks rerun: {run.rerun}": run.rerun,
        f"verdicts corrected: {len(run.corrections)}": run.corrections,
        f"its own scorer is {scorer_name(run.scorer, run.judge)}": score and run.scorer != c.scorer,
    }
    return "; ".join(note for note in notes if notes[note])


def verdict(c: Comparison) -> str:
    """Return what changed, and whether that is more than noise, in a sentence or two."""
    paired = f"{c.paired} tasks are paired" + (f", and {c.unpaired} left out" if c.unpaired else "")
    if c.difference is None or c.interval is None or c.p_value is None:
        return f"{paired}. They have no reference answers; {len(c.changed)} answers changed."
    low, high = (f"{100 * end:+.{1 if abs(end) > 0.0005 else 3}f}" for end in c.interval)
    finding = f"B is {'better' if c.difference > 0 else 'worse'} by more than noise"
    return (
        f"{paired}. By {scorer_name(c.scorer, c.judge)}, B gained {len(c.gained)} and lost {len(c.lost)}: "
        f"{100 * c.difference:+.1f} points.\n{finding if c.significant else 'The difference could be noise'} "
        f"(95% interval {low} to {high}, {'p < 0.001' if c.p_value < 0.001 else f'p = {c.p_value:.3g}'})."
    )


def what_differs(c: Comparison) -> str:
    """Return which prompts, tools, code and attachments differ."""
    lines = [
        f"Different {kind}: {', '.join(names[:8])}{f' and {len(names) - 8} more' if names[8:] else ''}."
        for kind, names in c.differs.items()
    ]
    if not c.hashes_recorded:
        lines.append("One run did not record its prompts, tools and code, so they may differ.")
    return "\n".join(lines) or "The recorded prompts, tools, code and attachments are the same."


def _change_cells(name: str, a: float | None, b: float | None) -> tuple[str, ...]:
    shown = (dollars(value) if name == "cost" or value is None else number(value) for value in (a, b))
    return *shown, f"{b / a - 1:+.0%}" if a and b is not None else ""


def _flip_row(flip: Flip) -> tuple[str, ...]:
    a, b = f"{_short(flip.a)} ({flip.a_outcome})", f"{_short(flip.b)} ({flip.b_outcome})"
    return flip.task_id, a.lstrip(), b.lstrip(), _short(flip.reference_answer or "")


def _short(value: Any) -> str:
    words = " ".join((value if isinstance(value, str) else json.dumps(value)).split())
    return words if len(words) <= 48 else words[:47] + "…"
