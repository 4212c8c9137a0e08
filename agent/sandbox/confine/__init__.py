"""Runs first in the child, while it has one thread: gives up everything that the task does not need.

`linux`, `macos` and `windows` have what each kernel offers. `python_guard` stands in for the rest.
"""

import contextlib
import sys
from pathlib import Path

from agent.sandbox.confine.protection import Access, Protection
from agent.sandbox.confine.python_guard import guard_files_and_network, guard_programs_and_native_code


def confine(
    workspace: str,
    readable: list[str],
    protections: list[str],
    guard_files: bool,
    restricted: bool,
    memory_bytes: int,
    file_bytes: int,
) -> list[str]:
    """Confine this process and its future children. Return those `protections` that passed their probe.

    `guard_files` adds Python's checks on files and sockets, and `restricted` those on programs and ctypes.
    """
    access = Access(Path(workspace), [Path(path) for path in readable])
    _limit_resources(memory_bytes, file_bytes)
    offered = _prepare_system()
    in_force = []
    for name in protections:
        with contextlib.suppress(Exception):  # the kernel or a library may lack it
            offered[name].apply(access)
            if offered[name].probe(access):
                in_force.append(name)
    if guard_files:
        guard_files_and_network(access)
    if restricted:
        guard_programs_and_native_code(access)
    return in_force


def _prepare_system() -> dict[str, Protection]:
    """Do what this system needs first, and return the protections that it offers."""
    if sys.platform == "win32":
        from agent.sandbox.confine import windows

        return windows.PROTECTIONS
    if sys.platform == "linux":
        from agent.sandbox.confine import linux

        linux.drop_capabilities()
        return linux.PROTECTIONS
    from agent.sandbox.confine import macos

    return macos.PROTECTIONS


def _limit_resources(memory_bytes: int, file_bytes: int) -> None:
    """Have the kernel limit memory and file size where it can. The parent watches both in any case."""
    if sys.platform == "win32":
        return
    import resource

    limits = {resource.RLIMIT_DATA: memory_bytes, resource.RLIMIT_FSIZE: file_bytes, resource.RLIMIT_CORE: 0}
    for kind, limit in limits.items():
        with contextlib.suppress(ValueError, OSError):  # already lower, or unsupported
            resource.setrlimit(kind, (limit, limit))
