"""Lists how each of a run's tasks went, for `show`, the HTML report and the exports."""

from dataclasses import dataclass
from typing import Any

from harness.reports.outcomes import NOT_RUN, RIGHT, UNSCORED, outcome
from harness.reports.summary import Results
from harness.reports.text import scorer_name
from harness.store.records import CORRECTION, Row, Task
from harness.store.run_folder import RunFolder
from settings import UserError


@dataclass(frozen=True)
class Entry:
    """One task in one repeat. `row` is None if it has not been run."""

    folder: RunFolder
    task: Task
    row: Row | None
    outcome: str
    repeat: int = 1

    @property
    def verdict(self) -> str:
        """`right`, `wrong`, `failed` (it gave no answer), `unscored` or `not run`."""
        if not self.row or not (self.row.answered or self.row.failed):
            return NOT_RUN
        return {RIGHT: "right", UNSCORED: "unscored"}.get(
            self.outcome, "failed" if self.row.failed else "wrong"
        )

    @property
    def failure(self) -> str:
        """The kind of failure, such as `step limit`, or "" if there was none."""
        return "" if self.outcome in (RIGHT, UNSCORED, NOT_RUN) else self.outcome

    @property
    def corrected(self) -> bool:
        """Whether the user set the verdict, with `rescore --task`."""
        return bool(self.row and self.row.verdict and self.row.verdict.scorer == CORRECTION)

    @property
    def scoring(self) -> str:
        """Who gave the verdict and why, or "" if it was one of the usual rules."""
        if not (verdict := self.row and self.row.verdict):
            return ""
        who = "a correction" if self.corrected else scorer_name(verdict.scorer, verdict.model)
        return f"{who}: {verdict.reason}" if verdict.reason else who

    @property
    def references(self) -> list[str]:
        task = self.task
        return [] if task.reference_answer is None else [task.reference_answer, *task.other_answers]

    def facts(self) -> dict[str, str]:
        """Return what there is to say of the task besides its question and steps, by label."""
        found = {
            "Level": str(self.task.level or ""),
            "Files": ", ".join(self.task.file_names),
            "Reference": " or ".join(self.references),
        }
        if row := self.row:
            tokens = row.input_tokens + row.output_tokens
            found |= {
                "Answer": row.prediction,
                "Before cleaning": row.raw_answer if row.raw_answer != row.prediction else "",
                "Scored by": self.scoring,
                "Doubts": "; ".join(row.doubts),
                "Error": " ".join(filter(None, (row.error, row.attachment_error))),
                "Vote": row.confidence or "",
                "Attempt": str(row.attempt) if row.attempt > 1 else "",
                "Used": f"{row.steps} steps, {tokens:,} tokens, {row.latency_seconds:g} s",
            }
        return {label: text for label, text in found.items() if text}

    def events(self) -> list[Any]:
        return self.folder.attempt_events(self.task.task_id, self.row and self.row.attempt)


def entries(folder: RunFolder) -> list[Entry]:
    """Return the run's tasks in their order, each once for every repeat."""
    first, repeats = Results.of(folder), folder.repeats()
    rows = [first.rows, *(repeat.rows() for repeat in repeats[1:])]
    return [
        Entry(repeat, task, own.get(task_id), outcome(own.get(task_id)), number)
        for task_id, task in first.tasks.items()
        for number, (repeat, own) in enumerate(zip(repeats, rows, strict=True), 1)
    ]


def of_task(listed: list[Entry], name: str) -> list[Entry]:
    """Return the entries of the task with this id, or of the only one whose id starts with it."""
    ids = list(dict.fromkeys(entry.task.task_id for entry in listed))
    found = [name] if name in ids else [task_id for task_id in ids if task_id.startswith(name)]
    if len(found) != 1:
        problem = f"{len(found)} tasks start with {name}" if found else f"There is no task {name}"
        raise UserError(f"{problem}. Give one such as {', '.join((found or ids)[:5])}.")
    return [entry for entry in listed if entry.task.task_id == found[0]]
