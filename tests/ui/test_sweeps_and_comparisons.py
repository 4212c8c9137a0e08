"""Sweeps and comparisons in the Runs tab."""

import shutil
from pathlib import Path

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from cli import main
from tests.command import ROOT
from tests.harness.test_studies import script  # noqa: F401
from tests.ui.driving import Tab
from ui.disk_quota import DiskQuota
from ui.routes import PrivateRoutes

# ruff: noqa: F811


@pytest.fixture
def runs_tab(course):
    course(1)
    tab = Tab()
    tab.tab = "runs"
    return tab


def test_a_sweep_is_listed_with_its_runs_and_its_grid_opens_their_steps(script, runs_tab):
    script.answers["c"] = ["nope", "yes"]
    Path("s.yaml").write_text("source: q.csv\nout: .runs/ladder\nruns:\n  v0:\n  <i>v1: {stages_on: plan}")
    assert main(["sweep", "s.yaml"]) == 0
    seen = runs_tab.sees()
    assert "A sweep of 2 runs" in seen and "+33.3" in seen and "plan was on, but was never used" in seen
    assert "Question v0<i>v1 C? wrong answer right A? right right" in seen
    runs_tab.press("wrong answer")
    assert "Ladder / v0 C? Answer: nope" in runs_tab.sees() and "Questions by runs" in runs_tab.sees()

    client = TestClient(PrivateRoutes(Starlette(), runs_tab.users, DiskQuota()))
    assert "| +33.3 |" in client.get("/download?sweep=ladder&as=markdown").text
    assert client.get("/download?run=ladder/v0").content.startswith(b"PK")
    assert client.get("/download?sweep=ladder/..").status_code == 403

    runs_tab.press("<i>v1")
    runs_tab.press("Compare")
    assert "A: Ladder / v0, against B: Ladder / <i>v1" in runs_tab.sees()
    runs_tab.click(do="continue_run", run="ladder/v0")
    assert "go on with `gaia-agent sweep`" in runs_tab.sees()

    Path(".runs/ladder/mine.txt").write_text("Notes.")
    runs_tab.press("Ladder")
    runs_tab.press("Delete this sweep")
    assert "no runs yet" in runs_tab.sees()
    assert list(Path(".runs/ladder").iterdir()) == [Path(".runs/ladder/mine.txt")]


def test_a_sweep_of_the_last_release_opens_beside_a_damaged_one(runs_tab):
    shutil.copytree(ROOT / "tests/release/03b55d1/sweep", ".runs/old")
    Path(".runs/broken").mkdir()
    Path(".runs/broken/sweep.json").write_text("{")
    runs_tab.press("Old")
    assert "-100.0" in runs_tab.sees() and "damaged" in runs_tab.sees()


def test_earlier_runs_are_told_apart_and_the_older_is_a(script, runs_tab):
    script.answers["b"] = ["no", "yes"]
    for _ in range(3):
        main(["run", "--source", "q.csv", "--out", ".runs/quiz", "--fresh"])
    oldest, middle = sorted(path.name for path in Path(".runs").glob("quiz-*"))
    runs_tab.click(do="compare_with", run=middle, value=oldest)
    runs_tab.click(do="filter_run", value="right")
    seen = runs_tab.sees()
    assert "A: Quiz (earlier) #1, against B: Quiz (earlier) #2" in seen
    assert "B gained 1 and lost 0" in seen and "Gained: 1 B? A: no (wrong answer) B: yes (right)" in seen
    runs_tab.press("B?")
    seen = runs_tab.sees()
    assert seen.index("#1 B? Answer: no") < seen.index("#2 B? Answer: yes")
