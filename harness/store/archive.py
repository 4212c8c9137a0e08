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


def runs_in(directory: Path) -> dict[str, RunFolder]:
    """Return the runs in a directory by name, the newest first."""
    found = sorted(directory.glob("*/run.json"), key=lambda path: -path.lstat().st_mtime)
    return {
        path.parent.name: RunFolder(path.parent) for path in found if not path.parent.name.startswith(".")
    }


def make_current(folder: RunFolder) -> RunFolder:
    """Move a run to the folder that the page resumes. The run that was there is set aside."""
    source = folder.info()["source"]
    if source not in ("course", "practice"):
        raise UserError(
            f"The page runs only the course and practice. Resume this one with: run --out {folder.path}"
        )
    current = RunFolder(folder.path.with_name(source))
    if current.path != folder.path:
        moving.set_aside(current)
        moving.move_run(folder, current)
    return current


def pack(folder: RunFolder, target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(path for top in folder.contents() for path in ordinary_files(top)):
            if not path.name.startswith("."):
                archive.write(path, Path(folder.path.name, path.relative_to(folder.path)))


def unpack(file: Path, directory: Path, room: float = math.inf) -> RunFolder:
    """Unpack a run's ZIP into a new folder in `directory`, whole or not at all. `room` is in bytes."""
    directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory, prefix=".upload-", ignore_cleanup_errors=True) as scratch:
        try:
            unpacked = RunFolder(_extract(file, Path(scratch, "run"), min(room, MAX_UNPACKED_MB * 2**20)))
            source = unpacked.info()["source"]
            unpacked.tasks()
        except (zipfile.BadZipFile, zlib.error, RuntimeError, NotImplementedError, EOFError, ValueError):
            raise UserError(f"{file.name} is damaged, or is not a ZIP of a run folder.") from None
        stem = source if source in ("course", "practice", "gaia") else "uploaded"
        names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, _MAX_FILES))
        target = next(directory / name for name in names if not (directory / name).exists())
        move(unpacked.path, target)
    return RunFolder(target)


def _extract(file: Path, target: Path, room: float) -> Path:
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        if len(members) > _MAX_FILES or sum(member.file_size for member in members) > room:
            raise UserError(
                f"There is room for a run of {room / 2**20:.0f} MB and {_MAX_FILES:,} files, and no more."
            )
        for member in members:
            if not is_inside(member.filename) and not member.is_dir():
                raise UserError(f"{file.name} holds {member.filename[:200]!r}, which is no part of a run.")
        archive.extractall(target)  # zipfile makes no links
    tops = [path.parent for path in target.rglob("run.json")]
    if not tops:
        raise UserError(f"{file.name} holds no run.json. Upload a ZIP of a whole run folder.")
    runs = [top for top in tops if not set(top.parents) & set(tops)]  # a run's repeats are inside it
    if runs[1:]:
        raise UserError(f"{file.name} holds {len(runs)} runs. Make a ZIP of each, and upload them in turn.")
    return runs[0]
