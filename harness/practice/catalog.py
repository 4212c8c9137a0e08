"""The types of a practice question, and the decorator that registers one."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Problem:
    """A question's text and answer. `attach` builds its attachment, and is called only on request."""

    text: str
    answer: str | int
    attach: Callable[[], bytes] | None = None


@dataclass(frozen=True)
class Question:
    task_id: str
    level: int
    file_name: str
    problem: Problem


QuestionFunction = Callable[[Random], Problem]
CATALOG: list[Question] = []


def question(level: int, file: str = "") -> Callable[[QuestionFunction], QuestionFunction]:
    """Register a function as a practice question. `file` is its attachment's extension, if it has one.

    The function's name is the task id and the random seed, so adding a question changes no other.
    """

    def add(make: QuestionFunction) -> QuestionFunction:
        task_id = "practice-" + make.__name__.replace("_", "-")
        CATALOG.append(Question(task_id, level, file and f"{task_id}.{file}", make(Random(task_id))))
        return make

    return add


def distinct_numbers(rng: Random, names: list[str], start: int, stop: int) -> dict[str, int]:
    """Give each name a different random number from `range(start, stop)`."""
    return dict(zip(names, rng.sample(range(start, stop), len(names)), strict=True))
