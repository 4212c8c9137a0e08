"""Keeps what is said of a run's tasks afterwards: the user's labels, and a model's diagnoses of misses."""

import contextlib
from collections.abc import Iterator
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from harness.store import jsonl
from harness.store.records import Opinion, timestamp
from harness.store.run_folder import RunFolder

_Line = TypeVar("_Line", bound=BaseModel)


class TaskLabels(BaseModel):
    """A line of labels.jsonl: all the labels that a task has from then on, in every repeat."""

    task_id: str
    labels: tuple[str, ...]


class Diagnosis(Opinion):
    """A line of diagnoses.jsonl: a model's opinion of why one attempt failed."""

    task_id: str
    attempt: int
    step: str
    """Named as `show` names it, such as `Step 3` or `voter-2: Step 1`. Empty if no one step is to blame."""
    fault: str
    reason: str
    model: str

    def __str__(self) -> str:
        fault = self.fault
        if self.step:
            fault += f", at {self.step}"
        return f"{fault}. {self.reason} (The opinion of {self.model}.)"


def read_labels(run: RunFolder) -> dict[str, tuple[str, ...]]:
    """Return the user's labels, by task id."""
    return {line.task_id: line.labels for line in _read(run, "labels.jsonl", TaskLabels)}


def save_labels(run: RunFolder, line: TaskLabels) -> None:
    jsonl.append(run.file("labels.jsonl"), {"time": timestamp(), **line.model_dump()})


def read_diagnoses(repeat: RunFolder) -> dict[tuple[str, int], Diagnosis]:
    """Return the latest diagnosis of each attempt, by its task's id and its number."""
    return {(line.task_id, line.attempt): line for line in _read(repeat, "diagnoses.jsonl", Diagnosis)}


def save_diagnosis(repeat: RunFolder, diagnosis: Diagnosis) -> None:
    jsonl.append(repeat.file("diagnoses.jsonl"), {"time": timestamp(), **diagnosis.model_dump()})


def _read(folder: RunFolder, name: str, kind: type[_Line]) -> Iterator[_Line]:
    """Yield a file's lines, without any that are damaged."""
    for line in jsonl.read(folder.file(name)):
        with contextlib.suppress(ValidationError):
            yield kind.model_validate(line)
