"""Makes several attempts at a question at once, and settles on one answer among those and any earlier."""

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


def earlier_results(question: Question) -> list[Result]:
    """Return the answers that the question has had. One of which only the text is known is doubtful."""
    if question.earlier_results:
        return list(question.earlier_results)
    doubts = ("it was doubtful before",)
    return [Result("final", answer, answer, doubts=doubts) for answer in question.earlier]


def settle(results: list[Result], earlier: list[Result], judge: Judge, attempt: Attempt) -> Result:
    """Return the answer that the results and any earlier ones agree on, or else the judge's choice.

    If the judge fails, the most common answer wins. In a tie, an earlier answer wins unless it has doubts
    and a new one has none.
    """
    if not any(result.answer for result in results):
        return results[-1]
    groups = _grouped(results)
    if earlier:
        groups = _grouped_with_earlier(results, earlier)
    attempt.trace.note("vote", groups=[_answers(group) for group in groups])

    winners = groups[0]
    ruling = _ask_judge(judge, groups, has_an_answer=bool(earlier))
    if ruling:
        attempt.trace.note("judge", text=ruling.answer, reason=ruling.note)
        winners = _group_of(ruling.answer, groups) or []
    winner = _speaker(winners, results, ruling)

    agreed = f"{len(winners)}/{sum(len(group) for group in groups)}"
    doubts = winner.doubts
    if len(groups) > 1:
        doubts = tuple(dict.fromkeys([*doubts, f"the vote was split ({agreed})"]))
    elif earlier:
        doubts = _common_doubts(winners)
    # An earlier result names its own attempt's models, and the Solver fills in this one's.
    return replace(winner, confidence=agreed, doubts=doubts, models=())


def _grouped_with_earlier(results: list[Result], earlier: list[Result]) -> list[Group]:
    """Group equal answers, the largest group first. Then come those with no doubts, and then the earlier."""
    in_order_of_trust = sorted([*earlier, *results], key=lambda result: bool(result.doubts))
    return sorted(_gather(in_order_of_trust), key=len, reverse=True)


def _ask_judge(judge: Judge, groups: list[Group], has_an_answer: bool) -> Result | None:
    """Return the judge's answer, or None if all agree or the judge fails."""
    if len(groups) == 1:
        return None
    try:
        return judge([group[0] for group in groups])
    except (ModelError, LimitReached):
        return None
    except Paused:
        if has_an_answer:
            raise  # the earlier answer stands until the judge can be heard
        return None


def _speaker(winners: Group, own: list[Result], ruling: Result | None) -> Result:
    """Return the result that stands for the winning answer, with its spelling, its notes and its files."""
    for result in winners:
        if result not in own and not result.doubts:
            return (
                result  # answers can agree and yet be spelt differently, and nothing spoke against this one
            )
    own_winners = [result for result in winners if result in own]
    if own_winners:
        return _most_usual_spelling(own_winners, winners)
    if ruling and not (winners and winners[0].answer == ruling.answer):
        return ruling
    return winners[0]


def _common_doubts(group: Group) -> tuple[str, ...]:
    """Return the doubts that agreement does not settle, because every attempt has them."""
    return tuple(doubt for doubt in group[0].doubts if all(doubt in result.doubts for result in group))


def _most_usual_spelling(candidates: list[Result], group: Group) -> Result:
    spellings = [answer.lower() for answer in _answers(group)]
    return max(candidates, key=lambda result: spellings.count(result.answer.lower()))


def _lead(results: list[Result]) -> int:
    """Return by how many votes the commonest answer is ahead of the next."""
    votes = [len(group) for group in _grouped(results)] + [0, 0]
    return votes[0] - votes[1]


def _grouped(results: list[Result]) -> list[Group]:
    """Group equal answers, the largest group first. A tie goes to finished attempts, not quick ones."""
    return sorted(_gather(results), key=_strength, reverse=True)


def _gather(results: list[Result]) -> list[Group]:
    """Group equal answers, in the order in which they first come."""
    groups: list[Group] = []
    for result in results:
        if not result.answer:
            continue
        group = _group_of(result.answer, groups)
        if group:
            group.append(result)
        else:
            groups.append([result])
    return groups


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
