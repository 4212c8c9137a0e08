"""Helpers that several packages share: files, threads, child processes, keys and the version."""

import concurrent.futures
import contextlib
import contextvars
import errno
import importlib
import math
import os
import queue
import secrets
import shutil
import signal
import stat
import subprocess
import sys
import threading
import time
import tomllib
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

import psutil
from pydantic import SecretStr

T = TypeVar("T")
_Awaited = threading.Event | Future[Any] | queue.Queue[Any] | Callable[[], object] | None

MEGABYTE = 2**20

NEW_PROCESS_GROUP: int = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
"""Popen's `creationflags` that keep the user's Ctrl-C from a child. Windows ignores `start_new_session`."""

_ROOT = Path(__file__).parent
_OPEN_FILES_ARE_LOCKED = sys.platform == "win32"
_LONGEST_PATH = 259 if sys.platform == "win32" else sys.maxsize
_POLL_SECONDS = 0.05
_LOCK_TRIES = 250
_LOCK_PAUSE_SECONDS = 0.02
_FOLDER_NOT_EMPTY = 145  # Windows' error while a deleted file that is still open stays in its folder


class FileInUse(PermissionError):
    """A file or folder that Windows would not let us use, even after a wait."""

    def __str__(self) -> str:
        return f"{self.filename} is open in another program, or is read-only. Close it there, then try again."


def when_free(path: Path, operation: Callable[[], T]) -> T:
    """Do an operation on a file or folder, and wait up to five seconds if Windows says that it is in use.

    Windows refuses to replace, rename or delete what anyone has open, and to open what is being replaced.
    The page, a virus scanner or OneDrive lets go in a moment. Excel does not, which raises FileInUse.
    """
    for _ in range(_LOCK_TRIES):
        try:
            return operation()
        except OSError as error:
            if not _means_in_use(error):
                raise
        time.sleep(_LOCK_PAUSE_SECONDS)
    raise FileInUse(errno.EACCES, "a file is open in another program", str(path))


def _means_in_use(error: OSError) -> bool:
    if not _OPEN_FILES_ARE_LOCKED:
        return False
    return isinstance(error, PermissionError) or getattr(error, "winerror", 0) == _FOLDER_NOT_EMPTY


def write_whole(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Write a file so that readers see the old content or the new, never a part."""
    partial = path.with_name(f".{secrets.token_hex(8)}.part")
    if isinstance(content, bytes):
        content = [content]
    try:
        with partial.open("wb") as file:
            file.writelines(content)
        when_free(path, lambda: partial.replace(path))
    except FileNotFoundError:
        _check_length(path)
        _check_length(partial)
        raise
    finally:
        with contextlib.suppress(OSError):
            remove(partial)


def _check_length(path: Path) -> None:
    """Raise a clear error for a path that is too long for Windows, which only says that it is not found."""
    if len(str(path.absolute())) > _LONGEST_PATH:
        reason = (
            f"Windows allows a path {_LONGEST_PATH} characters. "
            "Give the file a shorter name, or set RUNS_DIR to a short path such as C:\\runs"
        )
        raise OSError(errno.ENAMETOOLONG, reason, str(path))


def read_whole(path: Path) -> bytes:
    """Read a file that another thread or program may be replacing with `write_whole`."""
    return when_free(path, path.read_bytes)


def move(source: Path, target: Path) -> None:
    """Give a file or folder a new path on the same disk, whole or not at all.

    If Windows refuses, `shutil.move` copies instead, and then deletes only a part of the original.
    """
    when_free(source, lambda: source.replace(target))


def move_all(sources: Iterable[Path], folder: Path) -> None:
    """Move files and folders into a folder on the same disk. If one cannot be moved, all are put back."""
    with contextlib.ExitStack() as undo:
        for source in sources:
            target = folder / source.name
            if os.path.lexists(target):
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target))
            move(source, target)
            undo.callback(move, target, source)
        undo.pop_all()


def remove(path: Path) -> None:
    """Delete a file, or a folder with all that it holds, if it is there. Links are not followed."""

    def delete() -> None:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, onerror=_delete_read_only)
        else:
            path.unlink(missing_ok=True)

    when_free(path, delete)


def _delete_read_only(delete: Callable[..., Any], name: str, failure: Any) -> None:
    """Try again without the read-only mark, which stops Windows, and which OneDrive puts on folders."""
    if sys.platform != "win32" or delete not in (os.unlink, os.rmdir) or Path(name).is_symlink():
        _kind, error, _traceback = failure
        raise error
    Path(name).chmod(stat.S_IWRITE)
    delete(name)


def sizes(folder: Path, folders_too: bool = False) -> dict[Path, int]:
    """Return the size of each file at any depth. Links are not followed."""
    size_by_path = {}
    for parent, folder_names, file_names in os.walk(folder):
        names = file_names
        if folders_too:
            names = file_names + folder_names
        for name in names:
            path = Path(parent, name)
            with contextlib.suppress(OSError):
                size_by_path[path] = path.lstat().st_size
    return size_by_path


def descendants(process: psutil.Process) -> list[psutil.Process]:
    """Return the processes that this one started, at any depth. There are none once it has ended."""
    try:
        return process.children(recursive=True)
    except psutil.Error:
        return []


def kill_all(processes: Iterable[psutil.Process], except_pid: int) -> None:
    """Kill those of the processes that are still running, apart from one."""
    for process in processes:
        if process.pid != except_pid:
            with contextlib.suppress(psutil.Error):
                process.kill()


def kill_tree(child: "subprocess.Popen[bytes]", family: Iterable[psutil.Process] = ()) -> None:
    """Kill `child`, all that it started and the processes in `family`. Wait until `child` has ended."""
    others = list(family)
    if child.poll() is None:
        with contextlib.suppress(psutil.Error):  # its descendants may have left its process group
            others += descendants(psutil.Process(child.pid))
    kill_all(others, except_pid=child.pid)
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    child.wait()


def bearer(key: SecretStr | None) -> Callable[[Any], Any] | None:
    """Return a key as `auth` for requests. A plain header could be replaced by the user's .netrc file."""
    if key is None or not key.get_secret_value():
        return None

    def sign(request: Any) -> Any:
        request.headers["Authorization"] = f"Bearer {key.get_secret_value()}"
        return request

    return sign


def in_thread(function: Callable[[], T]) -> Future[T]:
    """Start a function in a daemon thread, which unlike a pool's thread lets the program exit."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    context = contextvars.copy_context()  # so that OpenTelemetry's spans in the thread keep their parent
    threading.Thread(target=context.run, args=[run], daemon=True).start()
    return future


def wait(
    until: _Awaited = None,
    *,
    seconds: float = math.inf,
    check: Callable[[], None] = lambda: None,
    interval: float = _POLL_SECONDS,
) -> bool:
    """Wait for something to happen, and return whether it did within `seconds`.

    Args:
        until: An event to be set, a future to be done, or a queue to hold an item, which is left in it.
            These end the wait at once. It can also be a function, which is asked until it returns
            something true. Without it, this is a sleep.
        seconds: The longest time to wait.
        check: Called as the wait begins, and again and again. It cancels the wait by raising an exception.
        interval: The seconds between two calls of `check`, or of an `until` that is a function.
    """
    deadline = time.monotonic() + seconds
    pause = 0.0
    while not _happens_within(until, pause):
        check()
        seconds_left = deadline - time.monotonic()
        if seconds_left <= 0:
            return False
        pause = min(seconds_left, interval)
    return True


def _happens_within(until: _Awaited, seconds: float) -> bool:
    if isinstance(until, threading.Event):
        return until.wait(seconds)
    if isinstance(until, Future):
        concurrent.futures.wait([until], seconds)
        return until.done()
    if isinstance(until, queue.Queue):
        with until.not_empty:
            return until.not_empty.wait_for(lambda: len(until.queue) > 0, seconds)
    time.sleep(seconds)
    return until is not None and bool(until())


def import_smolagents() -> None:
    """Import smolagents, but stop it from loading the first `.env` above its own folder.

    With `.venv` inside a clone, that clone's keys would outrank the `.env` of the folder that the user is in.
    """
    was_set = "PYTHON_DOTENV_DISABLED" in os.environ
    os.environ.setdefault("PYTHON_DOTENV_DISABLED", "1")
    try:
        importlib.import_module("smolagents")
    finally:
        if not was_set:
            os.environ.pop("PYTHON_DOTENV_DISABLED", None)


def new_run_name() -> str:
    """Return a folder name that sorts by time, and that no other run has."""
    return f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"


def release() -> str:
    """Return the version number, from pyproject.toml if it is there, as on a Space."""
    with contextlib.suppress(OSError, ValueError, KeyError):
        pyproject = tomllib.loads((_ROOT / "pyproject.toml").read_text("utf-8"))
        return str(pyproject["project"]["version"])
    with contextlib.suppress(metadata.PackageNotFoundError):
        return metadata.version("gaia-agent")
    return "unknown"


def code_version() -> str:
    """Return the version number and, in a checkout, the commit."""
    if (_ROOT / ".git").exists():
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            command = ["git", "describe", "--always", "--dirty"]
            described = subprocess.run(command, cwd=_ROOT, capture_output=True, check=True)
            commit = described.stdout.decode(errors="replace").strip()
            return f"{release()}+{commit}"
    return release()


def retrying_session(retries: int, backoff_seconds: float, longest_wait: int) -> Any:
    """Return a `requests.Session` that repeats any request after a network error, a 429 or a 5xx."""
    import requests
    import urllib3

    class Retry(urllib3.Retry):
        def get_backoff_time(self) -> float:
            return super().get_backoff_time() or backoff_seconds  # urllib3 would make the first retry at once

        def parse_retry_after(self, retry_after: str) -> float:
            with contextlib.suppress(urllib3.exceptions.InvalidHeader):  # which would end the retries
                return super().parse_retry_after(retry_after)
            return 0

    retry = Retry(
        retries,
        allowed_methods=None,
        status_forcelist=(429, *range(500, 600)),
        backoff_factor=backoff_seconds,
        retry_after_max=longest_wait,
        raise_on_status=False,
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
    return session
