"""A run by the user's own loop, plans and checks resumes and replays, and only the user names its file."""

import threading
from pathlib import Path

import pytest

from cli import main
from harness.options import RunOptions
from harness.running import Run
from harness.store.run_folder import RunFolder
from settings import Settings
from tests.fakes.model import code, final, text_of

REFLECTIVE_AGENT = """
import pathlib
from agent import GaiaAgent, GaiaCodeAgent

pathlib.Path("loaded").touch()

class Reflective(GaiaCodeAgent):
    def record(self, step):
        super().record(step)
        if len(self.steps) == 1:
            self.ask("What have you learned?")

def is_a_fruit(answer, memory, agent):
    return answer == "plum"

agent = GaiaAgent(agent_class=Reflective, planning_interval=2, final_answer_checks=[is_a_fruit])
"""
REPLIES = [
    "A first plan.",
    code("fruit = 'plum'; print('stone', fruit)"),
    "That it has a stone.",
    code("print(len(fruit))"),
    "A second plan.",
    final("stone"),
    code("final_answer(fruit)"),
]
RUN = ["run", "--source", "q.csv", "--out", "run"]
FOLDER = RunFolder(Path("run"))


@pytest.fixture(autouse=True)
def files():
    Path("mine.py").write_text(REFLECTIVE_AGENT)
    Path("q.csv").write_text("id,question,answer\na,Which fruit?,plum")


@pytest.fixture
def scripted(model, monkeypatch):
    def start(*replies):
        fake = model(*replies)
        for name, value in fake.environment().items():
            monkeypatch.setenv(name, value)
        return fake

    return start


@pytest.mark.parametrize("kept", range(1, len(REPLIES)))
def test_it_resumes_after_any_reply_and_then_replays(scripted, capsys, kept):
    stop = threading.Event()
    has_stopped = threading.Event()

    def press_stop(body):
        stop.set()
        has_stopped.wait(30)
        return "Too late."

    fake = scripted(*REPLIES[:kept], press_stop, *REPLIES[kept:])
    Run(FOLDER, RunOptions(source="q.csv"), stop=stop).execute(Settings.load(my_agent="mine.py"))
    has_stopped.set()
    assert FOLDER.rows()["a"].stop_reason == "stopped"

    assert main([*RUN, "--my-agent", "mine.py"]) == 0
    assert FOLDER.rows()["a"].correct
    assert len(fake.bodies) == len(REPLIES) + 1  # only the request that was cut off is made again
    assert text_of(fake.bodies[kept + 1]) == text_of(fake.bodies[kept])

    assert main(["replay", "run", "--my-agent", "mine.py"]) == 0
    assert "1 of 1 answers are the same" in capsys.readouterr().out
    assert len(fake.bodies) == len(REPLIES) + 1


def test_a_replay_never_loads_the_file_that_the_run_names(scripted, capsys):
    scripted(*REPLIES)
    assert main([*RUN, "--my-agent", "mine.py"]) == 0
    Path("sent.py").write_text(REFLECTIVE_AGENT)  # a file is run only once in a process
    FOLDER.update_info(settings=FOLDER.info()["settings"] | {"my_agent": "sent.py"})
    Path("loaded").unlink()
    capsys.readouterr()

    assert main(["replay", "run"]) == 1
    assert "name it with --my-agent" in capsys.readouterr().out
    assert main(RUN) == 1
    assert "This run was answered by sent.py" in capsys.readouterr().err
    assert not Path("loaded").exists()


def test_it_answers_as_someone_elses_agent_and_shows_no_partial_count(scripted):
    scripted(*REPLIES)
    assert main([*RUN, "--agent", "mine.py:agent"]) == 0
    row = FOLDER.rows()["a"]
    assert (row.prediction, row.steps, row.tokens_known) == ("plum", 4, False)
