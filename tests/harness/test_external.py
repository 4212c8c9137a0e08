"""Someone else's agent, with the paths and processes of each system."""

import subprocess
import time
from pathlib import Path

import psutil
import pytest

from cli import main
from harness.store.run_folder import RunFolder
from tests.command import COMMAND, python_of

RUN = ["run", "--source", "q.csv", "--out", "run", "--agent"]


@pytest.fixture(autouse=True)
def questions():
    Path("q.csv").write_text("id,question\n1,Łódź → 東京?", encoding="utf-8")


def test_a_full_path_with_spaces_and_any_letters(tmp_path):
    file = tmp_path / "Zoë Łukasz" / "theirs.py"
    file.parent.mkdir()
    file.write_text("def answer(question): print(question); return question[:-1]", encoding="utf-8")
    assert main([*RUN, f"{file}:answer"]) == 0
    folder = RunFolder(Path("run"))
    assert folder.rows()["1"].prediction == "Łódź → 東京"
    printed = [event["text"].strip() for event in folder.events("1") if event["type"] == "output"]
    assert printed == ["Łódź → 東京?"]


def test_a_drives_colon_is_not_taken_for_the_one_before_the_callable(capsys):
    assert main([*RUN, r"C:\agents\theirs.py"]) == 1
    assert "path/to/file.py:callable" in capsys.readouterr().err


STARTS_A_CHILD = """
import pathlib, subprocess, sys
def answer(question):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(900)"])
    pathlib.Path(f"{child.pid}.pid").touch()
    child.wait()
"""


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_what_the_agent_started_ends_when_the_run_is_killed():
    Path("theirs.py").write_text(STARTS_A_CHILD, encoding="utf-8")
    with subprocess.Popen([*COMMAND, *RUN, "theirs:answer"]) as run:
        while not list(Path().glob("*.pid")):
            assert run.poll() is None
            time.sleep(0.05)
        child = psutil.Process(int(next(Path().glob("*.pid")).stem))
        python_of(run).kill()
    while is_running(child):  # pyproject.toml's time limit ends a test that hangs
        time.sleep(0.05)
    assert not is_running(child)
