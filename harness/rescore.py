"""Scores a run's answers with another scorer, or corrects one verdict. No answer is changed."""

import itertools
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from agent.runtime.limits import Halt
from harness.history import histories
from harness.reports.summary import save_summary
from harness.scorers import Scorer, open_scorer
from harness.store import locking, run_info
from harness.store.records import CORRECTION, JUDGE, Row, Verdict
from harness.store.run_folder import RunFolder
from harness.store.verdicts import verdict_on
from settings import Settings, UserError


def rescore(
    folder: RunFolder, name: str | None, judge_model: str | None, settings: Settings, stop: threading.Event
) -> None:
    """Make `name` the run's scorer, and score every answer. Without a name, finish the run's own scoring."""
    folder.info()
    if all(task.reference_answer is None for task in folder.each_task()):
        raise UserError(f"{folder.path} has no reference answers, so there is nothing to score it against.")
    if not (scorer := open_scorer(name, judge_model, folder, settings, stop)):
        raise UserError("Give a --scorer, or a --task with --right or --wrong and a --reason.")
    with folder.writing():
        try:
            # A function may have been edited since, and costs nothing. A judge carries on where it stopped.
            score_answers(folder, scorer, again=scorer.name != JUDGE)
        finally:
            save_summary(folder)


def correct(folder: RunFolder, task_id: str, right: bool, reason: str) -> Row:
    """Overrule the verdict on a task's answer, in each repeat that gave the same answer. Return its row."""
    folder.info()
    if not reason.strip():
        raise UserError("A correction needs a --reason, which the report will show.")
    with folder.writing():
        row = folder.rows().get(task_id)
        if not (row and row.prediction):
            raise UserError(f"{folder.path} has no answer to a task {task_id}. Check the id.")
        if not row.references:
            raise UserError(f"Task {task_id} has no reference answer, so it has no verdict to correct.")
        for repeat in filter(RunFolder.exists, folder.repeats()):
            repeat.verdicts().add(verdict_on(row, CORRECTION, right, reason=reason.strip()))
        save_summary(folder)
    return row


def score_answers(folder: RunFolder, scorer: Scorer, again: bool = False) -> None:
    """Score the first and the latest answers that have no verdict, or with `again` all, in every repeat.

    If any is left unscored, raise a UserError that says why. The other verdicts are kept.
    """
    repeats = list(filter(RunFolder.exists, folder.repeats()))
    for repeat in repeats:
        run_info.set_scorer(repeat, scorer.name, scorer.judge)
    problems = [problem for repeat in repeats for problem in _score_repeat(repeat, scorer, again)]
    if problems:
        raise UserError(f"{problems[0]}\nAnswers left unscored: {len(problems)}.")
    for repeat in repeats[1:]:
        save_summary(repeat)


def _score_repeat(repeat: RunFolder, scorer: Scorer, again: bool) -> list[str]:
    """Write the verdicts of one repeat. Return the reason for each answer that got none."""
    answers = (row for history in histories(repeat) for row in (history.first, history.latest) if row)
    todo = {
        (row.task_id, row.prediction): row
        for row in answers
        if row.scorer
        and row.prediction
        and row.references
        and (row.correct is None or (again and scorer.decide))
    }
    if not scorer.decide:
        return [f"This run is scored by {scorer.name}. Name it again with --scorer."] * len(todo)
    return _decide_and_save(repeat, todo.values(), scorer.decide, scorer.at_once)


def _decide_and_save(
    repeat: RunFolder, rows: Iterable[Row], decide: Callable[[Row], Verdict], at_once: int
) -> list[str]:
    """Save a verdict on each row, and return the reason for each that got none.

    A verdict may cost money, so the next is asked for only when an earlier one has been saved.
    """
    verdicts = repeat.verdicts()
    problems: list[str] = []
    waiting = iter(rows)
    running: set[Future[Verdict]] = set()
    with ThreadPoolExecutor(at_once) as pool:
        while True:
            running |= {pool.submit(decide, row) for row in itertools.islice(waiting, at_once - len(running))}
            if not running:
                return problems
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for future in done:
                try:
                    verdicts.add(future.result())
                except (UserError, Halt) as error:
                    problems.append(str(error) or "Scoring was stopped. The same command carries on.")
                except OSError as error:
                    raise locking.write_error(repeat.path, error) from None
