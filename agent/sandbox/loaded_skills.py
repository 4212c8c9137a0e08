"""In the worker: shows a skill that the code has loaded, and lets the code import its scripts."""

import contextlib
import importlib
import sys
from pathlib import Path
from typing import Any

SKILLS_FOLDER = ".skills"
"""Where a question's folder has its skills. Being hidden, they do not count among the code's own files."""


def is_skill(tool_name: str, result: Any) -> bool:
    """Whether a call loaded a skill. A user's own tool can have the same name."""
    return tool_name == "skill" and isinstance(result, dict) and result.keys() == {"instructions", "folder"}


def show(result: dict[str, str], workspace: Path) -> str:
    """Print the instructions, since a model may forget to. Return "", so that its own print adds nothing."""
    print(result["instructions"])
    _allow_import(workspace / result["folder"])
    return ""


def allow_imports(workspace: Path) -> None:
    """Let a new process import the skills that were loaded before it started."""
    with contextlib.suppress(OSError):
        for folder in sorted((workspace / SKILLS_FOLDER).iterdir()):
            _allow_import(folder)


def _allow_import(folder: Path) -> None:
    """Add a skill's folders at the end of the path, where they can hide no installed package."""
    for path in (folder / "scripts", folder):
        if str(path) not in sys.path:
            sys.path.append(str(path))
    importlib.invalidate_caches()
