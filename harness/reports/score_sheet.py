"""Works out a run's accuracies, from one TaskRecord at a time.

Most of them need all of a task's repeats together. So that a large run still takes little memory, the
sheet keeps a few marks for each record, and not the record.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from harness.reports.stats import Score, majority_index, standard_error
from harness.store.outcomes import NOT_RUN, RIGHT, UNSCORED
from harness.store.records import Rule
from harness.store.task_record import TaskRecord

_COMPOSITE_DECIMALS = 4


class _Marks(NamedTuple):
    """What the sheet keeps of a record. The defaults are for a task that has not run."""

    answer: str = ""
    outcome: str = NOT_RUN
    right: bool = False
    right_at_first: bool = False
    right_at_first_try: bool = False
    right_by_gaia: bool = False
    right_by_course: bool = False
    composite: float | None = 0


@dataclass(slots=True)
class _SheetLine:
    """One task, with its marks in each repeat."""

    level: int | None
    has_reference: bool
    repeats: list[_Marks] = field(default_factory=list)

    def verdicts(self) -> list[bool]:
        """Return whether it is right in each repeat, by the run's scorer."""
        return [marks.right for marks in self.repeats]

    def verdicts_by(self, rule: Rule) -> list[bool]:
        if rule == "gaia":
            return [marks.right_by_gaia for marks in self.repeats]
        return [marks.right_by_course for marks in self.repeats]

    def majority_is_right(self) -> bool:
        answers = [marks.answer for marks in self.repeats]
        return self.repeats[majority_index(answers)].right


class ScoreSheet:
    """An accuracy is over the tasks that have a reference, and is None if there are no such tasks."""

    def __init__(self) -> None:
        self._lines: dict[int, _SheetLine] = {}  # by the task's position
        self._scored: list[_SheetLine] = []

    def add(self, record: TaskRecord) -> None:
        """Mark one task in one repeat. A task's repeats must come in order."""
        line = self._lines.get(record.position)
        if line is None:
            line = _SheetLine(record.task.level, has_reference=bool(record.references))
            self._lines[record.position] = line
            if line.has_reference:
                self._scored.append(line)
        line.repeats.append(_marks_of(record))

    def task_count(self) -> int:
        return len(self._lines)

    def answered_count(self) -> int:
        """Return how many tasks have an answer in every repeat."""
        count = 0
        for line in self._lines.values():
            if all(marks.answer for marks in line.repeats):
                count += 1
        return count

    def failures(self) -> Counter[str]:
        """Count each outcome that is neither right nor unscored, in the order of the tasks."""
        counts = Counter[str]()
        for position in sorted(self._lines):
            for marks in self._lines[position].repeats:
                if marks.outcome not in (RIGHT, UNSCORED):
                    counts[marks.outcome] += 1
        return counts

    def score(self) -> Score | None:
        """Return the score by the run's own scorer, with the user's corrections."""
        return Score.of_repeats(line.verdicts() for line in self._scored)

    def score_by(self, rule: Rule) -> Score | None:
        """Return the score by a rule alone."""
        return Score.of_repeats(line.verdicts_by(rule) for line in self._scored)

    def level_scores(self) -> dict[int, Score]:
        """Return the score of each level, from the lowest."""
        levels = {line.level for line in self._scored if line.level is not None}
        scores = {}
        for level in sorted(levels):
            score = Score.of_repeats(line.verdicts() for line in self._scored if line.level == level)
            assert score
            scores[level] = score
        return scores

    def standard_error(self) -> float | None:
        """Return the standard error of the tasks' mean scores."""
        return standard_error([fmean(line.verdicts()) for line in self._scored])

    def repeat_accuracies(self) -> list[float]:
        """Return the accuracy of each repeat by itself."""
        by_task = [line.verdicts() for line in self._scored]
        by_repeat = zip(*by_task, strict=True)
        return [fmean(verdicts) for verdicts in by_repeat]

    def pass_at_k(self) -> float | None:
        """Return the share of tasks that are right in at least one repeat."""
        return _mean(any(line.verdicts()) for line in self._scored)

    def pass_hat_k(self) -> float | None:
        """Return the share of tasks that are right in every repeat."""
        return _mean(all(line.verdicts()) for line in self._scored)

    def majority_accuracy(self) -> float | None:
        """Return the share of tasks whose most common answer is right."""
        return _mean(line.majority_is_right() for line in self._scored)

    def first_attempt_accuracy(self) -> float | None:
        """Return the accuracy that the run had before any reruns."""
        return _mean(marks.right_at_first for marks in self._scored_marks())

    def first_try_accuracy(self) -> float | None:
        """Return the accuracy that the run had before its own second try, and before any reruns."""
        return _mean(marks.right_at_first_try for marks in self._scored_marks())

    def composite(self) -> float | None:
        """Return the mean composite score, or None if any answer lacks one."""
        composites = []
        for marks in self._scored_marks():
            if marks.composite is None:
                return None
            composites.append(marks.composite)
        if not composites:
            return None
        return round(fmean(composites), _COMPOSITE_DECIMALS)

    def _scored_marks(self) -> Iterable[_Marks]:
        for line in self._scored:
            yield from line.repeats


def _marks_of(record: TaskRecord) -> _Marks:
    row = record.row
    if row is None:
        return _Marks()
    composite = row.composite
    if composite is None and not row.prediction:
        composite = 0
    return _Marks(
        answer=record.answer,
        outcome=record.outcome,
        right=bool(row.correct),
        right_at_first=bool(record.first and record.first.correct),
        right_at_first_try=bool(record.first_try and record.first_try.correct),
        right_by_gaia=bool(row.correct_by("gaia")),
        right_by_course=bool(row.correct_by("course")),
        composite=composite,
    )


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    if not listed:
        return None
    return fmean(listed)
