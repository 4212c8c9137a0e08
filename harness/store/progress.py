"""Tells whether one copy of a run holds all that another does. A run's logs only ever grow at their ends."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from harness.store import jsonl
from harness.store.run_folder import RunFolder
from settings import UserError

_LOGS = ("results.jsonl", "unused.jsonl", "verdicts.jsonl", "submissions.jsonl", "tasks/*/trace.jsonl")


@dataclass(frozen=True)
class Progress:
    """How far a copy of a run had got. It is small, so it can be kept when the copy is gone."""

    started: str
    task_ids: frozenset[str]
    rescorings: int
    logs: dict[str, tuple[int, str]]
    """The length and the hash of each log's complete lines, by its path in the run."""

    def is_in(self, run: RunFolder) -> bool:
        """Whether that is the same run, and has got at least this far along the same way."""
        info = _info(run)
        if info is None or str(info.get("started")) != self.started:
            return False
        if _rescorings(info) < self.rescorings or not self.task_ids <= _task_ids(run):
            return False
        return all(_starts_with(run.path / name, *log) for name, log in self.logs.items())


def progress_of(run: RunFolder) -> Progress | None:
    """Return how far a run has got, or None if it is not there or cannot be read."""
    info = _info(run)
    if info is None:
        return None
    logs = {}
    for path in log_files(run):
        content = path.read_bytes()
        lines = content[: content.rfind(b"\n") + 1]
        if lines:
            logs[path.relative_to(run.path).as_posix()] = len(lines), hashlib.sha256(lines).hexdigest()
    return Progress(str(info.get("started")), _task_ids(run), _rescorings(info), logs)


def holds(run: RunFolder, other: RunFolder) -> bool:
    """Whether `run` has everything that `other` has."""
    progress = progress_of(other)
    return progress is not None and progress.is_in(run)


def log_files(run: RunFolder) -> list[Path]:
    """Return the append-only files of a run and of its repeats."""
    patterns = [*_LOGS, *(f"repeats/*/{pattern}" for pattern in _LOGS)]
    return sorted(path for pattern in patterns for path in run.path.glob(pattern))


def _info(run: RunFolder) -> dict[str, object] | None:
    try:
        return run.info()
    except UserError:
        return None


def _rescorings(info: dict[str, object]) -> int:
    earlier_scorers = info.get("rescored")
    return len(earlier_scorers) if isinstance(earlier_scorers, list) else 0


def _task_ids(run: RunFolder) -> frozenset[str]:
    return frozenset(str(task.get("task_id")) for task in jsonl.read(run.path / "tasks.jsonl"))


def _starts_with(path: Path, length: int, digest: str) -> bool:
    try:
        with path.open("rb") as file:
            return hashlib.sha256(file.read(length)).hexdigest() == digest
    except FileNotFoundError:
        return False
