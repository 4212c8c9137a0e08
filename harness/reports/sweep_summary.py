"""Sums up a sweep in numbers: each run, how it differs from its baseline, and how each question went.

All of it is read from the runs' own folders, so it is true of a sweep that is under way or was rescored.
"""

from collections import defaultdict
from dataclasses import dataclass

from pydantic import BaseModel, Field

from harness.reports.compare import compare
from harness.reports.summary import Summary, summarize
from harness.store import outcomes
from harness.store.records import TRACED_STAGES
from harness.store.run_folder import RunFolder
from harness.store.run_settings import recorded_stages
from harness.store.sweep_folder import SweepEntry, SweepFolder
from harness.store.task_record import TaskRecord, list_records, stream_records
from settings import UserError


class Change(BaseModel):
    """A run's accuracy minus its baseline's, over the tasks that both finished. `compare` gives the same."""

    paired: int
    gained: int
    lost: int
    difference: float
    low: float
    high: float
    p_value: float
    differs: dict[str, list[str]]
    """The prompts, tools, skills, code and attachments that are not the baseline's."""


class SweepRun(SweepEntry):
    """One run of a sweep, as sweep.json holds it. It has no summary if it never began."""

    summary: Summary | None = None
    change: Change | None = None
    """None for a baseline, and for a run that has no scored task in common with its baseline."""
    stages_on: list[str] = Field(default_factory=list)
    stages_used: dict[str, int] = Field(default_factory=dict)
    """In how many tasks each of TRACED_STAGES did something. It is empty if the run did not record that."""

    @property
    def is_baseline(self) -> bool:
        return self.baseline == self.label

    @property
    def done(self) -> bool:
        """Whether every task is finished and scored."""
        if self.summary is None or self.problem:
            return False
        return not self.summary.partial


def summarize_sweep(sweep: SweepFolder, entries: list[SweepEntry]) -> list[SweepRun]:
    """Return the figures of each of a sweep's runs. A run that cannot be read has only a `problem`."""
    folders = {entry.label: sweep.run(entry) for entry in entries}
    runs = []
    for entry in entries:
        run = SweepRun(**entry.model_dump())
        try:
            if folders[entry.label].exists():
                run = _with_figures(run, folders[entry.label], folders.get(entry.baseline))
        except UserError as error:
            run = run.model_copy(update={"problem": str(error)})
        runs.append(run)
    return runs


def read_sweep_summary(sweep: SweepFolder) -> list[SweepRun]:
    """Return the figures of a stored sweep. The problem of a run that has been finished since is dropped."""
    runs = []
    for run in summarize_sweep(sweep, sweep.entries()):
        if run.summary and not run.summary.partial:
            run = run.model_copy(update={"problem": None})
        runs.append(run)
    return runs


def _with_figures(run: SweepRun, folder: RunFolder, baseline: RunFolder | None) -> SweepRun:
    change = None
    if baseline and not run.is_baseline:
        change = _change(baseline, folder)
    figures = {
        "summary": summarize(folder),
        "change": change,
        "stages_on": sorted(recorded_stages(folder)),
        "stages_used": _stages_used(folder),
    }
    return run.model_copy(update=figures)


def _change(baseline: RunFolder, folder: RunFolder) -> Change | None:
    try:
        comparison = compare(baseline, folder)
    except UserError:  # the baseline has not begun, or they have no finished task in common
        return None
    if comparison.difference is None or comparison.interval is None or comparison.p_value is None:
        return None
    low, high = comparison.interval
    return Change(
        paired=comparison.paired,
        gained=len(comparison.gained),
        lost=len(comparison.lost),
        difference=comparison.difference,
        low=low,
        high=high,
        p_value=comparison.p_value,
        differs=comparison.differs,
    )


def _stages_used(folder: RunFolder) -> dict[str, int]:
    """Count the tasks in which each stage did something. Return nothing unless every attempt recorded it."""
    task_ids: dict[str, set[str]] = defaultdict(set)
    has_attempts = False
    for record in stream_records(folder):
        for attempt in record.attempts:
            if attempt.stages_used is None:
                return {}
            has_attempts = True
            for stage in attempt.stages_used:
                task_ids[stage].add(attempt.task_id)
    if not has_attempts:
        return {}
    return {stage: len(task_ids[stage]) for stage in TRACED_STAGES}


# The grid of questions by runs


@dataclass(frozen=True)
class GridCell:
    """How one question went in one run."""

    words: str
    """Such as `right`, `step limit` or `2 of 3 right`."""
    tone: str
    """`right`, `wrong`, `mixed`, or `none` if there is no verdict."""
    answer: str = ""
    """That of the first repeat."""


@dataclass(frozen=True)
class GridLine:
    """One question, with a cell for each run of the sweep."""

    task_id: str
    question: str
    cells: list[GridCell]

    @property
    def differs(self) -> bool:
        """Whether it was right more often in some runs than in others."""
        scored = [cell for cell in self.cells if cell.tone != "none"]
        results = {cell.words if cell.tone == "mixed" else cell.tone for cell in scored}
        return len(results) > 1


def question_grid(sweep: SweepFolder, runs: list[SweepRun]) -> list[GridLine]:
    """Return a line for each question that any of the runs has, in the order of the questions."""
    questions: dict[str, str] = {}
    cells_of_runs = []
    for run in runs:
        repeats_by_task: dict[str, list[TaskRecord]] = defaultdict(list)
        if run.summary:
            for record in list_records(sweep.run(run)):
                questions.setdefault(record.task.task_id, record.task.question)
                repeats_by_task[record.task.task_id].append(record)
        cells_of_runs.append({task_id: _cell(repeats) for task_id, repeats in repeats_by_task.items()})

    not_run = GridCell(outcomes.NOT_RUN, "none")
    lines = []
    for task_id, question in questions.items():
        cells = [cells_of_run.get(task_id, not_run) for cells_of_run in cells_of_runs]
        lines.append(GridLine(task_id, question, cells))
    return lines


def _cell(repeats: list[TaskRecord]) -> GridCell:
    first = repeats[0]
    verdicts = [record.verdict for record in repeats if record.verdict in ("right", "wrong", "failed")]
    if not verdicts:
        return GridCell(first.outcome, "none", first.answer)

    right = verdicts.count("right")
    if right == len(verdicts):
        tone = "right"
    elif right == 0:
        tone = "wrong"
    else:
        tone = "mixed"
    if len(repeats) > 1 and first.references:
        return GridCell(f"{right} of {len(verdicts)} right", tone, first.answer)
    return GridCell(first.outcome, tone, first.answer)
