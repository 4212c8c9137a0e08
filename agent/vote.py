"""Several attempts at once, stopped as soon as one answer cannot be overtaken."""

import functools
import re
import threading
from collections.abc import Callable
from concurrent.futures import as_completed, wait
from dataclasses import replace

from agent.job import Job
from agent.limits import in_thread
from agent.models.router import ModelError
from agent.task import Answer
from scoring import course_match, gaia_match


def vote(job: Job, attempt: Callable[[Job], Answer]) -> Answer:
    decided = threading.Event()
    voters = [
        replace(job.by(f"voter-{number + 1}"), control=job.control.branch(decided))
        for number in range(job.settings.vote_runs)
    ]
    futures = [in_thread(functools.partial(attempt, voter)) for voter in voters]
    answers: dict[int, Answer] = {}
    groups: list[list[Answer]] = []
    failure = Answer("no_answer")
    try:
        for finished, future in enumerate(as_completed(futures), 1):
            try:
                answer = future.result()
            except ModelError as error:
                answer = Answer("exception", error=str(error))
            if answer.text:
                answers[futures.index(future)] = answer
                groups = _grouped([answers[number] for number in sorted(answers)])
            else:
                failure = answer
            first, second, *_ = [*map(len, groups), 0, 0]
            if first > second + len(futures) - finished:
                break
    finally:
        decided.set()
        wait(futures)
    job.trace("vote", groups=[[answer.text for answer in group] for group in groups])
    if not groups:
        return failure
    spellings = [answer.text.lower() for answer in groups[0]]
    winner = max(groups[0], key=lambda answer: spellings.count(answer.text.lower()))
    return replace(winner, confidence=f"{len(groups[0])}/{sum(map(len, groups))}")


def _grouped(answers: list[Answer]) -> list[list[Answer]]:
    """Equal answers together, the largest group first. A tie goes to finished attempts, not quick ones."""
    groups: list[list[Answer]] = []
    for answer in answers:
        for group in groups:
            if _same(answer.text, group[0].text):
                group.append(answer)
                break
        else:
            groups.append([answer])
    return sorted(groups, key=lambda group: (-len(group), -sum(one.stop_reason == "final" for one in group)))


def _same(a: str, b: str) -> bool:
    """GAIA's rule ignores all punctuation, but C++ is not C#."""
    symbols = [re.findall(r"[+#*/=<>^]|-(?=\d)", text) for text in (a, b)]
    return course_match(a, b) or (gaia_match(a, b) and gaia_match(b, a) and symbols[0] == symbols[1])
