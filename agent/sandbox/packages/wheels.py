"""Runs pip to unpack wheels into a folder. No code of a package runs, and the app's own are not changed."""

import functools
import importlib.util
import json
import os
import re
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

from agent.sandbox.workspace import workspace
from common import NEW_PROCESS_GROUP, kill_tree, sizes
from tools import ToolError

MAX_SECONDS = 600
_POLL_SECONDS = 0.25
_RUN_PIP = Path(__file__).with_name("run_pip.py")
_OPTIONS = "--only-binary :all: --no-input --no-user --disable-pip-version-check --retries 1 --quiet"


def normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


@functools.cache
def app_versions() -> dict[str, str]:
    """Return the version of each package that the app has, by name."""
    return versions_in(sys.path)


def versions_in(folders: list[str]) -> dict[str, str]:
    """Return the packages in these folders. As with an import, the first folder wins."""
    found = [package.metadata for package in metadata.distributions(path=folders)]
    return {normalized(fields["Name"]): fields["Version"] for fields in reversed(found) if "Name" in fields}


def install(
    requirements: list[str], pins: dict[str, str], target: Path, max_mb: int, check: Callable[[], None]
) -> None:
    """Put into `target` what the requirements need and the app lacks. `check` raises to give up."""
    end = time.monotonic() + MAX_SECONDS
    with workspace() as scratch:

        def check_limits() -> None:
            check()
            if time.monotonic() > end:
                raise ToolError(f"it took more than {MAX_SECONDS} s")
            if sum(sizes(scratch).values()) > max_mb * 2**20:
                raise ToolError(f"it needs more than the {max_mb} MB that are left (SANDBOX_DISK_MB)")

        lines = [f"{name}=={version}\n" for name, version in (pins | app_versions()).items()]
        (scratch / "pins.txt").write_text("".join(lines), "utf-8")
        # With --target alone, pip would install numpy and the like a second time.
        options = ["--dry-run", "--report", "plan.json", "--constraint", "pins.txt"]
        _pip([*options, *requirements], scratch, check_limits)
        plan = json.loads((scratch / "plan.json").read_bytes())["install"]
        if any(item["is_direct"] for item in plan):
            raise ToolError("it depends on a URL")
        target.mkdir(exist_ok=True)
        if missing := [f"{item['metadata']['name']}=={item['metadata']['version']}" for item in plan]:
            _pip(["--no-deps", "--target", str(target), *missing], scratch, check_limits)


def _pip(arguments: list[str], scratch: Path, check: Callable[[], None]) -> None:
    """Run `pip install` with the user's own pip settings, such as their index."""
    # A virtual environment may have no pip, but Python comes with a wheel of it.
    bundled = Path(sysconfig.get_path("stdlib")).glob("ensurepip/_bundled/pip-*.whl")
    path = "" if importlib.util.find_spec("pip") else str(next(bundled, ""))
    variables = os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch)) | {"PYTHONPATH": path}
    command = [sys.executable, "-P", str(_RUN_PIP), "install", *_OPTIONS.split(), *arguments]
    with (scratch / "pip.log").open("w+", encoding="utf-8", errors="replace") as log:
        with subprocess.Popen(
            command,
            cwd=scratch,
            env=variables,
            stdin=subprocess.PIPE,  # it closes when we are killed, and pip then ends
            stdout=log,
            stderr=log,
            creationflags=NEW_PROCESS_GROUP,
        ) as pip:
            try:
                while pip.poll() is None:
                    check()
                    time.sleep(_POLL_SECONDS)
            finally:
                if pip.poll() is None:
                    kill_tree(pip)
        if pip.returncode:
            log.seek(0)
            raise ToolError(_reason(log.read()))


def _reason(log: str) -> str:
    """Say why pip failed. Its own words can hold the address of a private index, so they are not used."""
    reasons = {
        "No module named pip": "this Python has no pip",
        "only wheels are installed": "it needs a package that has no wheel",
        "No space left": "the disk is full",
        "Retrying|ConnectionError|timed out": "the package index cannot be reached (no internet?)",
        "ResolutionImpossible": "no wheel of it fits the versions that are already installed",
        "No matching distribution": "the package index has no wheel of that name and version for this Python",
    }
    return next((reason for sign, reason in reasons.items() if re.search(sign, log)), "pip failed")
