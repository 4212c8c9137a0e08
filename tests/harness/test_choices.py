"""What the user chose outranks their agent's file, even if it equals the default. The environment does not."""

from pathlib import Path

import pytest

import harness
from agent.runtime.my_agent import with_agents_settings
from cli import main
from harness.store.run_folder import RunFolder
from settings import Settings

THOROUGH_AGENT = """
from agent import GaiaAgent
from settings import Settings

agent = GaiaAgent(Settings.load(pipeline_depth="full", solver="arithmetic"), max_steps=30)
"""
RUN = ["run", "--source", "arithmetic", "--limit", "1", "--out", "run"]


@pytest.fixture(autouse=True)
def thorough_agent(monkeypatch):
    Path("mine.py").write_text(THOROUGH_AGENT)
    monkeypatch.setenv("MY_AGENT", "mine.py")


def depth_and_steps(folder=Path("run")):
    settings = RunFolder(folder).info()["settings"]
    return settings["pipeline_depth"], settings["agent_max_steps"]


def test_the_agents_file_outranks_the_defaults_and_the_environment(monkeypatch):
    monkeypatch.setenv("PIPELINE_DEPTH", "standard")
    assert main(RUN) == 0
    assert depth_and_steps() == ("full", 30)


def test_flags_that_equal_the_defaults_win():
    assert main([*RUN, "--depth", "minimal", "--max-steps", "12"]) == 0
    assert depth_and_steps() == ("minimal", 12)


def test_an_experiment_that_equals_the_defaults_wins():
    Path("e.yaml").write_text("depth: minimal\n")
    assert main([*RUN, "--config", "e.yaml"]) == 0
    assert depth_and_steps() == ("minimal", 30)


def test_a_sweeps_values_that_equal_the_defaults_win():
    Path("s.yaml").write_text("source: arithmetic\nlimit: 1\nout: s\nmax_steps: 12\ngrid: {depth: [minimal]}")
    assert main(["sweep", "s.yaml"]) == 0
    (folder,) = Path("s").glob("depth-minimal-*")
    assert depth_and_steps(folder) == ("minimal", 12)


def test_a_programs_settings_that_equal_the_defaults_win():
    harness.run("arithmetic", "run", Settings.load(agent_max_steps=12), limit=1)
    assert depth_and_steps() == ("full", 12)


@pytest.mark.parametrize(("choice", "expected"), [("minimal", "minimal"), ("", "full")])
def test_a_choice_on_the_page_wins_and_no_choice_does_not(choice, expected):
    from ui.users import Users

    user = Users(Settings.load()).find()
    user.state.choices.depth = choice
    assert with_agents_settings(user.run_settings()).pipeline_depth == expected


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("limit: 0", "e.yaml: limit must be a whole number above 0"),
        ("level: 3-1", "e.yaml: '3-1' is not like"),
        ("max_steps: many", "AGENT_MAX_STEPS is not valid"),
        ("levle: 1", "Did you mean level?"),
    ],
)
def test_an_experiment_and_a_sweep_refuse_a_bad_option_alike(capsys, line, words):
    Path("e.yaml").write_text(f"source: arithmetic\n{line}")
    assert main(["run", "--config", "e.yaml"]) == 2
    assert words in capsys.readouterr().err
    Path("e.yaml").write_text(f"source: arithmetic\n{line}\ngrid: {{depth: [minimal]}}")
    assert main(["sweep", "e.yaml"]) == 1
    assert words in capsys.readouterr().err


def test_a_run_and_its_report_count_alike(capsys):
    Path("q.csv").write_text("id,question\na,What is 1 plus 1?\nb,What is 2 plus 2?\nc,What is 3 plus 3?")
    run = ["run", "--source", "q.csv", "--out", "run"]
    assert main(run) == 0
    assert "3 of 3 answered" in capsys.readouterr().out
    assert main([*run, "--id", "a", "--repeats", "2"]) == 0
    assert "1 of 3 answered in every repeat" in capsys.readouterr().out
    assert main(["report", "run"]) == 0
    assert "1 of 3, in every repeat" in capsys.readouterr().out
