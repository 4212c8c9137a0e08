"""Runs a source once for each repeat. The first is the run folder itself, and the rest are inside it."""

import filecmp
import threading
from dataclasses import replace
from pathlib import Path

from agent.runtime.solver import Solver
from agent.task import Usage
from common import write_whole
from harness.history import histories
from harness.integrations.otlp import sending
from harness.reports.summary import save_summary
from harness.rescore import score_answers
from harness.runner import Listener, Run
from harness.scorers import Scorer
from harness.selection import Selection
from harness.sources import Source
from harness.store.records import Task
from harness.store.run_folder import MAX_REPEATS, RunFolder
from settings import UserError


class _BeforeWork(Listener):
    """Announces a text to another listener, once it is clear that there are tasks to answer."""

    def __init__(self, listener: Listener, text: str) -> None:
        self._listener = listener
        self._text = text

    def planned(self, tasks: list[Task], todo: list[Task]) -> None:
        if todo and self._text:
            self._listener.announce(self._text)


def run_repeats(
    folder: RunFolder,
    source: Source,
    agent: Solver,
    scorer: Scorer | None,
    selection: Selection,
    listener: Listener,
    stop: threading.Event,
    notice: str = "",
) -> str | None:
    """Answer the selected tasks in every repeat, and score them. Return why the run paused, if it did.

    `notice` is announced before the first request, if there is anything to answer.
    """
    if (selection.repeats or 1) > MAX_REPEATS:
        raise UserError(f"A run can have {MAX_REPEATS:,} repeats, and no more. Lower --repeats.")
    begun = [repeat for repeat in folder.repeats() if repeat.exists()]
    if selection.doubtful_only and not begun:
        raise UserError(
            f"{folder.path} has no answers to retry. Run it first, or name its folder with --out."
        )
    if selection.failed_only and not (selection.reruns or any(map(_has_failed, begun))):
        raise UserError("No row has failed. A plain run answers those that are unfinished.")
    _count_spending(agent, begun)
    count = count_repeats(folder, selection)
    if selection.repeats and count > selection.repeats:
        listener.warn(f"This run has begun {count} repeats, and keeps them. For fewer, name a new --out.")
    # With several repeats, spare quota would favour the first.
    double_check = selection.double_check and count == 1 and not selection.reruns
    may_begin = not (selection.reruns or selection.failed_only)

    def run(number: int, source: Source, selection: Selection, paused: str | None) -> str | None:
        repeat, to_come = folder.repeat(number), may_begin * (count - max(number, len(begun)))
        if count > 1 and not (paused or stop.is_set()):
            listener.announce(f"Repeat {number} of {count}")
        with sending(repeat, source.settings) as sender:
            listeners = [_BeforeWork(listener, notice), listener, sender]
            one = Run(repeat, source, agent, listeners, stop, paused, scorer, double_check, to_come)
            one.execute(selection)
        return one.paused

    paused = run(1, source, replace(selection, repeats=selection.repeats and count), None)
    if count == 1 and not scorer:
        return paused
    with folder.writing():
        later, same_files = replace(selection, repeats=None), _with_files_of(folder, source)
        for number in range(2, 2 if selection.random else count + 1):
            # One that has begun is visited even after a pause, so that it follows the source's edits.
            if folder.repeat(number).exists() or (may_begin and not (paused or stop.is_set())):
                paused = run(number, same_files, later, paused)
        try:
            if scorer and not (paused or stop.is_set()):
                score_answers(folder, scorer)
        except UserError as error:
            paused = str(error)
        save_summary(folder)
    return paused


def count_repeats(folder: RunFolder, selection: Selection) -> int:
    """Return the run's number of repeats. Each that has begun counts, or bad ones could be dropped."""
    repeats = folder.repeats()
    return max(selection.repeats or len(repeats), sum(repeat.exists() for repeat in repeats))


def all_answered(folder: RunFolder, tasks: list[Task]) -> bool:
    """Return whether each of the tasks has an answer in every repeat."""
    answered = ({key for key, row in repeat.rows().items() if row.answered} for repeat in folder.repeats())
    return all(task.task_id in ids for ids in answered for task in tasks)


def _has_failed(repeat: RunFolder) -> bool:
    return any(row.failed for row in repeat.rows().values())


def _count_spending(agent: Solver, repeats: list[RunFolder]) -> None:
    """Count earlier attempts towards the run's budget. Interrupted work is counted as it is replayed."""
    for history in (history for repeat in repeats for history in histories(repeat)):
        for row in history.attempts:
            if row.finished or history.latest.prediction:
                agent.spending.add(Usage(row.input_tokens, row.output_tokens, cost=row.cost))


def _with_files_of(first: RunFolder, source: Source) -> Source:
    """Return the source with the first repeat's attachments, which include any that the user supplied."""

    def fetch(task: Task, name: str, destination: Path) -> None:
        if (own := first.attachment(task.task_id, name)).is_file():
            write_whole(destination, own.read_bytes())
        else:
            source.fetch(task, name, destination)

    def outdated(task: Task, name: str, copy: Path) -> bool:
        own = first.attachment(task.task_id, name)
        return own.is_file() and not filecmp.cmp(own, copy, shallow=False)

    return replace(source, fetch=fetch, outdated=outdated)
