"""Runs a Python module so that it ends, with all that it started, when its parent does: even by kill -9."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

_STDIN = 0
_WAIT_SECONDS = 0.2
# The names are those of the Windows headers.
_JOB_OBJECT_EXTENDED_LIMIT_INFORMATION = 9
_JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE = 0x2000
_PROCESS_TERMINATE = 0x1
_PROCESS_SET_QUOTA = 0x100


def run(module: str, arguments: list[str], folder: Path) -> int:
    """Run the module, which must first call `hold_on`, and return its status. It prints to our stderr."""
    python = getattr(sys, "_base_executable", sys.executable)  # not that of a .venv which it may rebuild
    command = [python, "-m", module, *arguments]
    child = subprocess.Popen(
        command, cwd=folder, stdin=subprocess.PIPE, stdout=sys.stderr, start_new_session=True
    )
    assert child.stdin
    with child, contextlib.ExitStack() as at_the_end:
        if sys.platform == "win32":
            _put_in_job(child.pid, at_the_end)
        else:
            at_the_end.callback(_kill_group, child.pid)
        child.stdin.write(b"\n")  # lets `hold_on` return
        child.stdin.flush()
        while child.poll() is None:  # on Windows, Ctrl-C would not end a wait that has no timeout
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(_WAIT_SECONDS)
    return child.returncode


def hold_on() -> None:
    """In the module that `run` started: wait until it is tied to its parent."""
    if not os.read(_STDIN, 1):
        sys.exit(1)
    if sys.platform != "win32":
        threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    os.read(_STDIN, 1)  # returns when the parent's end of the pipe closes
    _kill_group(os.getpid())


def _kill_group(leader: int) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def _put_in_job(pid: int, at_the_end: contextlib.ExitStack) -> None:
    """Put a process in a Windows job, whose members are killed when our handle to the job closes."""
    if sys.platform != "win32":
        return
    import ctypes
    from ctypes.wintypes import DWORD, HANDLE

    class ExtendedLimits(ctypes.Structure):  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, on 64-bit Windows
        _fields_ = (("time_limits", ctypes.c_int64 * 2), ("flags", DWORD), ("others", ctypes.c_byte * 124))

    kernel = ctypes.WinDLL("kernel32")
    kernel.CreateJobObjectW.restype = HANDLE
    kernel.OpenProcess.restype = HANDLE
    job = HANDLE(kernel.CreateJobObjectW(None, None))
    at_the_end.callback(kernel.CloseHandle, job)
    limits = ExtendedLimits(flags=_JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
    kind = _JOB_OBJECT_EXTENDED_LIMIT_INFORMATION
    kernel.SetInformationJobObject(job, kind, ctypes.byref(limits), ctypes.sizeof(limits))
    process = HANDLE(kernel.OpenProcess(_PROCESS_TERMINATE | _PROCESS_SET_QUOTA, False, pid))
    kernel.AssignProcessToJobObject(job, process)
    kernel.CloseHandle(process)
