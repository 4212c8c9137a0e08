"""Makes several attempts at a question at once, and settles on one answer when they differ."""

import concurrent.futures
import functools
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

from agent.models.faults import ModelError
from agent.runtime.attempt import Attempt
from agent.runtime.limits import LimitReached, Paused
from agent.task import Question, Result
from common import in_thread
from scoring import same_answer

Judge = Callable[[Sequence[Result]], Result | None]
Group = list[Result]
"""Results that have the same answer."""


def collect(
    answer_once: Callable[[Question, Attempt], Result], question: Question, attempt: Attempt
) -> list[Result]:
    """Call `answer_once` VOTE_RUNS times, and return the results once one answer cannot be overtaken."""
    decided = threading.Event()
    futures = []
    for number in range(1, attempt.settings.vote_runs + 1):
        voter = replace(attempt.of(f"voter-{number}"), limits=attempt.limits.branch(decided))
        futures.append(in_thread(functools.partial(answer_once, question, voter)))

    results = {}
    try:
        for future in concurrent.futures.as_completed(futures):
            try:
                results[future] = future.result()
            except ModelError as error:
                results[future] = Result("exception", error=str(error))
            votes_to_come = len(futures) - len(results)
            if _lead(list(results.values())) > votes_to_come:
                break
    finally:
        decided.set()
        concurrent.futures.wait(futures)
    return [results[future] for future in futures if future in results]


def settle(results: list[Result], earlier: Sequence[str], judge: Judge, attempt: Attempt) -> Result:
    """Return the answer that the results and any earlier answers agree on, or else the judge's choice.

    If the judge fails, the most common answer wins. In a tie, a doubtful new answer loses to an earlier one.
    """
    if not any(result.answer for result in results):
        return results[-1]
    groups = _grouped(_in_order_of_trust(results, earlier))
    attempt.trace.note("vote", groups=[_answers(group) for group in groups])

    winners = groups[0]
    ruling = _ask_judge(judge, groups)
    if ruling:
        attempt.trace.note("judge", text=ruling.answer, reason=ruling.note)
        winners = _group_of(ruling.answer, groups) or []

    # One of this attempt's own results has its steps and files, so it is the one to return.
    own = [result for result in winners if result in results]
    winner = _most_usual_spelling(own, winners) if own else ruling or winners[0]

    agreed = f"{len(winners)}/{sum(len(group) for group in groups)}"
    doubts = winner.doubts
    if len(groups) > 1:
        doubts += (f"the vote was split ({agreed})",)
    return replace(winner, confidence=agreed, doubts=doubts)


def _in_order_of_trust(results: list[Result], earlier: Sequence[str]) -> list[Result]:
    """Add the earlier answers: after the new ones that have no doubts, and before those that have."""
    if not earlier:
        return results
    sure = [result for result in results if not result.doubts]
    before = [Result("final", answer, answer, doubts=("it was doubtful before",)) for answer in earlier]
    unsure = [result for result in results if result.doubts]
    return sure + before + unsure


def _ask_judge(judge: Judge, groups: list[Group]) -> Result | None:
    """Return the judge's answer, or None if all agree or the judge fails."""
    if len(groups) == 1:
        return None
    try:
        return judge([group[0] for group in groups])
    except (ModelError, LimitReached, Paused):
        return None


def _most_usual_spelling(candidates: list[Result], group: Group) -> Result:
    spellings = [answer.lower() for answer in _answers(group)]
    return max(candidates, key=lambda result: spellings.count(result.answer.lower()))


def _lead(results: list[Result]) -> int:
    """Return by how many votes the commonest answer is ahead of the next."""
    votes = [len(group) for group in _grouped(results)] + [0, 0]
    return votes[0] - votes[1]


def _grouped(results: list[Result]) -> list[Group]:
    """Group equal answers, the largest group first. A tie goes to finished attempts, not quick ones."""
    groups: list[Group] = []
    for result in results:
        if not result.answer:
            continue
        group = _group_of(result.answer, groups)
        if group:
            group.append(result)
        else:
            groups.append([result])
    return sorted(groups, key=_strength, reverse=True)


def _strength(group: Group) -> tuple[int, int]:
    finished = [result for result in group if result.stop_reason == "final"]
    return len(group), len(finished)


def _group_of(answer: str, groups: list[Group]) -> Group | None:
    for group in groups:
        if same_answer(answer, group[0].answer):
            return group
    return None


def _answers(group: Group) -> list[str]:
    return [result.answer for result in group]
