"""In the worker: translates file names after `os.chdir`, since the tools still work in the task's folder."""

import contextlib
import os
from pathlib import Path
from typing import Any


def for_tool(argument: Any, workspace: Path) -> Any:
    """Return the name of a file in the current folder as its path from the workspace."""
    if isinstance(argument, list):
        return [for_tool(item, workspace) for item in argument]
    if isinstance(argument, str | Path):
        with contextlib.suppress(OSError, ValueError):
            path = Path(argument)
            if not path.is_absolute() and path.is_file():
                return path.resolve().relative_to(workspace).as_posix()
    return argument


def for_code(name: str, workspace: Path) -> str:
    """Return the name of a file in the workspace as its path from the current folder."""
    return os.path.relpath(workspace / name)


def has_moved(workspace: Path) -> bool:
    """Whether the code has changed to another folder."""
    try:
        return Path.cwd() != workspace
    except OSError:  # the current folder was deleted
        return False
