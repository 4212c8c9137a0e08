"""The examples, and the settings that put a user's agent to work."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cli
from tests.command import ROOT
from tests.fakes.model import code, completion, final, text_of

MINE, LANGGRAPH = str(ROOT / "examples/my_agent.py"), f"{ROOT / 'examples/langgraph_agent.py'}:answer"


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    """A new process finds this checkout, even where it is not installed."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


def write_dotenv(variables):
    Path(".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()), "utf-8")


def test_my_agent_runs_as_a_script_and_shows_a_score(model):
    def reply(body):
        return code("final_answer(add_days('2023-11-02', 155))") if "cheese" in text_of(body) else final("x")

    fake = model(reply, approves_form=True)
    environment = os.environ | fake.environment() | {"PYTHON_DOTENV_DISABLED": "1"}
    done = subprocess.run(
        [sys.executable, MINE], env=environment, capture_output=True, text=True, errors="replace", check=True
    )
    assert "3 of 3 answered, 1 right (practice)" in done.stdout and "with its tools: add_days" in done.stderr
    assert all("- add_days(date: str, days: int)" in text_of(body) for body in fake.bodies)


def test_one_setting_makes_ask_and_doctor_use_it(model, course, capsys):
    course(1)
    write_dotenv(model(code("final_answer(add_days('2024-02-28', 2))")).environment() | {"MY_AGENT": MINE})
    assert cli.main(["ask", "When?"]) == 0 and capsys.readouterr().out == "2024-03-01\n"
    cli.main(["doctor"])
    assert "Tools: add_days, archived" in capsys.readouterr().out


def test_its_own_model_settings_and_keys_are_used_and_a_flag_wins(model, capsys):
    fake = model(code("print(1)"))
    write_dotenv({"MY_SERVICE_KEY": "Mine-0123456789", "MY_AGENT": "mine.py:other"})
    Path("mine.py").write_text(
        "import os, smolagents\nfrom agent import GaiaAgent\n"
        f"model = smolagents.OpenAIModel('mine', api_base={fake.url!r}, api_key=os.environ['MY_SERVICE_KEY'])\n"
        "other = GaiaAgent(model=model, max_steps=2)"
    )
    for flags, steps in (([], 2), (["--max-steps", "1"], 1)):
        cli.main(["run", "--source", "arithmetic", "--limit", "1", "--out", f"out{steps}", *flags])
        assert json.loads(Path(f"out{steps}/results.jsonl").read_text())["steps"] == steps
    assert fake.server.requests[0].headers["Authorization"] == "Bearer Mine-0123456789"
    assert "Model: mine." in capsys.readouterr().err


def test_a_run_is_not_resumed_by_another_agent(model, capsys):
    write_dotenv(model(final(1)).environment())
    assert cli.main(["run", "--source", "arithmetic", "--limit", "1"]) == 0
    assert cli.main(["run", "--source", "arithmetic", "--limit", "2", "--my-agent", MINE]) == 1
    assert f"answered by agent, not {MINE}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, "MY_AGENT names mine.py, which is not a file"),
        ("agent = print", "must set `agent = GaiaAgent(...)`"),
        ("\nimport nothing_here", "mine.py did not load at line 2. ModuleNotFoundError"),
    ],
)
def test_a_fault_in_the_file_is_named(text, said, capsys):
    if text:
        Path("mine.py").write_text(text)
    assert cli.main(["ask", "What?", "--my-agent", "mine.py"]) == 1 and said in capsys.readouterr().err


def test_the_langgraph_agent_gets_the_keys_of_dotenv(model, capsys):
    call = {
        "id": "1",
        "type": "function",
        "function": {"name": "multiply", "arguments": '{"a": 17, "b": 23}'},
    }
    fake = model(completion("", tool_calls=[call]), lambda body: body["messages"][-1]["content"])
    write_dotenv(fake.environment() | {"OPENAI_MODEL": "fake"})
    Path("note.txt").write_text("Seventeen crates")
    assert cli.main(["ask", "How many?", "--file", "note.txt", "--agent", LANGGRAPH]) == 0
    assert capsys.readouterr().out == "391.0\n" and "Seventeen crates" in text_of(fake.bodies[0])


SAVED_TOOLS = '''
import os
from smolagents import Tool, tool

@tool
def city(code: str) -> str:
    """A city.

    Args:
        code: Its code.
    """
    return os.environ["CITY"] + code

class Depth(Tool):
    name, description, inputs, output_type = "depth", "The depth.", {}, "integer"

    def forward(self):
        return 12
'''


def test_smolagents_tools_saved_under_tools_are_picked_up_and_a_broken_file_is_named(model):
    shutil.copytree(ROOT / "tools", "tools")
    write_dotenv(model(code("final_answer([city('n'), depth()])")).environment() | {"CITY": "Oba"})
    Path("tools/mine.py").write_text(SAVED_TOOLS)
    ask = [sys.executable, "-m", "cli", "ask", "List them."]
    assert subprocess.run(ask, capture_output=True, text=True).stdout == "Oban, 12\n"
    Path("tools/broken.py").write_text("import nothing_here")
    assert "tools/broken.py did not load" in subprocess.run(ask, capture_output=True, text=True).stderr


def test_a_stock_agent_is_run_and_not_called_as_a_managed_one(model, capsys):
    write_dotenv(model("<code>final_answer('left')</code>").environment())
    Path("stock.py").write_text("import smolagents as s\nagent = s.CodeAgent([], s.OpenAIModel('fake'))")
    assert cli.main(["ask", "Which way?", "--agent", "stock.py:agent"]) == 0
    assert capsys.readouterr().out == "left\n"
