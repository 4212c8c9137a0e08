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
class PracticeQuestion:
    """A problem with the fields under which the course's API would list it."""

    task_id: str
    level: int
    file_name: str
    problem: Problem


QuestionFunction = Callable[[Random], Problem]
CATALOG: list[PracticeQuestion] = []


def question(level: int, file: str = "") -> Callable[[QuestionFunction], QuestionFunction]:
    """Register a function as a practice question. `file` is its attachment's extension, if it has one.

    The function's name is the task id and the random seed, so adding a question changes no other.
    It is called at once, so its helpers must be defined above it.
    """

    def add(make: QuestionFunction) -> QuestionFunction:
        task_id = "practice-" + make.__name__.replace("_", "-")
        file_name = f"{task_id}.{file}" if file else ""
        problem = make(Random(task_id))
        CATALOG.append(PracticeQuestion(task_id, level, file_name, problem))
        return make

    return add


def distinct_numbers(rng: Random, names: list[str], start: int, stop: int) -> dict[str, int]:
    """Give each name a different random number from `range(start, stop)`."""
    return dict(zip(names, rng.sample(range(start, stop), len(names)), strict=True))
