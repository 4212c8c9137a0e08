"""Pairs the tasks of two runs, and scores both sides of a pair in the same way."""

from collections import defaultdict
from typing import Any

from harness.history import History, histories
from harness.store.records import CORRECTION, Row
from harness.store.run_folder import RunFolder

Pair = tuple[list[History], list[History]]
"""One task's finished repeats, in A and in B."""


def paired_tasks(a: RunFolder, b: RunFolder, by_verdict: bool) -> dict[str, Pair]:
    """Return the tasks that both runs finished. With `by_verdict`, both must have scored them alike."""
    found: dict[tuple[Any, ...], Pair] = defaultdict(lambda: ([], []))
    for side, run in enumerate((a, b)):
        for history in (history for repeat in run.repeats() for history in histories(repeat)):
            row = history.latest
            if row.finished and not (by_verdict and row.correct is None):
                found[row.task_id, row.question, by_verdict and row.references][side].append(history)
    order = {task.task_id: place for place, task in enumerate(a.each_task())}
    keys = sorted(found, key=lambda key: order.get(key[0], len(order)))
    return {key[0]: found[key] for key in keys if all(found[key])}


def scored_alike(pair: Pair, scorer: str) -> list[list[Row]]:
    """Return both sides' rows with one reference, and one verdict for each answer.

    Otherwise a corrected reference or verdict, or a judge's whim, would pass for a change in the agent.
    """
    rows = [history.latest for side in pair for history in side]
    truth = next((row for row in reversed(rows) if row.references), rows[0])
    shared: dict[str, Any] = truth.model_dump(include={"reference_answer", "other_answers"})
    shared |= {"scorer": None, "rule": "course" if scorer == "course" else "gaia"}
    verdicts = {
        row.prediction: row.verdict
        for kind in (scorer, CORRECTION)
        for row in rows
        if row.verdict and row.verdict.scorer == kind and row.references == truth.references
    }
    return [
        [h.latest.model_copy(update=shared | {"verdict": verdicts.get(h.latest.prediction)}) for h in side]
        for side in pair
    ]


def attachments_differ(pair: Pair) -> bool:
    rows = (history.latest for side in pair for history in side)
    recorded = [row.attachments for row in rows if "attachments" in row.model_fields_set]
    return any(hashes != recorded[0] for hashes in recorded)
