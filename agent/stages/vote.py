"""Makes several attempts at a question at once, and settles on one answer when they differ."""

import contextlib
import functools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed, wait
from dataclasses import replace

from agent.models.faults import ModelError
from agent.runtime.attempt import Attempt
from agent.runtime.limits import LimitReached, Paused
from agent.task import Result
from common import in_thread
from scoring import same_answer

Judge = Callable[[Sequence[Result]], Result | None]


def vote(answer_once: Callable[[Attempt], Result], attempt: Attempt) -> list[Result]:
    """Call `answer_once` VOTE_RUNS times, and return the results once one answer cannot be overtaken."""
    decided = threading.Event()
    voters = [
        replace(attempt.of(f"voter-{number + 1}"), limits=attempt.limits.branch(decided))
        for number in range(attempt.settings.vote_runs)
    ]
    futures = [in_thread(functools.partial(answer_once, voter)) for voter in voters]
    results: dict[int, Result] = {}
    try:
        for future in as_completed(futures):
            try:
                results[futures.index(future)] = future.result()
            except ModelError as error:
                results[futures.index(future)] = Result("exception", error=str(error))
            first, second, *_ = [*map(len, _grouped(list(results.values()))), 0, 0]
            if first > second + len(futures) - len(results):
                break
    finally:
        decided.set()
        wait(futures)
    return [results[number] for number in sorted(results)]


def settle(results: list[Result], earlier: Sequence[str], judge: Judge, attempt: Attempt) -> Result:
    """Return the answer that the results and any earlier answers agree on, or else the judge's choice.

    If the judge fails, the most common answer wins. In a tie, a doubtful new answer loses to an earlier one.
    """
    if not any(result.answer for result in results):
        return results[-1]
    before = [Result("final", answer, answer, doubts=("it was doubtful before",)) for answer in earlier]
    sure, unsure = [r for r in results if not r.doubts], [r for r in results if r.doubts]
    groups = _grouped([*sure, *before, *unsure] if before else results)
    attempt.trace.note("vote", groups=[[result.answer for result in group] for group in groups])
    chosen, total, judged = groups[0], sum(map(len, groups)), None
    if len(groups) > 1:
        with contextlib.suppress(ModelError, LimitReached, Paused):
            judged = judge([group[0] for group in groups])
    if judged:
        attempt.trace.note("judge", text=judged.answer, reason=judged.note)
        chosen = next((group for group in groups if same_answer(judged.answer, group[0].answer)), [])
    spellings = [result.answer.lower() for result in chosen]
    fresh = [result for result in chosen if result in results] or ([judged] if judged else chosen)
    winner = max(fresh, key=lambda result: spellings.count(result.answer.lower()))
    agreed = f"{len(chosen)}/{total}"
    split = [f"the vote was split ({agreed})"] if len(groups) > 1 else []
    return replace(winner, confidence=agreed, doubts=(*winner.doubts, *split))


def _grouped(results: list[Result]) -> list[list[Result]]:
    """Group equal answers, the largest group first. A tie goes to finished attempts, not quick ones."""
    groups: list[list[Result]] = []
    for result in filter(lambda result: result.answer, results):
        for group in groups:
            if same_answer(result.answer, group[0].answer):
                group.append(result)
                break
        else:
            groups.append([result])
    return sorted(groups, key=lambda group: (-len(group), -sum(one.stop_reason == "final" for one in group)))
