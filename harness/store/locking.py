"""Lets one process at a time write to a run's folder, and says why a folder cannot be written to."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from common import FileInUse
from harness.store.run_paths import path_in
from settings import UserError

LOCK_FILE = ".lock"
_LEAST_FREE_BYTES = 2**16


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create the folder if need be, and hold its lock. Raise UserError if another run holds it."""
    if folder.is_file():
        raise UserError(f"{folder} is a file, and a run is a folder. Use another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path_in(folder, LOCK_FILE)).acquire(timeout=0)
    except Timeout:
        raise UserError(f"{folder} is in use by a run that is still going. Stop it, or wait.") from None
    with lock:
        yield


def check_writable(folder: Path) -> None:
    """Raise UserError if the disk is full, so that nothing is paid for that could not be saved."""
    try:
        # Asking for the free space would miss a quota, so a write is tried.
        with tempfile.TemporaryFile(dir=folder, prefix=".") as file:
            file.write(os.urandom(_LEAST_FREE_BYTES))
    except OSError as error:
        raise write_error(folder, error) from None


def write_error(folder: Path, error: OSError) -> UserError:
    """Return the error to raise when a write to a run has failed."""
    if isinstance(error, FileInUse):
        return UserError(str(error))
    return UserError(
        f"{folder} cannot be written to ({error.strerror}). Make room on the disk, then try again."
    )
