"""How a task went. Reports, comparisons, exports, `show` and the page all read a run as TaskRecords."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from agent.task import Usage
from harness.store import jsonl, outcomes
from harness.store.attempts import before_second_try, distinct_attempts, first_and_reruns, paid_attempts
from harness.store.labels import Diagnosis, read_diagnoses, read_labels
from harness.store.records import Row, Task, scorer_name
from harness.store.run_folder import RunFolder
from harness.store.verdicts import Verdicts
from settings import UserError

TOKEN_AMOUNTS = ("input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens")
STEP_AMOUNTS = ("steps", "tool_calls")
AMOUNTS = (*TOKEN_AMOUNTS, "latency_seconds", *STEP_AMOUNTS)
"""The fields of a row that reports add up."""
_MAX_IDS_SUGGESTED = 5


@dataclass(frozen=True, slots=True)
class TaskRecord:
    """One task in one repeat, with its attempts, its verdict and what it used."""

    folder: RunFolder
    """The folder of its repeat."""
    task: Task
    position: int
    """The task's place in the run, from 0."""
    repeat: int = 1
    row: Row | None = None
    """The row that stands, as the run scores it. None if the task has not been run."""
    first: Row | None = None
    """How the first attempt ended, scored as `row` is. None until one has finished."""
    first_try: Row | None = None
    """The same, before the run's own second try, which is a part of the first attempt."""
    reruns: int = 0
    attempts: Sequence[Row] = ()
    """Each attempt that was paid for. One that a later attempt replayed is part of that one."""
    labels: tuple[str, ...] = ()
    """The user's own."""
    diagnosis: Diagnosis | None = None
    """A model's opinion of why the attempt that stands is a failure."""

    @property
    def answer(self) -> str:
        """The answer to the question as it now is, or "" if there is none."""
        if self.row and self.row.answered:
            return self.row.prediction
        return ""

    @property
    def references(self) -> list[str]:
        """Every accepted answer."""
        if self.task.reference_answer is None:
            return []
        return [self.task.reference_answer, *self.task.other_answers]

    @property
    def outcome(self) -> str:
        """A short label for how it ended, such as `right`, `wrong form` or `step limit`."""
        return outcomes.outcome(self.row)

    @property
    def verdict(self) -> str:
        """`right`, `wrong`, `failed` (it gave no answer), `unscored` or `not run`."""
        if self.row and self.row.failed:
            return "failed"
        if not (self.row and self.row.answered):
            return outcomes.NOT_RUN
        if self.row.correct is None:
            return "unscored"
        if self.row.correct:
            return "right"
        return "wrong"

    @property
    def failure(self) -> str:
        """The kind of failure, such as `step limit`, or "" if there was none."""
        outcome = self.outcome
        if outcome in (outcomes.RIGHT, outcomes.UNSCORED, outcomes.NOT_RUN):
            return ""
        return outcome

    @property
    def fault(self) -> str:
        """The kind of failure as a model diagnosed it, or else as the run recorded it."""
        if self.diagnosis:
            return self.diagnosis.fault
        return self.failure

    @property
    def corrected(self) -> bool:
        """Whether the user set the verdict, with `rescore --task`."""
        return bool(self.row and self.row.verdict and self.row.verdict.is_correction)

    @property
    def scoring(self) -> str:
        """Who gave the verdict and why, or "" if it was one of the usual rules."""
        if not (self.row and self.row.verdict):
            return ""
        verdict = self.row.verdict
        scorer = scorer_name(verdict.scorer, verdict.model)
        if verdict.reason:
            return f"{scorer}: {verdict.reason}"
        return scorer

    @property
    def double_checked(self) -> bool:
        """Whether the run's own second try gave an answer, which was weighed against any first one."""
        return any(row.double_check and row.prediction for row in self.attempts)

    @property
    def usage(self) -> Usage:
        """The tokens and dollars of all its attempts."""
        return sum((row.usage for row in self.attempts), Usage())

    @property
    def tokens_known(self) -> bool:
        """Whether every attempt said how many tokens it used."""
        return all(row.tokens_known for row in self.attempts)

    @property
    def steps_known(self) -> bool:
        """Whether every attempt said how many steps and tool calls it took."""
        return all(row.steps_known for row in self.attempts)

    def total(self, amount: str) -> float:
        """Return the sum over its attempts of one of a row's AMOUNTS, such as `steps`."""
        return float(sum(getattr(row, amount) for row in self.attempts))

    def events(self) -> list[Any]:
        """Read the trace of the attempt that stands. For a task with no row, it is the one under way."""
        attempt = None
        if self.row:
            attempt = self.row.attempt
        return self.folder.attempt_events(self.task.task_id, attempt)


def stream_records(run: RunFolder) -> Iterator[TaskRecord]:
    """Yield every task's record, for one repeat after another. Only one is in memory at a time.

    In each repeat, the tasks come in the order in which they ended, and then those that have not run.
    """
    return _stream(run.repeats())


def stream_repeat(repeat: RunFolder) -> Iterator[TaskRecord]:
    """Yield the records of this folder alone, as `stream_records` does, without any later repeats."""
    return _stream([repeat])


def list_records(run: RunFolder) -> list[TaskRecord]:
    """Return the run's tasks in their order, each once for every repeat. Raise UserError if it is no run."""
    run.info()
    tasks: dict[int, Task] = {}
    records = []
    for record in stream_records(run):
        task = tasks.setdefault(record.position, record.task)  # its repeats share one copy, to save memory
        records.append(replace(record, task=task))
    return sorted(records, key=lambda record: (record.position, record.repeat))


def find_task_id(run: RunFolder, name: str) -> str:
    """Return `name` if it is a task's id, or else the only id that starts with it."""
    task_ids = [record.task.task_id for record in stream_repeat(run)]
    if name in task_ids:
        return name
    matches = [task_id for task_id in task_ids if task_id.startswith(name)]
    if len(matches) == 1:
        return matches[0]

    problem = f"There is no task {name}"
    if matches:
        problem = f"{len(matches)} tasks start with {name}"
    suggestions = (matches or task_ids)[:_MAX_IDS_SUGGESTED]
    raise UserError(f"{problem}. Give one such as {', '.join(suggestions)}.")


def _stream(repeats: list[RunFolder]) -> Iterator[TaskRecord]:
    first_repeat = repeats[0]
    with jsonl.open_by_key(first_repeat.file("tasks.jsonl"), "task_id") as lines:
        tasks = _RunTasks(first_repeat, lines)
        labels = read_labels(first_repeat)
        for number, repeat in enumerate(repeats, 1):
            diagnoses = read_diagnoses(repeat)
            for record in _records_of_repeat(repeat, number, tasks):
                if record.task.task_id in labels:
                    record = replace(record, labels=labels[record.task.task_id])
                if diagnoses and record.row and record.failure:
                    record = replace(
                        record, diagnosis=diagnoses.get((record.task.task_id, record.row.attempt))
                    )
                yield record


class _RunTasks:
    """The tasks that count in a run, which are its first repeat's. Each is read when it is asked for."""

    def __init__(self, run: RunFolder, lines: jsonl.RecordsByKey) -> None:
        self._run = run
        self._lines = lines
        self._without_a_line: dict[str, Task] = {}
        removed = run.removed_ids()
        task_ids = [task_id for task_id in lines.values() if task_id not in removed]
        self.positions = {task_id: position for position, task_id in enumerate(task_ids)}

    def add_from(self, row: Row) -> None:
        """Add a task that has a row, but whose own line is lost."""
        self._without_a_line[row.task_id] = Task(**row.model_dump(include=set(Task.model_fields)))
        self.positions[row.task_id] = len(self.positions)

    def read(self, task_id: str) -> Task:
        if task_id in self._without_a_line:
            return self._without_a_line[task_id]
        lines = self._lines.records_with(task_id)
        return self._run.parse_task(lines[-1])


def _records_of_repeat(repeat: RunFolder, number: int, tasks: _RunTasks) -> Iterator[TaskRecord]:
    verdicts = repeat.verdicts()
    not_run = dict(tasks.positions)
    with repeat.unused_rows_by_task() as unused_rows_of:
        for rows in repeat.rows_by_task():
            task_id = rows[0].task_id
            if task_id not in tasks.positions:
                if number > 1:
                    continue
                tasks.add_from(rows[-1])
            not_run.pop(task_id, None)
            record = TaskRecord(repeat, tasks.read(task_id), tasks.positions[task_id], number)
            yield _with_rows(record, rows, unused_rows_of(task_id), verdicts)
    for task_id, position in not_run.items():
        yield TaskRecord(repeat, tasks.read(task_id), position, number)


def _with_rows(record: TaskRecord, rows: list[Row], unused_rows: list[Row], verdicts: Verdicts) -> TaskRecord:
    """Return the record with all that the task's rows say."""
    latest = verdicts.apply(rows[-1])
    if len(rows) == 1 and latest.finished and not unused_rows:  # the usual case, kept quick
        return replace(record, row=latest, first=latest, first_try=latest, attempts=[latest])
    attempts = distinct_attempts(rows + unused_rows)
    first, reruns = first_and_reruns(attempts, latest)
    return replace(
        record,
        row=latest,
        first=_scored_like(latest, first, verdicts),
        first_try=_scored_like(latest, before_second_try(attempts, latest), verdicts),
        reruns=reruns,
        attempts=paid_attempts(attempts),
    )


def _scored_like(latest: Row, row: Row | None, verdicts: Verdicts) -> Row | None:
    """Return an earlier row with its verdict, against the references that the latest one has."""
    if row is None:
        return None
    references = {"reference_answer": latest.reference_answer, "other_answers": latest.other_answers}
    return verdicts.apply(row.model_copy(update=references))
