"""Makes `multiprocessing` and `ProcessPoolExecutor` work in the sandbox, where /dev/shm is closed."""

import os
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

SIGNAL = "process.signal"
"""The name under which the app is asked to signal a process. No tool can have it."""
_SHARED_BETWEEN_PROCESSES = 1
_MAX_CPUS = 8  # a pool starts a process for each, and a container sees all of its host's

AskToSignal = Callable[[int, int], dict[str, Any]]
"""Asks the app to send a process a signal. The reply's `value` says whether it did."""


def allow_pools(after_import: Callable[..., None], ask_to_signal: AskToSignal) -> None:
    """Change `os` now, and `multiprocessing` when it is imported."""
    _limit_cpu_count()
    if sys.platform != "win32":
        after_import("multiprocessing.context", _always_fork)
        _signal_through(ask_to_signal)
    if sys.platform == "linux":
        after_import("multiprocessing.synchronize", _use_unnamed_semaphores)
        after_import("multiprocessing.heap", _avoid_dev_shm)


def _limit_cpu_count() -> None:
    count = min(os.cpu_count() or 1, _MAX_CPUS)
    for name in ("cpu_count", "process_cpu_count"):
        if hasattr(os, name):
            setattr(os, name, lambda: count)


def _avoid_dev_shm(heap: Any) -> None:
    """Have shared arrays and values kept in the temporary folder."""
    heap.Arena._dir_candidates.clear()


def _always_fork(context: Any) -> None:
    """Start every process by forking. A new Python would not have the functions that the steps defined."""
    fork = context._concrete_contexts["fork"]
    context._concrete_contexts.update(spawn=fork, forkserver=fork)
    context._default_context._default_context = fork


def _use_unnamed_semaphores(synchronize: Any) -> None:
    """Keep each semaphore in memory that forked processes share, and not in a file under /dev/shm."""
    import ctypes
    import mmap

    libc = ctypes.CDLL(None)
    original = synchronize._multiprocessing
    semaphore_type: Any = type("SemLock", (original.SemLock,), {})  # a subclass can hold the memory

    def create(kind: int, value: int, max_value: int, name: str, unlink: bool) -> Any:
        memory = mmap.mmap(-1, mmap.PAGESIZE)
        address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        if libc.sem_init(ctypes.c_void_p(address), _SHARED_BETWEEN_PROCESSES, value) != 0:
            raise ValueError("invalid value for a semaphore")
        semaphore = semaphore_type._rebuild(address, kind, max_value, None)
        semaphore.memory = memory
        return semaphore

    replacement = SimpleNamespace(**vars(original))
    replacement.SemLock = create
    synchronize._multiprocessing = replacement


def _signal_through(ask_to_signal: AskToSignal) -> None:
    """Where the sandbox may send no signal, as before Linux 6.12, the app ends its processes for it."""
    real_kill = os.kill

    def kill(pid: int, number: int, /) -> None:
        try:
            real_kill(pid, number)
        except PermissionError:
            if not ask_to_signal(pid, number).get("value"):
                raise

    os.kill = kill
