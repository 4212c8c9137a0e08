"""What the files for Linux, macOS and Windows each provide: protections that can be applied and probed."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")


@dataclass(frozen=True)
class Access:
    """The files that a confined process may use."""

    workspace: Path
    """The folder in which it may read and write."""
    readable: list[Path]
    """The installed software, which it may read and run."""


@dataclass(frozen=True)
class Protection:
    """One thing that a process can ask the kernel to deny it."""

    apply: Callable[[Access], None]
    probe: Callable[[Access], bool]
    """Tries something that should now be denied, and says whether it was."""


def is_refused(action: Callable[[], object]) -> bool:
    """Do the action, and say whether the system denied it."""
    try:
        action()
    except PermissionError:
        return True
    return False
