"""Reads a run's rows one task at a time, and keeps only what a summary needs of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.history import USAGE, History, histories
from harness.reports.outcomes import NOT_RUN, outcome
from harness.store.records import CORRECTION, Row, Task, Verdict
from harness.store.run_folder import RunFolder
from scoring import same_answer


class Answer(NamedTuple):
    """How one task went in one repeat. The defaults are for one that has not run."""

    text: str = ""
    right: bool = False
    right_at_first: bool = False
    right_by_gaia: bool = False
    right_by_course: bool = False
    outcome: str = NOT_RUN
    finished: bool = False
    composite: float | None = 0  # None for an answer that was saved without one


@dataclass(slots=True)
class TaskAnswers:
    level: int | None
    has_reference: bool
    answers: list[Answer]


@dataclass
class Totals:
    """What is added up over all tasks and repeats."""

    usage: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    costs: list[float | None] = field(default_factory=list)
    models: Counter[str] = field(default_factory=Counter)
    tools: Counter[str] = field(default_factory=Counter)
    stop_reasons: Counter[str] = field(default_factory=Counter)
    rerun: set[str] = field(default_factory=set)
    double_checked: set[str] = field(default_factory=set)
    corrections: dict[tuple[str, str], Verdict] = field(default_factory=dict)
    unscored: int = 0

    def add(self, history: History) -> Answer:
        row, first, right = history.latest, history.first, history.latest.correct
        for name in USAGE:
            self.usage[name].append(history.used(name))
        self.costs.append(history.cost)
        for attempt in history.attempts:
            self.models.update(attempt.models)
            self.tools.update(attempt.tools)
        self.stop_reasons[row.stop_reason] += 1
        if history.reruns:
            self.rerun.add(row.task_id)
        if history.double_checked:
            self.double_checked.add(row.task_id)
        for verdict in (row.verdict, first and first.verdict):
            if verdict and verdict.scorer == CORRECTION:
                self.corrections[row.task_id, verdict.prediction] = verdict
        self.unscored += bool(row.references) and right is None
        rights = right, first and first.correct, row.correct_by("gaia"), row.correct_by("course")
        now, at_first, by_gaia, by_course = map(bool, rights)
        composite = row.composite if row.prediction else row.composite or 0
        text = row.prediction if row.answered else ""
        return Answer(text, now, at_first, by_gaia, by_course, outcome(row), row.finished, composite)


def read_answers(repeats: list[RunFolder], totals: Totals) -> list[TaskAnswers]:
    """Return each task's answer in every repeat, and add what the tasks used to `totals`."""

    def not_run(task: Task | Row) -> TaskAnswers:
        return TaskAnswers(task.level, task.reference_answer is not None, [Answer()] * len(repeats))

    tasks = {task.task_id: not_run(task) for task in repeats[0].each_task()}
    for number, repeat in enumerate(repeats):
        for history in histories(repeat):
            task_id = history.latest.task_id
            if task_id not in tasks and number == 0:
                tasks[task_id] = not_run(history.latest)
            if task_id in tasks:
                tasks[task_id].answers[number] = totals.add(history)
    return list(tasks.values())


def majority(answers: Sequence[str]) -> int:
    """Return the place of the most common answer. A tie goes to the earliest, and no answer has no vote."""
    votes = Counter[int]()
    for place, answer in enumerate(answers):
        if answer:
            votes[next((other for other in votes if same_answer(answer, answers[other])), place)] += 1
    return max(votes, key=votes.__getitem__, default=0)
