"""Adds up what a run's tasks used and how they ended, from one TaskRecord at a time."""

from collections import Counter

from harness.reports.stats import Spread
from harness.store.labels import Diagnosis
from harness.store.records import Row, Verdict
from harness.store.task_record import AMOUNTS, STEP_AMOUNTS, TOKEN_AMOUNTS, TaskRecord


class Totals:
    """Counts over all tasks and repeats. What a task used includes all its attempts."""

    def __init__(self) -> None:
        self.models = Counter[str]()
        self.tools = Counter[str]()
        self.stop_reasons = Counter[str]()
        self.rerun_ids: set[str] = set()
        self.double_checked_ids: set[str] = set()
        self.corrections: dict[tuple[str, str], Verdict] = {}
        """The verdicts that the user gave, by task id and answer."""
        self.faults = Counter[str]()
        self.diagnoses: list[Diagnosis] = []
        self.unfinished = 0
        self.unscored = 0
        self.unpriced = 0
        self._costs: list[float] = []
        self._amounts: dict[str, list[float]] = {name: [] for name in AMOUNTS}
        self._attempt_count = 0
        self._has_token_counts = False
        self._has_step_counts = False

    def add(self, record: TaskRecord) -> None:
        """Count one task in one repeat."""
        if not (record.row and record.row.finished):
            self.unfinished += 1
        if record.fault:
            self.faults[record.fault] += 1
        if record.diagnosis:
            self.diagnoses.append(record.diagnosis)
        if record.row:
            self._add_usage(record)
            self._add_ending(record, record.row)

    def spreads(self) -> dict[str, Spread]:
        """Return how each of AMOUNTS, such as `steps`, is spread over the tasks that have run."""
        return {name: Spread.of(values) for name, values in self._amounts.items()}

    def unknown_amounts(self) -> list[str]:
        """Return those of AMOUNTS that no task reported, as happens with someone else's agent."""
        if not self._attempt_count:  # then nothing was used
            return []
        unknown: list[str] = []
        if not self._has_token_counts:
            unknown += TOKEN_AMOUNTS
        if not self._has_step_counts:
            unknown += STEP_AMOUNTS
        return unknown

    def cost(self) -> float | None:
        """Return the dollars spent on the tasks whose price is known, or None if there is no such task."""
        if not self._costs:
            return None
        return Spread.of(self._costs).total

    def _add_usage(self, record: TaskRecord) -> None:
        for name, values in self._amounts.items():
            values.append(record.total(name))
        for attempt in record.attempts:
            self._attempt_count += 1
            self.models.update(attempt.models)
            self.tools.update(attempt.tools)
            self._has_token_counts |= attempt.tokens_known
            self._has_step_counts |= attempt.steps_known
        cost = record.usage.cost
        if cost is None:
            self.unpriced += 1
        else:
            self._costs.append(cost)

    def _add_ending(self, record: TaskRecord, row: Row) -> None:
        self.stop_reasons[row.stop_reason] += 1
        if record.reruns:
            self.rerun_ids.add(row.task_id)
        if record.double_checked:
            self.double_checked_ids.add(row.task_id)
        if row.references and row.correct is None:
            self.unscored += 1
        for scored in (row, record.first):
            if scored and scored.verdict and scored.verdict.is_correction:
                self.corrections[row.task_id, scored.verdict.prediction] = scored.verdict
