"""Installs the project's packages with uv, which is fast, or else with pip.

A package gets its version in requirements.txt if that has a wheel. A feature with no wheels is left out.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping

from machine import pip_settings, requirements
from machine.features import Feature
from machine.requirements import PINS, ROOT
from machine.venv_folder import VenvFolder

_UV = "uv>=0.13,<1"
_WHEELS_ONLY = ("--only-binary", ":all:")
_PIP_OPTIONS = ("--no-user", "--no-input", "--no-compile", "--disable-pip-version-check")
_PIP_FOUND_NOTHING = re.compile("No matching distribution|ResolutionImpossible")
_PIP_INDEX_FAILED = re.compile(r"Could not fetch URL \S+ (?!404)")


class InstallFailed(Exception):
    """An installer failed, and has printed why."""


def install(folder: VenvFolder, wanted: list[str], afresh: bool) -> list[Feature]:
    """Install the requirements and the project, and return the features that had to be left out.

    With `afresh`, what is installed is not trusted, since a killed install can leave half a package.
    """
    pip = Pip(folder, afresh)
    wanted = [line for line in wanted if requirements.package_name(line) != "uv"]  # it cannot replace itself
    try:
        pip.install_uv()
        return Uv(folder, pip, afresh).install(wanted)
    except InstallFailed:
        say("uv could not do it, so pip will try. That takes a few minutes.")
        return pip.install(wanted)


def say(message: str) -> None:
    """Tell the user how the installation is going."""
    print(message, file=sys.stderr, flush=True)


class Uv:
    """Installs with uv, and with the user's pip settings. It first plans which versions have wheels."""

    def __init__(self, folder: VenvFolder, pip: "Pip", afresh: bool) -> None:
        self._folder = folder
        self._afresh = afresh
        self._options = ["--python", folder.python, *pip_settings.uv_options(pip.settings)]
        self._environment = pip_settings.uv_environment(pip.settings, pip.environment)
        self._environment.setdefault("UV_CACHE_DIR", str(folder.downloads / "uv"))

    def install(self, wanted: list[str]) -> list[Feature]:
        """Install the requirements and the project, and return the features that were left out."""
        left_out = self.choose(wanted)
        plan = self._folder.plan.relative_to(self._folder.path.parent).as_posix()
        arguments = ["--requirements", plan, *_WHEELS_ONLY]
        if self._afresh:
            arguments.append("--reinstall")
        self._install(*arguments)
        self._install("--editable", ".")
        return left_out

    def choose(self, wanted: list[str]) -> list[Feature]:
        """Write the folder's plan, with every feature that has wheels, and return the other features."""
        if self._plan(wanted):
            return []
        if not self._plan(requirements.only(wanted, kept=[])):
            say("A package that is required has no wheel for this Python and system.")
            raise InstallFailed
        left_out = _features_that_fail(wanted, self._plan)
        kept = [feature for feature in requirements.features_in(wanted) if feature not in left_out]
        self._plan(requirements.only(wanted, kept))
        return left_out

    def _plan(self, wanted: list[str]) -> bool:
        """Write the versions to install into the folder's plan. Return False if no set of wheels fits."""
        shutil.copyfile(PINS, self._folder.plan)  # uv keeps the versions that it finds there, where it can
        options = ["--output-file", str(self._folder.plan), "--no-header", "--quiet", *_WHEELS_ONLY]
        result = subprocess.run(
            self._command("compile", "-", *options),
            env=self._environment,
            cwd=ROOT,
            input="\n".join(wanted),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if result.returncode == 0:
            return True
        if "No solution found" in result.stderr:
            return False
        say(result.stderr)  # the network is at fault
        raise InstallFailed

    def _install(self, *arguments: str) -> None:
        command = self._command("install", "--no-deps", *arguments)
        if not _succeeds(command, self._environment):
            raise InstallFailed

    def _command(self, *arguments: str) -> list[str]:
        return [self._folder.python, "-P", "-m", "uv", "pip", *arguments, *self._options]


class Pip:
    """Installs with the folder's own pip: uv first of all, and everything else if uv fails."""

    def __init__(self, folder: VenvFolder, afresh: bool) -> None:
        self._folder = folder
        self._reinstall = ["--force-reinstall"] if afresh else []
        self.environment = dict(os.environ)
        self.environment.pop("PYTHONPATH", None)
        for name in ("TMPDIR", "TEMP", "TMP"):
            self.environment[name] = str(folder.downloads)
        self.settings = pip_settings.read(folder.python, self.environment)

    def install_uv(self) -> None:
        """Install uv, and PySocks, without which pip cannot use a SOCKS proxy."""
        arguments = [_UV, "pysocks", *_WHEELS_ONLY, *self._reinstall]
        environment = self.environment
        without_socks = _without_socks_proxies(environment)
        has_socks_variable = without_socks != environment
        has_socks_setting = _is_socks(self.settings.get("proxy", ""))
        if (has_socks_variable or has_socks_setting) and "pysocks" not in self._folder.packages():
            say("pip needs PySocks to use your SOCKS proxy, so it fetches that and uv without SOCKS.")
            environment = without_socks
            if has_socks_setting:
                arguments.append("--proxy=")
        if not self._install(arguments, environment):
            raise InstallFailed

    def install(self, wanted: list[str]) -> list[Feature]:
        """Install the requirements and the project, and return the features that were left out."""
        left_out = []
        if not self._install_wheels([*wanted, "--constraint", PINS.name, *self._reinstall]):
            # A required package that has no wheel may still build, as PyYAML does.
            required = requirements.only(wanted, kept=[])
            if not self._install([*required, "--prefer-binary", *self._reinstall]):
                raise InstallFailed
            left_out = _features_that_fail(wanted, self._install_wheels)
        if not self._install(["--no-deps", "--editable", "."]):
            raise InstallFailed
        return left_out

    def _install_wheels(self, arguments: list[str]) -> bool:
        """Return False if no set of wheels fits. Raise InstallFailed for any other failure."""
        log = self._folder.downloads / "pip.log"
        log.unlink(missing_ok=True)
        if self._install([*arguments, *_WHEELS_ONLY, "--log", str(log)]):
            return True
        log_text = log.read_text(encoding="utf-8", errors="replace")
        # Only the log tells an index that is down from one that lacks the package.
        if _PIP_INDEX_FAILED.search(log_text) or not _PIP_FOUND_NOTHING.search(log_text):
            raise InstallFailed
        return False

    def _install(self, arguments: list[str], environment: Mapping[str, str] | None = None) -> bool:
        """Run `pip install`, and return whether it succeeded."""
        command = [self._folder.python, "-P", "-m", "pip", "install", *_PIP_OPTIONS]
        command += ["--cache-dir", str(self._folder.downloads / "pip")]
        if self._must_be_told_to_trust_the_system():
            command.append("--use-feature=truststore")
        return _succeeds([*command, *arguments], environment or self.environment)

    def _must_be_told_to_trust_the_system(self) -> bool:
        """Whether pip can use the system's certificates, but does not by default, as in Python 3.11.9."""
        version = self._folder.packages()["pip"].version
        return version.startswith(("23.3", "24.0", "24.1"))


def _features_that_fail(wanted: list[str], works: Callable[[list[str]], bool]) -> list[Feature]:
    """Add the features one at a time to what is required, and return those with which `works` fails."""
    kept: list[Feature] = []
    failed = []
    for feature in requirements.features_in(wanted):
        if works(requirements.only(wanted, [*kept, feature])):
            kept.append(feature)
        else:
            failed.append(feature)
    return failed


def _without_socks_proxies(environment: Mapping[str, str]) -> dict[str, str]:
    kept = {}
    for name, value in environment.items():
        is_socks_proxy = name.lower().endswith("_proxy") and _is_socks(value)
        if not is_socks_proxy:
            kept[name] = value
    return kept


def _is_socks(url: str) -> bool:
    return url.lower().startswith("socks")


def _succeeds(command: list[str], environment: Mapping[str, str]) -> bool:
    result = subprocess.run(command, env=environment, cwd=ROOT, stdin=subprocess.DEVNULL)
    return result.returncode == 0
