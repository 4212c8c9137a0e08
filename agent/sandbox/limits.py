"""Watches a sandbox's total memory, processes and files, which the kernel only limits one by one."""

import contextlib
import functools
import sys
from pathlib import Path

import psutil

from common import sizes
from settings import Settings

MAX_PROCESSES = 64
MAX_FILES = 50_000
_SHARE_OF_MEMORY = 0.75  # the rest is for the app, which the system would otherwise be apt to kill
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_memory_in_use: dict["ResourceLimits", int] = {}


class ResourceLimits:
    """One sandbox's limits, and its share of the memory that all sandboxes use together."""

    def __init__(self, workspace: Path | None, settings: Settings) -> None:
        self._workspace, self._settings = workspace, settings
        self._files_at_start = self._files()

    def passed(self, family: list[psutil.Process]) -> str | None:
        """Return why the sandbox made of these processes must be ended, or None."""
        settings = self._settings
        used = _memory_in_use[self] = sum(_memory(process, len(family) > 1) for process in family)
        everyones = list(_memory_in_use.values())
        if len(family) > MAX_PROCESSES:
            return f"it started more than {MAX_PROCESSES} processes"
        if used > settings.sandbox_memory_mb * 2**20:
            return f"it used more than {settings.sandbox_memory_mb} MB of memory"
        if sum(everyones) > shared_memory() and used == max(everyones):
            return f"the machine ran short of memory, and its {used >> 20} MB were the most in use"
        # Only growth counts, so that a new process can still delete what the last one left.
        (count, size), (count_before, size_before) = self._files(), self._files_at_start
        if count > max(MAX_FILES, count_before) or size > max(settings.sandbox_disk_mb * 2**20, size_before):
            return f"its files passed {settings.sandbox_disk_mb} MB or {MAX_FILES} in number"
        return None

    def close(self) -> None:
        _memory_in_use.pop(self, None)

    def _files(self) -> tuple[int, int]:
        found = sizes(self._workspace, folders_too=True) if self._workspace else {}
        return len(found), sum(found.values())


@functools.cache
def shared_memory() -> int:
    """Return the bytes that all sandboxes may use. A container sees its host's memory, but has less."""
    limits = [psutil.virtual_memory().total]
    for name in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(name).read_text()))
    return int(min(limits) * _SHARE_OF_MEMORY)


def _memory(process: psutil.Process, shared: bool) -> int:
    """Return a process's memory. What a pool's processes share is divided among them, where Linux says."""
    if shared and sys.platform == "linux":
        with contextlib.suppress(psutil.Error):
            return process.memory_full_info().pss
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0
