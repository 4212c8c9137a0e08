"""Lists run folders, and packs one as a ZIP file to move it between a laptop and a Space."""

import math
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import IO

from common import move
from harness.store import moving
from harness.store.run_folder import RunFolder
from harness.store.run_paths import is_inside, ordinary_files
from settings import UserError

MAX_UNPACKED_MB = 1024
_MAX_FILES = 50_000
_MB = 2**20
_RUN_BY_THE_PAGE = ("course", "practice")
_SOURCES_THAT_NAME_A_FOLDER = (*_RUN_BY_THE_PAGE, "gaia")
_SIGNS_OF_DAMAGE = (zipfile.BadZipFile, zlib.error, RuntimeError, NotImplementedError, EOFError, ValueError)


def runs_in(directory: Path) -> dict[str, RunFolder]:
    """Return the runs in a directory by name, the newest first."""
    run_files = sorted(directory.glob("*/run.json"), key=lambda path: path.lstat().st_mtime, reverse=True)
    runs = {}
    for run_file in run_files:
        folder = run_file.parent
        if not folder.name.startswith("."):
            runs[folder.name] = RunFolder(folder)
    return runs


def make_current(folder: RunFolder) -> RunFolder:
    """Move a run to the folder that the page resumes. The run that was there is set aside."""
    source = folder.info()["source"]
    if source not in _RUN_BY_THE_PAGE:
        raise UserError(
            f"The page runs only the course and practice. Resume this one with: run --out {folder.path}"
        )
    current = RunFolder(folder.path.with_name(source))
    if current.path != folder.path:
        moving.set_aside(current)
        moving.move_run(folder, current)
    return current


def pack(folder: RunFolder, target: IO[bytes]) -> None:
    """Write a ZIP of the run's own files, without links or hidden files."""
    files: list[Path] = []
    for part in folder.contents():
        files += ordinary_files(part)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(files):
            if not file.name.startswith("."):
                name_in_zip = Path(folder.path.name, file.relative_to(folder.path))
                archive.write(file, name_in_zip)


def unpack(file: Path, directory: Path, free_bytes: float = math.inf) -> RunFolder:
    """Unpack a run's ZIP into a new folder in `directory`, whole or not at all."""
    directory.mkdir(parents=True, exist_ok=True)
    max_bytes = min(free_bytes, MAX_UNPACKED_MB * _MB)
    with tempfile.TemporaryDirectory(dir=directory, prefix=".upload-", ignore_cleanup_errors=True) as scratch:
        extracted = Path(scratch, "run")
        try:
            _extract(file, extracted, max_bytes)
            run = _only_run_in(extracted, file.name)
            source = run.info()["source"]
            run.tasks()  # which refuses a damaged tasks.jsonl
        except _SIGNS_OF_DAMAGE:
            raise UserError(f"{file.name} is damaged, or is not a ZIP of a run folder.") from None
        target = _unused_folder(directory, source)
        move(run.path, target)
    return RunFolder(target)


def _extract(file: Path, target: Path, max_bytes: float) -> None:
    """Extract a ZIP. Raise UserError first if it is too large, or if a name in it leads elsewhere."""
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        unpacked_bytes = sum(member.file_size for member in members)
        if len(members) > _MAX_FILES or unpacked_bytes > max_bytes:
            raise UserError(
                f"There is room for a run of {max_bytes / _MB:.0f} MB and {_MAX_FILES:,} files, and no more."
            )
        for member in members:
            if not is_inside(member.filename) and not member.is_dir():
                raise UserError(f"{file.name} holds {member.filename[:200]!r}, which is no part of a run.")
        archive.extractall(target)  # zipfile makes no links


def _only_run_in(extracted: Path, zip_name: str) -> RunFolder:
    """Return the run, at any depth, among a ZIP's files. Raise UserError unless there is exactly one."""
    folders = {run_file.parent for run_file in extracted.rglob("run.json")}
    runs = [folder for folder in folders if folders.isdisjoint(folder.parents)]  # the others are repeats
    if not runs:
        raise UserError(f"{zip_name} holds no run.json. Upload a ZIP of a whole run folder.")
    if len(runs) > 1:
        raise UserError(f"{zip_name} holds {len(runs)} runs. Make a ZIP of each, and upload them in turn.")
    return RunFolder(runs[0])


def _unused_folder(directory: Path, source: str) -> Path:
    """Return a path for an uploaded run. If `course` is taken, that is `course-2`, and so on."""
    name = source if source in _SOURCES_THAT_NAME_A_FOLDER else "uploaded"
    path = directory / name
    number = 1
    while path.exists():
        number += 1
        path = directory / f"{name}-{number}"
    return path
