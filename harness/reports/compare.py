"""Compares two runs task by task: which answers changed, what it cost, and whether it is more than noise.

compare_text.py puts the result into words.
"""

import json
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from pydantic import BaseModel

from harness.reports.formatting import shortened
from harness.reports.pairs import Pair, paired_tasks
from harness.reports.stats import (
    DECIMALS,
    SIGNIFICANCE,
    Difference,
    Score,
    majority_index,
    paired_difference,
)
from harness.reports.summary import Summary, summarize
from harness.store import starts
from harness.store.outcomes import outcome
from harness.store.records import RULES, Row, Rule
from harness.store.run_folder import RunFolder
from harness.store.task_record import AMOUNTS, TaskRecord
from settings import UserError

_MAX_VALUE_CHARS = 48


class Flip(BaseModel):
    """A task that went differently in runs A and B.

    With repeats, `a` and `b` are the answers that made the difference: the commonest right one of the run
    that did better, and the commonest wrong one of the other.
    """

    task_id: str
    question: str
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
    scorer: str
    """The runs' own if they have the same, and otherwise GAIA's rule."""
    judge: str | None
    a_score: Score | None
    b_score: Score | None
    gained: list[Flip]
    lost: list[Flip]
    changed: list[Flip]
    """The tasks whose answers differ, but are both wrong or unscored."""
    difference: float | None = None
    """B's accuracy minus A's. It is None, as the next two are, if no task has a reference."""
    interval: tuple[float, float] | None = None
    p_value: float | None = None
    significant: bool = False
    totals: dict[str, tuple[float | None, float | None]]
    """What A and B used in an average repeat, with every attempt counted."""
    settings: dict[str, tuple[Any, Any]]
    """The settings that differ, the code's and the dataset's version included."""
    differs: dict[str, list[str]]
    """The prompts, tools and code that differ, and the tasks whose attachments do."""
    hashes_recorded: bool
    """If this is False, `differs` says nothing of prompts, tools and code."""
    summaries: tuple[Summary, Summary]
    """Of each whole run, with its unpaired tasks."""


def compare(a: RunFolder, b: RunFolder) -> Comparison:
    """Compare two runs. Raise UserError if they have no finished task in common."""
    a_summary = summarize(a)
    b_summary = summarize(b)
    scorer, judge = _shared_scorer(a_summary, b_summary)
    pairs = paired_tasks(a, b, by_verdict=scorer not in RULES)
    if not pairs:
        raise UserError(f"{a.path} and {b.path} have no finished task in common. Run both on the same tasks.")

    changes = _Changes()
    for pair in pairs:
        a_rows, b_rows = pair.scored_alike(scorer)
        changes.add(a_rows, b_rows)

    a_hashes = starts.hashes_used(a)
    b_hashes = starts.hashes_used(b)
    return Comparison(
        a=str(a.path),
        b=str(b.path),
        paired=len(pairs),
        unpaired=_count_unpaired(a, b, pairs),
        rule=b_summary.rule if scorer == b_summary.scorer else "gaia",
        scorer=scorer,
        judge=judge,
        a_score=Score.of_repeats(changes.a_verdicts),
        b_score=Score.of_repeats(changes.b_verdicts),
        gained=changes.gained,
        lost=changes.lost,
        changed=changes.changed,
        **_difference_fields(changes.difference()),
        totals=_totals_side_by_side(pairs),
        settings=_differing_settings(a, b),
        differs=_differing_parts(a_hashes, b_hashes, pairs),
        hashes_recorded=bool(a_hashes and b_hashes),
        summaries=(a_summary, b_summary),
    )


def older_first(first: RunFolder, second: RunFolder) -> tuple[RunFolder, RunFolder]:
    """Return two runs in the order in which they began, so that a gain over time reads as a gain."""
    if _beginning_time(second) < _beginning_time(first):
        return second, first
    return first, second


def _beginning_time(run: RunFolder) -> tuple[str, float]:
    """Return when a run began. That is kept to the second, so its first event's time settles a tie."""
    started = str(run.info()["started"])
    for task in run.each_task():
        for event in run.events(task.task_id):
            time = event.get("time")
            return started, time if isinstance(time, float) else 0
    return started, 0


def brief(value: Any) -> str:
    """Return an answer, or a setting's value, on one short line."""
    if not isinstance(value, str):
        value = json.dumps(value)
    one_line = " ".join(value.split())
    return shortened(one_line, _MAX_VALUE_CHARS)


def _shared_scorer(a: Summary, b: Summary) -> tuple[str, str | None]:
    """Return the scorer and the judge that both runs have, or else GAIA's rule and no judge."""
    if a.scorer == b.scorer and a.judge == b.judge:
        return a.scorer, a.judge
    return "gaia", None


@dataclass
class _Changes:
    """How the paired tasks went in B, against A."""

    a_verdicts: list[list[bool]] = field(default_factory=list)
    """For each task that has a reference, whether it is right in each repeat."""
    b_verdicts: list[list[bool]] = field(default_factory=list)
    accuracy_changes: list[float] = field(default_factory=list)
    """For each of those tasks, its share of right repeats in B minus that in A."""
    gained: list[Flip] = field(default_factory=list)
    lost: list[Flip] = field(default_factory=list)
    changed: list[Flip] = field(default_factory=list)

    def add(self, a_rows: list[Row], b_rows: list[Row]) -> None:
        """Take in one task, given its row in each repeat of each run."""
        a_verdicts = [bool(row.correct) for row in a_rows]
        b_verdicts = [bool(row.correct) for row in b_rows]
        change = fmean(b_verdicts) - fmean(a_verdicts)
        if a_rows[0].references:
            self.a_verdicts.append(a_verdicts)
            self.b_verdicts.append(b_verdicts)
            self.accuracy_changes.append(change)

        flip = _flip(a_rows, b_rows, change)
        if change > 0:
            self.gained.append(flip)
        elif change < 0:
            self.lost.append(flip)
        elif flip.a != flip.b and not any(a_verdicts):
            self.changed.append(flip)

    def difference(self) -> Difference | None:
        """Return how much B's accuracy is above A's, or None if no task has a reference."""
        if not self.accuracy_changes:
            return None
        return paired_difference(self.accuracy_changes)


def _flip(a_rows: list[Row], b_rows: list[Row], change: float) -> Flip:
    """Describe a task whose share of right repeats is higher in B by `change`."""
    a_row = _typical_row(a_rows, is_right=change < 0)
    b_row = _typical_row(b_rows, is_right=change > 0)
    return Flip(
        task_id=b_row.task_id,
        question=b_row.question,
        reference_answer=b_row.reference_answer,
        a=a_row.prediction,
        b=b_row.prediction,
        a_outcome=_outcome_of_repeats(a_rows, a_row),
        b_outcome=_outcome_of_repeats(b_rows, b_row),
    )


def _typical_row(rows: list[Row], is_right: bool) -> Row:
    """Return the row with the commonest answer among those that are right, or among those that are not."""
    candidates = [row for row in rows if bool(row.correct) == is_right] or rows
    answers = [row.prediction for row in candidates]
    return candidates[majority_index(answers)]


def _outcome_of_repeats(rows: list[Row], typical: Row) -> str:
    """Return a label such as `right` or `2 of 3 right`."""
    if len(rows) > 1 and typical.references:
        right = sum(bool(row.correct) for row in rows)
        return f"{right} of {len(rows)} right"
    return outcome(typical)


def _difference_fields(difference: Difference | None) -> dict[str, Any]:
    if difference is None:
        return {}
    return {
        "difference": difference.mean,
        "interval": difference.interval,
        "p_value": difference.p_value,
        "significant": difference.p_value < SIGNIFICANCE,
    }


def _count_unpaired(a: RunFolder, b: RunFolder, pairs: list[Pair]) -> int:
    a_ids = {task.task_id for task in a.each_task()}
    b_ids = {task.task_id for task in b.each_task()}
    paired_ids = {pair.task_id for pair in pairs}
    return len((a_ids | b_ids) - paired_ids)


def _totals_side_by_side(pairs: list[Pair]) -> dict[str, tuple[float | None, float | None]]:
    a_tasks = [pair.a for pair in pairs]
    b_tasks = [pair.b for pair in pairs]
    totals: dict[str, tuple[float | None, float | None]] = {}
    for amount in AMOUNTS:
        totals[amount] = (_amount_per_repeat(a_tasks, amount), _amount_per_repeat(b_tasks, amount))
    totals["cost"] = (_cost_per_repeat(a_tasks), _cost_per_repeat(b_tasks))
    return totals


def _amount_per_repeat(tasks: list[list[TaskRecord]], amount: str) -> float:
    """Return how much of one of AMOUNTS the tasks took in an average repeat."""
    total = 0.0
    for repeats in tasks:
        total += fmean([record.total(amount) for record in repeats])
    return round(total, DECIMALS)


def _cost_per_repeat(tasks: list[list[TaskRecord]]) -> float | None:
    """Return the dollars that the tasks took in an average repeat, or None if any price is unknown."""
    total = 0.0
    for repeats in tasks:
        costs = [record.usage.cost for record in repeats]
        known_costs = [cost for cost in costs if cost is not None]
        if len(known_costs) < len(costs):
            return None
        total += fmean(known_costs)
    return round(total, DECIMALS)


def _differing_settings(a: RunFolder, b: RunFolder) -> dict[str, tuple[Any, Any]]:
    a_settings = _settings(a)
    b_settings = _settings(b)
    differing = {}
    for name in a_settings | b_settings:
        a_value = a_settings.get(name)
        b_value = b_settings.get(name)
        if a_value != b_value:
            differing[name] = (a_value, b_value)
    return differing


def _settings(run: RunFolder) -> dict[str, Any]:
    """Return a run's settings. One that changed on resuming lists its values, as in `12, then 20`."""
    settings = {}
    for name, values in starts.settings_used(run).items():
        if len(values) == 1:
            settings[name] = values[0]
        else:
            settings[name] = ", then ".join(brief(value) or "unset" for value in values)
    return settings


def _differing_parts(
    a_hashes: list[starts.Hashes], b_hashes: list[starts.Hashes], pairs: list[Pair]
) -> dict[str, list[str]]:
    """Return the names of the prompts, tools and code that differ, and of the tasks whose files do."""
    differing = {}
    if a_hashes and b_hashes:
        differing = starts.differing_parts(a_hashes + b_hashes)
    edited_ids = [pair.task_id for pair in pairs if pair.attachments_differ()]
    if edited_ids:
        differing["attachments"] = edited_ids
    return differing
