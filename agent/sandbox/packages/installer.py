"""Decides what one question's code may install, and installs it."""

import contextlib
import os
import re
import shlex
import shutil
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from agent.runtime.limits import Limits
from agent.runtime.prompts import render
from agent.sandbox.level import level
from agent.sandbox.packages import wheels
from agent.sandbox.packages.listed import cached_folder, listed, package_cache
from agent.sandbox.startup.sandbox_packages import FOLDERS_FILE
from agent.sandbox.workspace import workspace
from common import MEGABYTE, move, sizes, wait, write_whole
from settings import Settings
from tools import ToolError

_MAX_LISTED_MB = 2048
_MAX_QUOTED_CHARS = 200

_VERSION = r"(?:[<>]=?|[=!~]=)[\w.*+]+"  # as in >=1.2
_REQUIREMENT = re.compile(
    rf"""
    (?P<name> [a-z\d][\w.-]* )
    (?P<extras> \[[\w,-]+\] )?
    (?P<version> {_VERSION} (?:,{_VERSION})* )?
    """,
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
# pip would take a name with one of these endings for a file.
_ARCHIVE = re.compile(r"(?i)\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma)(\[[\w,-]*\])?$")
# Options that models write out of habit, and that change nothing here.
_IGNORED_OPTION = re.compile(
    r"-[qUvy]+|--(quiet|upgrade|user|no-cache-dir|no-input|break-system-packages|disable-pip-version-check"
    r"|prefer-binary|no-warn-script-location|root-user-action=ignore)"
)


@dataclass(frozen=True)
class _Requirement:
    name: str
    details: str
    """What follows the name: extras and versions, as in `[excel]>=2`. Usually empty."""


class Installer:
    """One question's packages. Listed ones go to the shared cache, and others to the question's own folder.

    The sandbox can read both and write neither. It imports from the folders that FOLDERS_FILE names.
    """

    def __init__(self, settings: Settings, limits: Limits) -> None:
        self._settings = settings
        self._limits = limits
        self._cleanup = contextlib.ExitStack()
        self.folder = self._cleanup.enter_context(workspace())
        self._folders_in_use: list[str] = []
        self._lock = threading.Lock()
        with contextlib.suppress(OSError):  # it must exist before the sandbox starts, to be readable there
            package_cache().mkdir(parents=True, exist_ok=True)
        self._has_cache = package_cache().is_dir()
        for name in ("pip", "pip3"):
            _write_pip_command(self.folder / name)

    def words_for_import(self, module: str) -> list[str]:
        """Return the words for `install` that `import module` stands for: none, unless it is a listed one."""
        if module in listed().modules:
            return [listed().modules[module]]
        return []

    def install(self, words: Sequence[str]) -> str:
        """Do `pip install` with these words. Return what the code is told, or raise that as a ToolError."""
        requirements = [word for word in words if not _IGNORED_OPTION.fullmatch(word)]
        try:
            with self._lock:
                installed = self._install_all(requirements)
        except ToolError as error:
            raise _failure(words, str(error)) from None
        except OSError as error:
            raise _failure(words, error.strerror) from None
        return render("packages.installed", names=" ".join(installed))

    def close(self) -> None:
        """Delete the question's own packages."""
        self._cleanup.close()

    def _install_all(self, texts: list[str]) -> list[str]:
        """Install the requirements, and return each as `name-version`."""
        if not texts:
            raise ToolError(render("packages.plain_names"))
        allowed = level().allowed_packages(self._settings)
        versions_before = self._versions()
        names = []
        for_own_folder = []
        for text in texts:
            requirement = _parse(text, versions_before)
            names.append(requirement.name)
            # Extras and versions count only where the code may install anything.
            any_version_will_do = allowed != "any" or not requirement.details
            if requirement.name in versions_before and any_version_will_do:
                continue
            _check_allowed(requirement.name, allowed)
            if any_version_will_do and self._use_listed(requirement.name, allowed):
                continue
            for_own_folder.append(requirement.name + requirement.details)
        if for_own_folder:
            self._use(self._install_in_own_folder(for_own_folder, self._versions()))
        versions = self._versions()
        return [f"{name}-{versions.get(name, '')}" for name in names]

    def _use_listed(self, name: str, allowed: str) -> bool:
        """Give the code a listed package at its pinned version. Return False if pip is to choose one."""
        if name not in listed().names:
            return False
        try:
            self._use(self._install_listed(name))
        except ToolError:  # the pinned version may have no wheel for this platform
            if allowed == "listed":
                raise
            return False
        return True

    def _install_listed(self, name: str) -> Path:
        """Return the folder of a listed package, which is installed unless the cache has it."""
        folder = cached_folder(name)
        if folder.is_dir():
            return folder
        if not self._has_cache:
            return self._install_in_own_folder([name], listed().versions)
        # The lock is outside the cache, where a sandbox could open it and hold it.
        lock = FileLock(package_cache().with_name("locks") / folder.name)
        with self._limits.clock_stopped(), contextlib.ExitStack() as cleanup:
            self._limits.check()
            wait(lambda: _try_to_acquire(lock), check=self._limits.check)
            cleanup.callback(lock.release)
            if not folder.is_dir():  # another question may have installed it meanwhile
                self._install_in_cache(name, folder)
        return folder

    def _install_in_cache(self, name: str, folder: Path) -> None:
        """Install under another name and then rename, so that no question sees half a package."""
        for abandoned in package_cache().glob(f"{folder.name}.*.part"):  # left by a process that was killed
            shutil.rmtree(abandoned, ignore_errors=True)
        partial = folder.with_name(f"{folder.name}.{os.getpid()}.part")
        try:
            wheels.install([name], listed().versions, partial, _MAX_LISTED_MB, self._limits.check)
            move(partial, folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def _install_in_own_folder(self, requirements: list[str], pins: dict[str, str]) -> Path:
        folder = self.folder / str(len(self._folders_in_use))
        shutil.rmtree(folder, ignore_errors=True)  # left by an install that failed
        megabytes_used = sum(sizes(self.folder).values()) // MEGABYTE
        megabytes_left = self._settings.sandbox_disk_mb - megabytes_used
        wheels.install(requirements, pins, folder, megabytes_left, self._limits.check)
        return folder

    def _use(self, folder: Path) -> None:
        """Let the code import from a folder."""
        self._folders_in_use.append(str(folder))
        write_whole(self.folder / FOLDERS_FILE, "\n".join(self._folders_in_use).encode())

    def _versions(self) -> dict[str, str]:
        """Return the version of each package that the code can import now, by name."""
        return wheels.versions_in(self._folders_in_use) | wheels.app_versions()


def _parse(text: str, installed: dict[str, str]) -> _Requirement:
    """Read one word of a pip command. Raise ToolError for a URL, a path or an option."""
    match = _REQUIREMENT.fullmatch(text.replace(" ", ""))
    if not match or _ARCHIVE.search(match[0]):
        raise ToolError(render("packages.plain_names"))
    name = wheels.normalized(match["name"])
    if name not in installed:
        name = listed().modules.get(match["name"], name)  # a module's name, as in `pip install sklearn`
    details = match[0].removeprefix(match["name"])
    return _Requirement(name, details)


def _check_allowed(name: str, allowed: str) -> None:
    if allowed == "none":
        raise ToolError(render("packages.not_allowed", offered=[]))
    if allowed == "listed" and name not in listed().names:
        raise ToolError(render("packages.not_allowed", offered=listed().names))


def _failure(words: Sequence[str], reason: str | None) -> ToolError:
    names = " ".join(words)[:_MAX_QUOTED_CHARS]
    return ToolError(render("packages.failed", names=names, reason=reason))


def _try_to_acquire(lock: BaseFileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    return True


def _write_pip_command(path: Path) -> None:
    """Give the sandbox's shell a `pip`, which this Python may not have as a program."""
    if sys.platform == "win32":  # a batch file cannot spell every path, and our Python is first on PATH
        path.with_suffix(".cmd").write_text("@python -m pip %*\n", "ascii")
    else:
        path.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m pip "$@"\n', "utf-8")
        path.chmod(0o755)
