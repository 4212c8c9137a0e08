"""Decides what one question's code may install, installs it, and records that in the trace."""

import contextlib
import os
import re
import shlex
import shutil
import sys
import threading
import time
from pathlib import Path

from filelock import FileLock, Timeout

from agent.runtime.attempt import Attempt
from agent.runtime.prompts import render
from agent.runtime.recorded_calls import Call
from agent.sandbox.level import level
from agent.sandbox.packages import wheels
from agent.sandbox.packages.listed import cache, cached_folder, listed
from agent.sandbox.startup.sandbox_packages import FOLDERS_FILE, INSTALL
from agent.sandbox.workspace import workspace
from common import move, sizes, write_whole
from tools import ToolError

_MAX_LISTED_MB = 2048
_VERSION = r"(?:[<>]=?|[=!~]=)[\w.*+]+"
_REQUIREMENT = re.compile(rf"([a-z\d][\w.-]*)(\[[\w,-]+\])?({_VERSION}(?:,{_VERSION})*)?", re.ASCII | re.I)
_ARCHIVE = re.compile(r"(?i)\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma)(\[[\w,-]*\])?$")
_IGNORED_OPTION = re.compile(
    r"-[qUvy]+|--(quiet|upgrade|user|no-cache-dir|no-input|break-system-packages|disable-pip-version-check"
    r"|prefer-binary|no-warn-script-location|root-user-action=ignore)"
)


class Installer:
    """One question's packages. Listed ones go to the shared cache, and others to the question's own folder.

    The sandbox can read both and write neither. It imports from the folders that FOLDERS_FILE names.
    """

    def __init__(self, attempt: Attempt, cleanup: contextlib.ExitStack) -> None:
        self.folder = cleanup.enter_context(workspace())
        self._settings, self._limits = attempt.settings, attempt.limits
        self._in_use: list[str] = []
        self._lock = threading.Lock()
        with contextlib.suppress(OSError):  # it must exist before the sandbox starts, to be readable there
            cache().mkdir(parents=True, exist_ok=True)
        self._has_cache = cache().is_dir()
        for name in ("pip", "pip3"):
            _write_pip_command(self.folder / name)

    def call(self, attempt: Attempt, words: list[str], module: str = "") -> str:
        """Install the words that follow `pip install`, or the listed package that provides `module`."""
        if module and module not in listed().modules:
            return ""
        words = [listed().modules[module]] if module else [*map(str, words)]
        start = time.monotonic()
        call = Call(INSTALL, [*words], {})
        event = call.event()
        if attempt.recording.is_sealed(attempt.trace.agent):  # a replay gets only what the run got
            try:
                recorded = attempt.recording.outcome(call, attempt.trace, has_effect=False)
            except ToolError:
                if module:
                    return ""
                raise
            if recorded and recorded["error"]:
                raise ToolError(recorded["error"])
        try:
            with self._lock:
                versions = self._install([word for word in words if not _IGNORED_OPTION.fullmatch(word)])
        except (ToolError, OSError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            event["error"] = render("packages.failed", names=" ".join(words)[:200], reason=reason)
            raise ToolError(event["error"]) from None
        else:
            event["result"] = result = render("packages.installed", names=" ".join(versions))
            return result
        finally:
            event["seconds"] = round(time.monotonic() - start, 3)
            attempt.trace.add(event)

    def _install(self, requirements: list[str]) -> list[str]:
        """Install the requirements, and return each as `name-version`."""
        allowed = level().allowed_packages(self._settings)
        have = self._versions()
        others = []
        names = []
        for requirement in requirements or [""]:
            match = _REQUIREMENT.fullmatch(requirement.replace(" ", ""))
            if not match or _ARCHIVE.search(match[0]):
                raise ToolError(render("packages.plain_names"))
            name, extras, version = wheels.normalized(match[1]), match[2], match[3]
            name = name if name in have else listed().modules.get(match[1], name)  # as in sklearn
            names.append(name)
            if name in have and (allowed != "any" or not (extras or version)):
                continue
            is_listed = name in listed().modules.values()
            if allowed == "none" or (allowed == "listed" and not is_listed):
                offered = sorted(set(listed().modules.values())) if allowed == "listed" else []
                raise ToolError(render("packages.not_allowed", offered=offered))
            if is_listed and (allowed == "listed" or not (extras or version)):
                try:
                    self._use(self._install_listed(name))
                    continue
                except ToolError:
                    if allowed == "listed":
                        raise
            # Also a listed package whose pinned version has no wheel for this platform.
            others.append(name + (extras or "") + (version or ""))
        if others:
            self._use(self._install_own(others, self._versions()))
        have = self._versions()
        return [f"{name}-{have.get(name, '')}" for name in names]

    def _install_listed(self, name: str) -> Path:
        folder = cached_folder(name)
        if folder.is_dir():
            return folder
        if not self._has_cache:
            return self._install_own([name], listed().versions)
        # The lock is outside the cache, where a sandbox could open it and hold it.
        lock = FileLock(cache().with_name("locks") / folder.name)
        with self._limits.clock_stopped(), contextlib.ExitStack() as cleanup:
            while not lock.is_locked:
                self._limits.check()
                with contextlib.suppress(Timeout):
                    cleanup.enter_context(lock.acquire(timeout=0.25))
            if not folder.is_dir():
                for old in cache().glob(f"{folder.name}.*.part"):  # left by a process that was killed
                    shutil.rmtree(old, ignore_errors=True)
                partial = folder.with_name(f"{folder.name}.{os.getpid()}.part")
                cleanup.callback(shutil.rmtree, partial, ignore_errors=True)
                wheels.install([name], listed().versions, partial, _MAX_LISTED_MB, self._limits.check)
                move(partial, folder)
        return folder

    def _install_own(self, requirements: list[str], pins: dict[str, str]) -> Path:
        folder = self.folder / str(len(self._in_use))
        shutil.rmtree(folder, ignore_errors=True)  # left by an install that failed
        room = self._settings.sandbox_disk_mb - (sum(sizes(self.folder).values()) >> 20)
        wheels.install(requirements, pins, folder, room, self._limits.check)
        return folder

    def _use(self, folder: Path) -> None:
        self._in_use.append(str(folder))
        write_whole(self.folder / FOLDERS_FILE, "\n".join(self._in_use).encode())

    def _versions(self) -> dict[str, str]:
        return wheels.versions_in(self._in_use) | wheels.app_versions()


def _write_pip_command(path: Path) -> None:
    """Give the sandbox's shell a `pip`, which this Python may not have as a program."""
    if sys.platform == "win32":  # a batch file cannot spell every path, and our Python is first on PATH
        path.with_suffix(".cmd").write_text("@python -m pip %*\n", "ascii")
    else:
        path.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m pip "$@"\n', "utf-8")
        path.chmod(0o755)
