"""Have one reader read files in a process of its own, and keep what it made of each."""

import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TIMED = Path("benchmarks", "readers", "timed.py")

# The readers' names
OURS = "ours"
BEFORE = "before"  # ours, as an earlier run with --save found them
PEERS = ("markitdown", "trafilatura", "docling")

_ERROR_CHARS = 2000


@dataclass(frozen=True)
class Reading:
    """What one reader made of one file."""

    text: str
    error: str
    seconds: float
    """Of CPU time."""
    found: dict[str, bool]
    """For each phrase that was looked for, whether `find=` found it."""


@dataclass
class Readings:
    """What one reader made of all its files."""

    start_up: float
    """In seconds of CPU time."""
    files: dict[str, Reading]
    """By the file's name."""

    @classmethod
    def load(cls, path: Path) -> "Readings":
        saved = json.loads(path.read_bytes())
        files = {name: Reading(**reading) for name, reading in saved["files"].items()}
        return cls(saved["start_up"], files)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)))

    def keep_best_times(self, another_round: "Readings") -> None:
        """Take over each time that was shorter in another round."""
        self.start_up = min(self.start_up, another_round.start_up)
        for name, reading in another_round.files.items():
            if reading.seconds < self.files[name].seconds:
                self.files[name] = replace(self.files[name], seconds=reading.seconds)


def read_files(
    reader: str,
    files: list[Path],
    phrases: dict[Path, list[str]] | None = None,
    python: str = sys.executable,
    tree: Path = ROOT,
    script: Path = TIMED,
) -> Readings:
    """Have one process read the files, and look for the `phrases` that are given for any of them.

    The process runs `script` in the checkout at `tree`. By default that is the checkout's own timed.py, which
    knows how to start its readers.
    """
    phrases = phrases or {}
    with tempfile.TemporaryDirectory() as folder_name:
        folder = Path(folder_name)
        job = {
            "warm_up": _warm_up_copies(files, folder),
            "files": {str(file): phrases.get(file, []) for file in files},
        }
        job_file = folder / "job.json"
        job_file.write_text(json.dumps(job))
        result_file = folder / "result.json"

        command = [python, "-I", script, reader, job_file, result_file]
        process = subprocess.run(command, cwd=tree, capture_output=True, text=True, errors="replace")
        if process.returncode:
            sys.exit(f"{reader} could not be run:\n{process.stderr[-_ERROR_CHARS:]}")
        return Readings.load(result_file)


def _warm_up_copies(files: list[Path], folder: Path) -> list[str]:
    """Copy the smallest file of each type. They are read first, so that loading libraries is start-up."""
    largest_first = sorted(files, key=lambda file: file.stat().st_size, reverse=True)
    smallest_by_suffix = {file.suffix: file for file in largest_first}
    copies = []
    for suffix, file in smallest_by_suffix.items():
        copy = shutil.copyfile(file, folder / f"first{suffix}")
        copies.append(str(copy))
    return copies
