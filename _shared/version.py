"""Which gaia-agent this is."""

import contextlib
import subprocess
import tomllib
from importlib import metadata
from pathlib import Path

_ROOT = Path(__file__).parents[1]


def release() -> str:
    """A Space runs from its files, without being installed."""
    with contextlib.suppress(OSError, ValueError, KeyError):
        return str(tomllib.loads((_ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"])
    with contextlib.suppress(metadata.PackageNotFoundError):
        return metadata.version("gaia-agent")
    return "unknown"


def code_version() -> str:
    """The release and, in a checkout, the commit."""
    if (_ROOT / ".git").exists():
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            command = ["git", "describe", "--always", "--dirty"]
            described = subprocess.run(command, cwd=_ROOT, capture_output=True, text=True, check=True)
            return f"{release()}+{described.stdout.strip()}"
    return release()
