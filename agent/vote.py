"""Makes several attempts at once, and stops as soon as one answer cannot be overtaken."""

import functools
import re
import threading
from collections.abc import Callable
from concurrent.futures import as_completed, wait
from dataclasses import replace

from agent.models.faults import ModelError
from agent.solver import Attempt
from agent.task import Result
from common import in_thread
from scoring import course_match, gaia_match


def vote(answer_once: Callable[[Attempt], Result], attempt: Attempt) -> Result:
    """Call `answer_once` VOTE_RUNS times, and return the most common answer."""
    decided = threading.Event()
    voters = [
        replace(attempt.of(f"voter-{number + 1}"), limits=attempt.limits.branch(decided))
        for number in range(attempt.settings.vote_runs)
    ]
    futures = [in_thread(functools.partial(answer_once, voter)) for voter in voters]
    results: dict[int, Result] = {}
    groups: list[list[Result]] = []
    failure = Result("no_answer")
    try:
        for finished, future in enumerate(as_completed(futures), 1):
            try:
                result = future.result()
            except ModelError as error:
                result = Result("exception", error=str(error))
            if result.answer:
                results[futures.index(future)] = result
                groups = _grouped([results[number] for number in sorted(results)])
            else:
                failure = result
            first, second, *_ = [*map(len, groups), 0, 0]
            if first > second + len(futures) - finished:
                break
    finally:
        decided.set()
        wait(futures)
    attempt.trace.note("vote", groups=[[result.answer for result in group] for group in groups])
    if not groups:
        return failure
    spellings = [result.answer.lower() for result in groups[0]]
    winner = max(groups[0], key=lambda result: spellings.count(result.answer.lower()))
    agreed = f"{len(groups[0])}/{sum(map(len, groups))}"
    split = [f"the vote was split ({agreed})"] if len(groups) > 1 else []
    return replace(winner, confidence=agreed, doubts=(*winner.doubts, *split))


def _grouped(results: list[Result]) -> list[list[Result]]:
    """Group equal answers, the largest group first. A tie goes to finished attempts, not quick ones."""
    groups: list[list[Result]] = []
    for result in results:
        for group in groups:
            if _same(result.answer, group[0].answer):
                group.append(result)
                break
        else:
            groups.append([result])
    return sorted(groups, key=lambda group: (-len(group), -sum(one.stop_reason == "final" for one in group)))


def _same(a: str, b: str) -> bool:
    """Whether two answers agree. GAIA's rule ignores all punctuation, but C++ is not C#."""
    symbols = [re.findall(r"[+#*/=<>^]|-(?=\d)", text) for text in (a, b)]
    return course_match(a, b) or (gaia_match(a, b) and gaia_match(b, a) and symbols[0] == symbols[1])
