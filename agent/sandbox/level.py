"""Says how well code is confined on this machine, by starting a sandbox and asking it."""

import functools
import sys
from dataclasses import dataclass

from agent.sandbox.process import ConfinedProcess
from agent.sandbox.workspace import workspace
from settings import Settings

_KEEPS = {"landlock": "files outside the task (no Landlock)", "seccomp": "the network (no seccomp)"}


@dataclass(frozen=True)
class Level:
    protections: tuple[str, ...]

    @property
    def full(self) -> bool:
        return len(self.protections) == len(_KEEPS)

    def __str__(self) -> str:
        if self.full:
            return "full (Landlock and seccomp)"
        lacking = " or ".join(what for name, what in _KEEPS.items() if name not in self.protections)
        name = "partial" if self.protections else "basic"
        return (
            f"{name}: limits, a clean environment and Python's own checks apply, but this {sys.platform} "
            f"system cannot keep determined code from {lacking}"
        )


@functools.cache
def level() -> Level:
    with workspace() as folder:
        process = ConfinedProcess(folder, Settings())
        process.kill()
    return Level(tuple(process.protections))
