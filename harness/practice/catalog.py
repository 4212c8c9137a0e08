"""What a practice question is, and the decorator that adds one."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Problem:
    """What a question's function returns. `attach` makes the file, and runs only when it is asked for."""

    text: str
    answer: str | int
    attach: Callable[[], bytes] | None = None


@dataclass(frozen=True)
class Question:
    task_id: str
    level: int
    file_name: str
    problem: Problem


Maker = Callable[[Random], Problem]
CATALOG: list[Question] = []


def question(level: int, file: str = "") -> Callable[[Maker], Maker]:
    """Add a question, with an attachment if `file` gives its extension.

    The function's name is the task id and the seed, so adding a question changes no other.
    """

    def add(make: Maker) -> Maker:
        task_id = "practice-" + make.__name__.replace("_", "-")
        CATALOG.append(Question(task_id, level, file and f"{task_id}.{file}", make(Random(task_id))))
        return make

    return add
