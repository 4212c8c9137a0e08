"""Finds out which of the kernel's protections work on this machine, and what the code may therefore do."""

import contextlib
import functools
import itertools
import sys
import threading
from dataclasses import dataclass

from agent.sandbox.process import START_SECONDS, ConfinedProcess, Confinement
from agent.sandbox.workspace import workspace
from settings import Settings, UserError

OFFERED = {"linux": ("landlock", "seccomp"), "darwin": ("seatbelt",), "win32": ("job", "low_integrity")}
_NAMES = {
    "landlock": "Landlock",
    "seccomp": "seccomp",
    "seatbelt": "Seatbelt",
    "job": "a job object",
    "low_integrity": "low integrity",
}
_finding = threading.Lock()


@dataclass(frozen=True)
class Level:
    """The kernel's protections that passed their probes here, and under which Python works."""

    protections: tuple[str, ...]

    @property
    def confines_files(self) -> bool:
        return "landlock" in self.protections or "seatbelt" in self.protections

    @property
    def confines_network(self) -> bool:
        return "seccomp" in self.protections or "seatbelt" in self.protections

    @property
    def full(self) -> bool:
        """Whether the kernel confines both files and the network."""
        return self.confines_files and self.confines_network

    def restricts(self, settings: Settings) -> bool:
        """Whether the code is kept from programs, native code and unlisted packages."""
        return not (self.confines_files or settings.sandbox_trusted)

    def allowed_packages(self, settings: Settings) -> str:
        """Return what the code may install: "any", "listed" or "none"."""
        if self.restricts(settings) and settings.sandbox_packages == "any":
            return "listed"
        return settings.sandbox_packages

    def confinement(self, settings: Settings, own_folder: bool = False) -> Confinement:
        """Return how to confine a process. With `own_folder`, it works in a folder of the user's."""
        protections = list(self.protections)
        if "job" in protections and settings.sandbox_trusted:
            protections.remove("job")
        if "low_integrity" in protections and own_folder:  # we would have to change its permissions
            protections.remove("low_integrity")
        return Confinement(tuple(protections), guard_files=not self.full, restricted=self.restricts(settings))

    def describe(self, settings: Settings) -> str:
        """Return the level's name and what it means, for the user."""
        in_force = " and ".join(_NAMES[name] for name in self.protections)
        if self.full:
            return f"full ({in_force})"
        if self.confines_files:
            return f"partial ({in_force}): the system confines files, but only Python guards the network"
        if in_force:
            in_force += ", with Python's checks"
        else:
            in_force = "Python's checks"
        if self.restricts(settings):
            return (
                f"restricted ({in_force}): this system does not confine files, so the code gets no shell, "
                "no ctypes and only listed packages"
            )
        return f"trusted ({in_force}): SANDBOX_TRUSTED allows programs, which can read your files"


@dataclass(frozen=True)
class _Trial:
    """How a process fared under some protections."""

    protections: tuple[str, ...]
    """Those that passed their probes."""
    failed_checks: set[str]
    """The ordinary work that Python then could not do."""


def level() -> Level:
    """Return this machine's level. The first call tries the protections in a sandbox of its own."""
    with _finding:
        return _find_level()


@functools.cache
def _find_level() -> Level:
    """Try all the protections together, then fewer, until Python works as well as under its own checks."""
    offered = OFFERED.get(sys.platform, ())
    for count in range(len(offered), 0, -1):
        for protections in itertools.combinations(offered, count):
            with contextlib.suppress(UserError):  # it crashed, or it hung
                trial = _try(protections)
                if _python_works(trial):
                    return Level(trial.protections)
    return Level(())


def _python_works(trial: _Trial) -> bool:
    """Whether nothing failed in the trial, apart from what also fails without the kernel's protections."""
    if not trial.failed_checks:
        return True
    return trial.failed_checks <= _try(protections=()).failed_checks


def _try(protections: tuple[str, ...]) -> _Trial:
    """Start a process with these protections, and have it check Python. Raise UserError if it cannot.

    It uses a new folder. In a question's folder, code could make the checks fail in order to be let out.
    """
    confinement = Confinement(protections, guard_files=not protections, restricted=False, is_trial=True)
    with (
        workspace() as folder,
        contextlib.closing(ConfinedProcess(folder, Settings(), confinement)) as process,
    ):
        process.request(op="check")
        reply = process.receive(START_SECONDS)
    if "failed" not in reply:
        raise UserError("Python did not work in the sandbox.")
    return _Trial(process.protections, set(reply["failed"]))
