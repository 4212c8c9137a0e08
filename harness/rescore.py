"""Scores a run's answers with another scorer, or corrects one verdict. No answer is changed."""

import itertools
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from agent.runtime.limits import Halt
from harness.reports.summary import save_summary
from harness.scorers import Scorer, open_scorer
from harness.store import locking, run_info
from harness.store.records import CORRECTION, JUDGE, Row, Verdict
from harness.store.run_folder import RunFolder
from harness.store.task_record import stream_repeat
from harness.store.verdicts import verdict_on
from settings import Settings, UserError


def rescore(
    folder: RunFolder, name: str | None, judge_model: str | None, settings: Settings, stop: threading.Event
) -> None:
    """Make `name` the run's scorer, and score every answer. Without a name, finish the run's own scoring."""
    folder.info()  # which refuses a folder that is no run
    if all(task.reference_answer is None for task in folder.each_task()):
        raise UserError(f"{folder.path} has no reference answers, so there is nothing to score it against.")
    scorer = open_scorer(name, judge_model, folder, settings, stop)
    if not scorer:
        raise UserError("Give a --scorer, or a --task with --right or --wrong and a --reason.")
    with folder.writing():
        try:
            # A function may have been edited since, and costs nothing. A judge carries on where it stopped.
            score_answers(folder, scorer, again=scorer.name != JUDGE)
        finally:
            save_summary(folder)


def correct(folder: RunFolder, task_id: str, right: bool, reason: str) -> Row:
    """Overrule the verdict on a task's answer, in each repeat that gave the same answer. Return its row."""
    folder.info()  # which refuses a folder that is no run
    reason = reason.strip()
    if not reason:
        raise UserError("A correction needs a --reason, which the report will show.")
    with folder.writing():
        row = folder.rows().get(task_id)
        if not (row and row.prediction):
            raise UserError(f"{folder.path} has no answer to a task {task_id}. Check the id.")
        if not row.references:
            raise UserError(f"Task {task_id} has no reference answer, so it has no verdict to correct.")
        correction = verdict_on(row, CORRECTION, right, reason=reason)
        for repeat in folder.begun_repeats():
            repeat.verdicts().add(correction)
        save_summary(folder)
    return row


def score_answers(folder: RunFolder, scorer: Scorer, again: bool = False) -> None:
    """Score the first and the latest answers that have no verdict, or with `again` all, in every repeat.

    If any is left unscored, raise a UserError that says why. The other verdicts are kept.
    """
    repeats = folder.begun_repeats()
    for repeat in repeats:
        run_info.set_scorer(repeat, scorer.name, scorer.judge)
    problems = []
    for repeat in repeats:
        problems += _score_repeat(repeat, scorer, again)
    if problems:
        raise UserError(f"{problems[0]}\nAnswers left unscored: {len(problems)}.")
    for repeat in repeats[1:]:
        save_summary(repeat)


def _score_repeat(repeat: RunFolder, scorer: Scorer, again: bool) -> list[str]:
    """Write the verdicts of one repeat. Return the reason for each answer that got none."""
    if not scorer.decide:
        problem = f"This run is scored by {scorer.name}. Name it again with --scorer."
        return [problem for _ in _rows_to_score(repeat, again=False)]
    return _decide_and_save(repeat, _rows_to_score(repeat, again), scorer.decide, scorer.at_once)


def _rows_to_score(repeat: RunFolder, again: bool) -> list[Row]:
    """Return a row for each distinct answer that needs a verdict. An answer that a rule scores needs none."""
    rows = {}
    for record in stream_repeat(repeat):
        for row in (record.first, record.row):
            if not (row and row.scorer and row.prediction and row.references):
                continue
            if again or row.correct is None:
                rows[row.task_id, row.prediction] = row
    return list(rows.values())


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
            free_threads = at_once - len(running)
            for row in itertools.islice(waiting, free_threads):
                running.add(pool.submit(decide, row))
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
