"""The `.venv` folder: what it holds, whether it works, and how it is emptied of what installers put there."""

import contextlib
import csv
import dataclasses
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from machine import requirements

# Prints where a Python's packages go, and then what its compiled packages must have been built for.
_DESCRIBE_PYTHON = """
import importlib.machinery, json, os, sys
print(json.dumps(sys.prefix))
print(importlib.machinery.EXTENSION_SUFFIXES[0], os.uname().machine if hasattr(os, "uname") else "")
"""
_INTERPRETER = re.compile(r"pythonw?[\d.]*t?(\.exe)?")


@dataclass(frozen=True)
class SetUpRecord:
    """What the last set-up did. Its `fingerprint` is empty until it has finished."""

    python_kind: str = ""
    location: str = ""
    fingerprint: str = ""
    for_tests: bool = False
    left_out: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class PythonInfo:
    """What a Python says of itself. Both texts are empty if it does not run."""

    prefix: str = ""
    """The folder that it installs packages in."""
    kind: str = ""
    """Its version and platform. Pythons of one kind can use the same compiled packages."""


class VenvFolder:
    """A virtual environment, which may be missing or broken. Our own files are in its `set-up` folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if os.name == "nt":
            self.programs = path / "Scripts"
            self.python = str(self.programs / "python.exe")
        else:
            self.programs = path / "bin"
            self.python = str(self.programs / "python")
        self.own_files = path / "set-up"
        self.plan = self.own_files / "plan.txt"  # the versions that uv chose
        self.downloads = self.own_files / "downloads"  # kept after a failure, for the next try
        self.made_here = self.own_files / "made-here"  # tells it from, say, a conda environment
        self._record = self.own_files / "record.json"

    def record(self) -> SetUpRecord:
        """Return what the last set-up did, or an empty record if that is not known."""
        try:
            fields = json.loads(self._record.read_bytes())
            return SetUpRecord(**fields)
        except (OSError, ValueError, TypeError):
            return SetUpRecord()

    def save(self, record: SetUpRecord) -> None:
        self._record.write_text(json.dumps(dataclasses.asdict(record)), encoding="utf-8")

    def python_kind(self) -> str:
        """Return the kind of the folder's Python, or "" if it does not run, or would install elsewhere."""
        python = describe_python(self.python)
        if python.prefix and Path(python.prefix).resolve() == self.path.resolve():
            return python.kind
        return ""

    def is_whole(self) -> bool:
        """Whether a set-up finished here, with a Python that still runs, and pip is still there."""
        record = self.record()
        if not record.fingerprint or record.location != str(self.path):
            return False
        has_pip = any((site / "pip" / "__main__.py").is_file() for site in self.site_packages())
        return has_pip and self.python_kind() == record.python_kind

    def is_ours_to_change(self) -> bool:
        """Whether it is a virtual environment of this folder: not a link to one, nor something else."""
        if self.path.resolve() != self.path or self.path.is_file():
            return False
        is_empty = all(path == self.own_files for path in self.path.glob("*"))
        return is_empty or self.made_here.exists() or (self.path / "pyvenv.cfg").is_file()

    def site_packages(self) -> list[Path]:
        return [*self.path.glob("lib/python*/site-packages"), *self.path.glob("Lib/site-packages")]

    def packages(self) -> dict[str, metadata.Distribution]:
        """Return the installed packages by name. Their files are read, so the Python need not run."""
        return {_name_of(info): metadata.Distribution.at(info) for info in self._package_infos()}

    def added_by_user(self) -> list[str]:
        """Return a requirement for each package that someone asked for and the project does not need."""
        lines = ["pip", "setuptools", requirements.PROJECT, *requirements.everything(for_tests=True)]
        for path in (requirements.PINS, self.plan):
            with contextlib.suppress(FileNotFoundError):
                lines += path.read_text(encoding="utf-8").splitlines()
        ours = {requirements.package_name(line) for line in lines}
        added = []
        for name, package in sorted(self.packages().items()):
            was_asked_for = package.read_text("REQUESTED") is not None  # and is no mere dependency
            if was_asked_for and name not in ours:
                added.append(_requirement_for(name, package))
        return added

    def remove_package(self, name: str) -> None:
        """Delete the files that a package lists as its own, and then that list."""
        for info in self._package_infos():
            if _name_of(info) != name:
                continue
            for path in _files_of(info):
                if path.is_relative_to(self.path) and not path.is_relative_to(info) and path.is_file():
                    path.unlink()
            shutil.rmtree(info)

    def remove_packages(self) -> None:
        """Delete every package, with its byte-code. Whatever else is in the folder stays."""
        for name in self.packages():
            self.remove_package(name)
        for site in self.site_packages():
            for parent, _, _ in os.walk(site, topdown=False):
                if Path(parent).name == "__pycache__":
                    shutil.rmtree(parent)
                with contextlib.suppress(OSError):  # it is not empty
                    Path(parent).rmdir()

    def remove_interpreter(self) -> None:
        for path in self.programs.glob("python*"):
            if _INTERPRETER.fullmatch(path.name):
                path.unlink()

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Wait until no other set-up works on the folder. The system frees the lock of a killed process."""
        self.own_files.mkdir(parents=True, exist_ok=True)
        with (self.own_files / "lock").open("ab") as file:
            _lock(file.fileno())
            yield

    def _package_infos(self) -> list[Path]:
        """Return each installed package's `.dist-info` folder."""
        infos: list[Path] = []
        for site in self.site_packages():
            infos += site.glob("*.dist-info")
        return infos


def describe_python(python: str) -> PythonInfo:
    """Run a Python, and return its prefix and kind."""
    command = [python, "-I", "-c", _DESCRIBE_PYTHON]
    try:
        output = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout
        *_other_lines, prefix, kind = output.decode(errors="replace").splitlines()
        return PythonInfo(json.loads(prefix), kind.strip())
    except (OSError, ValueError, subprocess.CalledProcessError):
        return PythonInfo()


def _lock(descriptor: int) -> None:
    """Wait for the lock on an open file. Closing the file frees it."""
    if sys.platform == "win32":
        import msvcrt

        while True:
            with contextlib.suppress(OSError):  # each try gives up after ten seconds
                msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
                return
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX)


def _files_of(info: Path) -> list[Path]:
    """Return the files that a package's `.dist-info` folder lists, in the first column of its RECORD."""
    listing = metadata.Distribution.at(info).read_text("RECORD") or ""
    files = []
    for row in csv.reader(listing.splitlines()):
        if row:
            files.append(Path(os.path.normpath(info.parent / row[0])))
    return files


def _name_of(info: Path) -> str:
    return requirements.package_name(info.name.partition("-")[0])


def _requirement_for(name: str, package: metadata.Distribution) -> str:
    """Return the name, or the address for a package that came from one: its name may be a stranger's."""
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    if "vcs_info" in origin:
        return f"{origin['vcs_info']['vcs']}+{origin['url']}"
    if origin.get("dir_info", {}).get("editable"):
        return f"-e {origin['url']}"
    return str(origin.get("url", name))
