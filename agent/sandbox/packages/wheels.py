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
from common import MEGABYTE, NEW_PROCESS_GROUP, kill_tree, sizes, wait
from tools import ToolError

MAX_SECONDS = 600
_CHECK_SECONDS = 0.25  # not more often, since each check measures all of pip's files
_RUN_PIP = Path(__file__).with_name("run_pip.py")
_OPTIONS = "--only-binary :all: --no-input --no-user --disable-pip-version-check --retries 1 --quiet"
_REASONS = {
    # What pip's log holds, and what the model is told. The first that matches counts.
    "No module named pip": "this Python has no pip",
    "only wheels are installed": "it needs a package that has no wheel",
    "No space left": "the disk is full",
    "Retrying|ConnectionError|timed out": "the package index cannot be reached (no internet?)",
    "ResolutionImpossible": "no wheel of it fits the versions that are already installed",
    "No matching distribution": "the package index has no wheel of that name and version for this Python",
}


def normalized(name: str) -> str:
    """Return a package's name in the one spelling that pip compares."""
    return re.sub(r"[-_.]+", "-", name).lower()


@functools.cache
def app_versions() -> dict[str, str]:
    """Return the version of each package that the app has, by name."""
    return versions_in(sys.path)


def versions_in(folders: list[str]) -> dict[str, str]:
    """Return the packages in these folders. As with an import, the first folder wins."""
    versions: dict[str, str] = {}
    for package in metadata.distributions(path=folders):
        fields = package.metadata
        if "Name" in fields:
            versions.setdefault(normalized(fields["Name"]), fields["Version"])
    return versions


def install(
    requirements: list[str], pins: dict[str, str], target: Path, max_mb: int, check: Callable[[], None]
) -> None:
    """Put into `target` what the requirements need and the app lacks, or raise ToolError.

    `pins` has the versions that must be chosen, by name. `check` can give up by raising an exception.
    """
    deadline = time.monotonic() + MAX_SECONDS
    with workspace() as scratch:

        def check_limits() -> None:
            check()
            if time.monotonic() > deadline:
                raise ToolError(f"it took more than {MAX_SECONDS} s")
            if sum(sizes(scratch).values()) > max_mb * MEGABYTE:
                raise ToolError(f"it needs more than the {max_mb} MB that are left (SANDBOX_DISK_MB)")

        # With --target alone, pip would install numpy and the like a second time.
        missing = _missing_packages(requirements, pins | app_versions(), scratch, check_limits)
        target.mkdir(exist_ok=True)
        if missing:
            _pip(["--no-deps", "--target", str(target), *missing], scratch, check_limits)


def _missing_packages(
    requirements: list[str], pins: dict[str, str], scratch: Path, check: Callable[[], None]
) -> list[str]:
    """Ask pip what it would add to the app's own packages, and return each as `name==version`."""
    constraints = [f"{name}=={version}\n" for name, version in pins.items()]
    (scratch / "pins.txt").write_text("".join(constraints), "utf-8")
    _pip(["--dry-run", "--report", "plan.json", "--constraint", "pins.txt", *requirements], scratch, check)
    plan = json.loads((scratch / "plan.json").read_bytes())
    missing = []
    for package in plan["install"]:
        if package["is_direct"]:
            raise ToolError("it depends on a URL")
        fields = package["metadata"]
        missing.append(f"{fields['name']}=={fields['version']}")
    return missing


def _pip(arguments: list[str], scratch: Path, check: Callable[[], None]) -> None:
    """Run `pip install` with the user's own pip settings, such as their index."""
    command = [sys.executable, "-P", str(_RUN_PIP), "install", *_OPTIONS.split(), *arguments]
    variables = os.environ | {"PYTHONPATH": _path_for_pip()}
    for name in ("TMPDIR", "TEMP", "TMP"):
        variables[name] = str(scratch)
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
                wait(lambda: pip.poll() is not None, check=check, interval=_CHECK_SECONDS)
            finally:
                if pip.poll() is None:
                    kill_tree(pip)
        if pip.returncode != 0:
            log.seek(0)
            raise ToolError(_reason(log.read()))


def _path_for_pip() -> str:
    """Return the PYTHONPATH that pip needs. A virtual environment may lack pip, but Python has its wheel."""
    if importlib.util.find_spec("pip"):
        return ""
    standard_library = Path(sysconfig.get_path("stdlib"))
    for wheel in standard_library.glob("ensurepip/_bundled/pip-*.whl"):
        return str(wheel)
    return ""


def _reason(log: str) -> str:
    """Say why pip failed. Its own words can hold the address of a private index, so they are not used."""
    for pattern, reason in _REASONS.items():
        if re.search(pattern, log):
            return reason
    return "pip failed"
