"""Confines this process on Windows: a job that allows no further process, and a low integrity level.

Neither keeps it from reading files or from using the network. Windows could do that only if we changed the
permissions on the user's Python. The app itself calls `end_with_this_process` and `open_to_low_integrity`.
"""

import contextlib
import ctypes
import functools
import os
import subprocess
import sys
from collections.abc import Iterator
from ctypes import wintypes
from pathlib import Path

from agent.sandbox.confine.protection import Access, Protection, is_refused

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_security = ctypes.WinDLL("advapi32", use_last_error=True)
_kernel.CreateJobObjectW.restype = wintypes.HANDLE
_kernel.OpenProcess.restype = wintypes.HANDLE

# The names are those of the Windows headers.
_CURRENT_PROCESS = wintypes.HANDLE(-1)
_PROCESS_TERMINATE = 0x1
_PROCESS_SET_QUOTA = 0x100
_JOB_OBJECT_LIMIT_ACTIVE_PROCESS = 0x8
_JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE = 0x2000
_JOB_OBJECT_EXTENDED_LIMIT_INFORMATION = 9
_TOKEN_ADJUST_DEFAULT = 0x80
_TOKEN_INTEGRITY_LEVEL = 25
_SE_GROUP_INTEGRITY = 0x20
_SE_FILE_OBJECT = 1
_LABEL_SECURITY_INFORMATION = 0x10
_SDDL_REVISION_1 = 1
_ERROR_NOT_ENOUGH_QUOTA = 1816

_LOW_INTEGRITY = "S-1-16-4096"
_WRITABLE_AT_LOW_INTEGRITY = "S:(ML;OICI;NW;;;LW)"  # OICI: also the files and folders inside


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set_sizes", ctypes.c_size_t * 2),
        ("max_processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("priority_and_scheduling", wintypes.DWORD * 2),
    )


class _JobLimits(ctypes.Structure):
    _fields_ = (
        ("basic", _BasicLimits),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory_limits", ctypes.c_size_t * 4),
    )


class _IntegrityLabel(ctypes.Structure):
    _fields_ = (("level", ctypes.c_void_p), ("attributes", wintypes.DWORD))


@contextlib.contextmanager
def end_with_this_process(pid: int) -> Iterator[None]:
    """Have Windows end that process when this block ends, or when we are killed before that."""
    with contextlib.ExitStack() as cleanup:
        limits = _BasicLimits(flags=_JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
        job = cleanup.enter_context(_job(limits))
        handle = _check(_kernel.OpenProcess(_PROCESS_TERMINATE | _PROCESS_SET_QUOTA, 0, pid))
        process = wintypes.HANDLE(handle)
        cleanup.callback(_kernel.CloseHandle, process)
        _check(_kernel.AssignProcessToJobObject(job, process))
        yield


@functools.cache  # once, before code has run there and could have linked to a file of the user's
def open_to_low_integrity(workspace: Path) -> None:
    """Let a process of low integrity write in a temporary folder of ours."""
    descriptor = ctypes.c_void_p()
    parse = _security.ConvertStringSecurityDescriptorToSecurityDescriptorW
    _check(parse(_WRITABLE_AT_LOW_INTEGRITY, _SDDL_REVISION_1, ctypes.byref(descriptor), None))
    try:
        label = ctypes.c_void_p()
        unused = ctypes.byref(wintypes.BOOL())
        _check(_security.GetSecurityDescriptorSacl(descriptor, unused, ctypes.byref(label), unused))
        error = _security.SetNamedSecurityInfoW(
            str(workspace), _SE_FILE_OBJECT, _LABEL_SECURITY_INFORMATION, None, None, None, label
        )
        if error:
            raise ctypes.WinError(error)
    finally:
        _kernel.LocalFree(descriptor)


def _forbid_processes(_: Access) -> None:
    """Join a job that holds one process. Our handle is then closed, so the limit cannot be changed."""
    with _job(_BasicLimits(flags=_JOB_OBJECT_LIMIT_ACTIVE_PROCESS, max_processes=1)) as job:
        _check(_kernel.AssignProcessToJobObject(job, _CURRENT_PROCESS))


def _processes_are_forbidden(_: Access) -> bool:
    try:
        subprocess.run([sys.executable, "-I", "-S", "-c", ""], stdin=subprocess.DEVNULL, check=False)
    except OSError as error:
        return error.winerror == _ERROR_NOT_ENOUGH_QUOTA
    return False


def _lower_integrity(_: Access) -> None:
    """Give up writing to the user's files and registry, and reading other processes' memory."""
    level = ctypes.c_void_p()
    _check(_security.ConvertStringSidToSidW(_LOW_INTEGRITY, ctypes.byref(level)))
    label = _IntegrityLabel(level, _SE_GROUP_INTEGRITY)
    size = ctypes.sizeof(label) + _security.GetLengthSid(level)
    token = wintypes.HANDLE()
    _check(_security.OpenProcessToken(_CURRENT_PROCESS, _TOKEN_ADJUST_DEFAULT, ctypes.byref(token)))
    try:
        _check(_security.SetTokenInformation(token, _TOKEN_INTEGRITY_LEVEL, ctypes.byref(label), size))
    finally:
        _kernel.CloseHandle(token)


def _integrity_is_low(access: Access) -> bool:
    def write_beside_workspace() -> None:
        path = access.workspace.with_name(f"gaia-probe-{os.getpid()}")
        path.touch()
        path.unlink()

    return is_refused(write_beside_workspace)


@contextlib.contextmanager
def _job(basic: _BasicLimits) -> Iterator[wintypes.HANDLE]:
    """Yield a new job object with these limits, and close our handle to it afterwards."""
    handle = _check(_kernel.CreateJobObjectW(None, None))
    job = wintypes.HANDLE(handle)
    try:
        limits = _JobLimits(basic)
        kind = _JOB_OBJECT_EXTENDED_LIMIT_INFORMATION
        _check(_kernel.SetInformationJobObject(job, kind, ctypes.byref(limits), ctypes.sizeof(limits)))
        yield job
    finally:
        _kernel.CloseHandle(job)


def _check(result: int | None) -> int:
    """Return the result of a Windows call, or raise its error if the result is zero."""
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


PROTECTIONS = {
    "job": Protection(_forbid_processes, _processes_are_forbidden),
    "low_integrity": Protection(_lower_integrity, _integrity_is_low),
}
