"""A protection counts only if it passes its probe and Python works under it."""

import functools
import re
import subprocess
import sys
from pathlib import Path

import pytest

from agent.sandbox import level, process
from agent.sandbox.confine import macos
from agent.sandbox.confine.protection import Access
from agent.sandbox.level import Level
from settings import Settings, UserError
from tests.platforms import MACOS, needs_windows, wine_cannot_show

# Runs in the child before the worker does, and gives it these protections in place of the system's.
MADE_UP = """
import os, sys, threading, agent.sandbox.confine as confine
from agent.sandbox.confine.protection import Protection
nothing, passes = lambda access: None, lambda access: True
confine._prepare_system = lambda: {
    "works": Protection(nothing, passes),
    "is_missing": Protection(lambda access: 1 / 0, passes),
    "fails_probe": Protection(nothing, lambda access: False),
    "crashes": Protection(lambda access: os._exit(1), passes),
    "breaks_threads": Protection(lambda access: delattr(threading.Thread, "join"), passes),
    "depends_on_folder": Protection(nothing, lambda access: access.workspace.name != "task"),
}
"""


@pytest.fixture
def offer(monkeypatch):
    def set_up(*names):
        start = process._START.replace("from agent", f"exec({MADE_UP!r}); from agent")
        monkeypatch.setattr(process, "_START", start)
        monkeypatch.setitem(level.OFFERED, sys.platform, names)
        monkeypatch.setattr(level, "_find_level", functools.cache(level._find_level.__wrapped__))

    return set_up


@pytest.mark.parametrize("faulty", ["is_missing", "fails_probe", "crashes", "breaks_threads"])
def test_a_faulty_protection_is_left_out_and_the_question_still_runs(offer, sandbox, faulty):
    offer(faulty, "works")
    assert level.level().protections == ("works",)
    assert sandbox()("6 * 7").output == "42\n"


def test_code_never_runs_with_less_than_the_level_says(offer, sandbox):
    offer("depends_on_folder")
    with pytest.raises(UserError, match="could not be confined"):
        sandbox()("1")


@pytest.mark.parametrize(
    ("protections", "trusted", "name", "packages"),
    [
        (("landlock", "seccomp"), False, "full (Landlock and seccomp)", "any"),
        (("seatbelt",), False, "full (Seatbelt)", "any"),
        (("landlock",), False, "partial", "any"),
        (("job", "low_integrity"), False, "restricted (a job object and low integrity", "listed"),
        ((), True, "trusted", "any"),
    ],
)
def test_a_level_says_what_it_allows(protections, trusted, name, packages):
    settings = Settings(sandbox_trusted=trusted)
    assert Level(protections).describe(settings).startswith(name)
    assert Level(protections).allowed_packages(settings) == packages


def test_the_users_own_folder_keeps_its_permissions_and_trusted_code_gets_no_job():
    windows = Level(("job", "low_integrity"))
    assert windows.confinement(Settings(), own_folder=True).protections == ("job",)
    assert windows.confinement(Settings(sandbox_trusted=True)).protections == ("low_integrity",)


def test_seatbelts_rules_hold_no_path_and_let_only_the_workspace_be_written(tmp_path):
    workspace = tmp_path / 'a") (allow default) ("'
    rules, paths = macos.profile(Access(workspace, [Path("/usr/lib")]))
    assert "(deny default)" in rules and "allow default" not in rules and "network" not in rules
    assert rules.count("(") == rules.count(")")
    assert set(re.findall(r'\(param "(\w+)"\)', rules)) == set(paths)
    [writable] = re.findall(r'file-write\* .*"(\w+)"', rules)
    assert Path(paths[writable]).name == workspace.name


@pytest.mark.skipif(not MACOS, reason="only macOS has Seatbelt")
def test_macos_has_seatbelt():
    assert level.level().protections == ("seatbelt",)


@needs_windows("job objects")
@wine_cannot_show("access control")
def test_windows_has_both_protections():
    assert level.level().protections == ("job", "low_integrity")


@needs_windows("job objects")
def test_windows_accepts_the_calls_that_apply_the_protections():
    """The probes hide a call that fails, so they are made here, in a process that can be given up."""
    script = (
        "from agent.sandbox.confine import windows\n"
        "for protection in windows.PROTECTIONS.values(): protection.apply(None)"
    )
    command = [sys.executable, "-c", script]
    assert subprocess.run(command, cwd=Path(__file__).parents[3]).returncode == 0
