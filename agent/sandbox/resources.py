"""Watches a sandbox's total memory, processes and files, which the kernel only limits one by one."""

import contextlib
import functools
import sys
from dataclasses import dataclass
from pathlib import Path

import psutil

from common import MEGABYTE, sizes
from settings import Settings

MAX_PROCESSES = 64
MAX_FILES = 50_000
_SHARE_OF_MEMORY = 0.75  # the rest is for the app, which the system would otherwise be apt to kill
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_memory_by_sandbox: dict["ResourceLimits", int] = {}


@dataclass(frozen=True)
class _DiskUse:
    file_count: int
    total_bytes: int


class ResourceLimits:
    """One sandbox's limits, and its share of the memory that all sandboxes use together."""

    def __init__(self, workspace: Path | None, settings: Settings) -> None:
        """Without a `workspace`, files are not watched."""
        self._workspace = workspace
        self._settings = settings
        self._disk_at_start = self._disk_use()

    def reason_to_end(self, family: list[psutil.Process]) -> str | None:
        """Return why the sandbox made of these processes must be ended, or None."""
        settings = self._settings
        memory = sum(_memory_of(process, is_shared=len(family) > 1) for process in family)
        _memory_by_sandbox[self] = memory
        memory_of_all = list(_memory_by_sandbox.values())
        if len(family) > MAX_PROCESSES:
            return f"it started more than {MAX_PROCESSES} processes"
        if memory > settings.sandbox_memory_mb * MEGABYTE:
            return f"it used more than {settings.sandbox_memory_mb} MB of memory"
        if sum(memory_of_all) > shared_memory() and memory == max(memory_of_all):
            return f"the machine ran short of memory, and its {memory // MEGABYTE} MB were the most in use"
        if self._has_too_many_files():
            return f"its files passed {settings.sandbox_disk_mb} MB or {MAX_FILES} in number"
        return None

    def close(self) -> None:
        _memory_by_sandbox.pop(self, None)

    def _has_too_many_files(self) -> bool:
        # Only growth counts, so that a new process can still delete what the last one left.
        max_count = max(MAX_FILES, self._disk_at_start.file_count)
        max_bytes = max(self._settings.sandbox_disk_mb * MEGABYTE, self._disk_at_start.total_bytes)
        disk = self._disk_use()
        return disk.file_count > max_count or disk.total_bytes > max_bytes

    def _disk_use(self) -> _DiskUse:
        if self._workspace is None:
            return _DiskUse(file_count=0, total_bytes=0)
        size_by_path = sizes(self._workspace, folders_too=True)
        return _DiskUse(file_count=len(size_by_path), total_bytes=sum(size_by_path.values()))


@functools.cache
def shared_memory() -> int:
    """Return the bytes that all sandboxes may use. A container sees its host's memory, but has less."""
    limits = [psutil.virtual_memory().total]
    for name in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(name).read_text()))
    return int(min(limits) * _SHARE_OF_MEMORY)


def _memory_of(process: psutil.Process, is_shared: bool) -> int:
    """Return a process's memory. What a pool's processes share is divided among them, where Linux says."""
    if is_shared and sys.platform == "linux":
        with contextlib.suppress(psutil.Error):
            return process.memory_full_info().pss
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0
