"""Tells whether one copy of a run holds all that another does. A run's logs only ever grow at their ends."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from harness.store import jsonl
from harness.store.run_folder import RunFolder
from settings import UserError

_LOGS = (
    "results.jsonl",
    "unused.jsonl",
    "verdicts.jsonl",
    "diagnoses.jsonl",
    "labels.jsonl",
    "submissions.jsonl",
    "tasks/*/trace.jsonl",
)


class _LogSoFar(NamedTuple):
    """The length and the hash of a log's complete lines."""

    length: int
    digest: str

    def is_start_of(self, log: Path) -> bool:
        try:
            with log.open("rb") as file:
                start = file.read(self.length)
        except FileNotFoundError:
            return False
        return hashlib.sha256(start).hexdigest() == self.digest


@dataclass(frozen=True)
class Progress:
    """How far a copy of a run had got. It is small, so it can be kept when the copy is gone."""

    started: str
    task_ids: frozenset[str]
    rescorings: int
    logs: dict[str, _LogSoFar]
    """By each log's path in the run."""

    def is_in(self, run: RunFolder) -> bool:
        """Whether that is the same run, and has got at least this far along the same way."""
        info = _info_if_readable(run)
        if info is None or str(info["started"]) != self.started:
            return False
        if len(info["rescored"]) < self.rescorings:
            return False
        if not self.task_ids.issubset(_task_ids(run)):
            return False
        return all(log.is_start_of(run.path / name) for name, log in self.logs.items())


def progress_of(run: RunFolder) -> Progress | None:
    """Return how far a run has got, or None if it is not there or cannot be read."""
    info = _info_if_readable(run)
    if info is None:
        return None
    logs = {}
    for path in log_files(run):
        content = path.read_bytes()
        complete_lines = content[: content.rfind(b"\n") + 1]
        if complete_lines:
            name = path.relative_to(run.path).as_posix()
            logs[name] = _LogSoFar(len(complete_lines), hashlib.sha256(complete_lines).hexdigest())
    return Progress(str(info["started"]), _task_ids(run), len(info["rescored"]), logs)


def holds(run: RunFolder, other: RunFolder) -> bool:
    """Whether `run` has everything that `other` has."""
    progress = progress_of(other)
    return progress is not None and progress.is_in(run)


def log_files(run: RunFolder) -> list[Path]:
    """Return the append-only files of a run and of its repeats."""
    files: list[Path] = []
    for pattern in _LOGS:
        files += run.path.glob(pattern)
        files += run.path.glob(f"repeats/*/{pattern}")
    return sorted(files)


def _info_if_readable(run: RunFolder) -> dict[str, Any] | None:
    try:
        return run.info()
    except UserError:
        return None


def _task_ids(run: RunFolder) -> frozenset[str]:
    lines = jsonl.read(run.path / "tasks.jsonl")
    return frozenset(str(line.get("task_id")) for line in lines)
