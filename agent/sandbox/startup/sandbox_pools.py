"""Makes `multiprocessing` and `ProcessPoolExecutor` work in the sandbox, where /dev/shm is closed."""

import os
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

SIGNAL = "process.signal"
"""The name under which the app is asked to signal a process. No tool can have it."""
_MOST_CPUS = 8  # a pool starts a process for each, and a container sees all of its host's


def allow_pools(after_import: Callable[..., None], signal: Callable[[int, int], dict[str, Any]]) -> None:
    cpus = min(os.cpu_count() or 1, _MOST_CPUS)
    vars(os).update({name: lambda: cpus for name in ("cpu_count", "process_cpu_count") if hasattr(os, name)})
    if sys.platform != "win32":
        after_import("multiprocessing.context", _always_fork)
        _signal_through(signal)
    if sys.platform == "linux":
        after_import("multiprocessing.synchronize", _use_unnamed_semaphores)
        after_import("multiprocessing.heap", lambda heap: heap.Arena._dir_candidates.clear())


def _always_fork(context: Any) -> None:
    """A process that starts afresh would not have the functions that the steps defined."""
    fork = context._concrete_contexts["fork"]
    context._concrete_contexts.update(spawn=fork, forkserver=fork)
    context._default_context._default_context = fork


def _use_unnamed_semaphores(synchronize: Any) -> None:
    """Keep each semaphore in memory that forked processes share, and not in a file under /dev/shm."""
    import ctypes
    import mmap

    libc, original = ctypes.CDLL(None), synchronize._multiprocessing
    semaphore_type: Any = type("SemLock", (original.SemLock,), {})  # a subclass can hold the memory

    def create(kind: int, value: int, most: int, name: str, unlink: bool) -> Any:
        memory = mmap.mmap(-1, mmap.PAGESIZE)
        address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        if libc.sem_init(ctypes.c_void_p(address), 1, value):
            raise ValueError("invalid value for a semaphore")
        semaphore = semaphore_type._rebuild(address, kind, most, None)
        semaphore.memory = memory
        return semaphore

    synchronize._multiprocessing = SimpleNamespace(**vars(original) | {"SemLock": create})


def _signal_through(signal: Callable[[int, int], dict[str, Any]]) -> None:
    """Where the sandbox may send no signal, as before Linux 6.12, the app ends its processes for it."""
    kill = os.kill

    def kill_own(pid: int, number: int, /) -> None:
        try:
            kill(pid, number)
        except PermissionError:
            if not signal(pid, number).get("value"):
                raise

    os.kill = kill_own
