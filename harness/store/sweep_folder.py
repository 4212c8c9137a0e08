"""A sweep on disk: a folder with a run folder for each of its runs, and sweep.json, which lists them."""

import contextlib
import json
import os
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from common import read_whole, remove, write_whole
from harness.store import jsonl, upgrade
from harness.store.run_folder import RunFolder
from harness.store.run_paths import path_in
from settings import UserError

INDEX = "sweep.json"
_REPORT_FILES = ("sweep.html", "sweep.svg")


class SweepEntry(BaseModel):
    """One run of a sweep. It may not have begun."""

    label: str
    folder: str
    """The name of its folder, inside the sweep's."""
    baseline: str
    """The label of the run that it is compared with. A baseline has its own."""
    problem: str | None = None
    """Why it paused or could not start, when the sweep last ran."""


class SweepFolder:
    """Finds the runs of one sweep. Like a run, it may have come from anyone."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def exists(self) -> bool:
        """Whether a sweep has begun here."""
        return os.path.lexists(self.path / INDEX)

    def entries(self) -> list[SweepEntry]:
        """Return its runs, in the order of its file. Raise UserError if the list is damaged."""
        try:
            stored = json.loads(read_whole(path_in(self.path, INDEX)))
            return [SweepEntry.model_validate(entry) for entry in upgrade.sweep_entries(stored["runs"])]
        except (OSError, ValueError, LookupError, TypeError):
            raise UserError(
                f"{self.path / INDEX} is damaged. Run the sweep again, which keeps every answer."
            ) from None

    def run(self, entry: SweepEntry) -> RunFolder:
        """Return the folder of one of its runs. Raise UserError if that would lie outside the sweep's."""
        return RunFolder(path_in(self.path, entry.folder))

    def begun_runs(self) -> dict[str, RunFolder]:
        """Return the folder of each run that has begun, by its label."""
        folders = {entry.label: self.run(entry) for entry in self.entries()}
        return {label: folder for label, folder in folders.items() if folder.exists()}

    def remove_report(self) -> None:
        """Delete the list of runs and the report, and the folder too unless it holds anything else."""
        for name in (*_REPORT_FILES, INDEX):
            remove(self.path / name)
        with contextlib.suppress(OSError):
            self.path.rmdir()

    def write_entries(self, entries: Sequence[SweepEntry]) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        stored = {"runs": [entry.model_dump() for entry in entries]}
        write_whole(self.path / INDEX, jsonl.encode(stored, indent=2))

    def version(self) -> object:
        """Return a value that changes whenever the list of runs does, or the records of any of them."""
        run_versions = [RunFolder(file.parent).version() for file in sorted(self.path.glob("*/run.json"))]
        return (self.path / INDEX).lstat().st_mtime_ns, *run_versions


def sweeps_in(directory: Path) -> dict[str, SweepFolder]:
    """Return the sweeps in a directory by name, the newest first."""
    indexes = sorted(directory.glob(f"*/{INDEX}"), key=lambda path: path.lstat().st_mtime, reverse=True)
    sweeps = {}
    for index in indexes:
        folder = index.parent
        if not (folder.name.startswith(".") or RunFolder(folder).exists()):
            sweeps[folder.name] = SweepFolder(folder)
    return sweeps
