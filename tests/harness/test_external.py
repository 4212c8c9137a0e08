"""Someone else's agent, with the paths and processes of each system."""

import re
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from cli import main
from harness.store.run_folder import RunFolder
from tests.command import COMMAND, python_of
from tests.fakes.model import completion, final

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


def answer_of(program, target="theirs:agent", *flags):
    Path(f"{target.partition(':')[0].removesuffix('.py')}.py").write_text(program, encoding="utf-8")
    main([*RUN, target, *flags])
    return RunFolder(Path("run")).rows()["1"]


LIKE_THE_COURSES_TEMPLATE = """
import gradio as gr

class BasicAgent:
    def __call__(self, question: str) -> str:
        return "a fixed answer"

def answer_and_submit(profile: gr.OAuthProfile | None):
    raise AssertionError("only a click runs this")

with gr.Blocks() as demo:
    gr.Markdown("# Runner")
    gr.LoginButton()
    button = gr.Button("Run")
    button.click(fn=answer_and_submit, outputs=[gr.Textbox(lines=5), gr.DataFrame(wrap=True)])

if __name__ == "__main__":
    demo.launch(debug=True)
"""
STUDENTS_EDITS = """
import socket
from typing import Optional

def refuse(*_):
    raise AssertionError("the page used the network")
socket.socket.bind = socket.socket.connect = refuse

import gradio.themes
from gradio import ChatInterface, Progress
from gradio.themes.utils import colors

class Plain(gr.themes.Base):
    def __init__(self):
        super().__init__(primary_hue=colors.blue)

class BasicAgent(BasicAgent):
    def __call__(self, question, progress=Progress(), token: Optional[gr.OAuthToken] = None):
        gr.Info("Working")
        try:
            raise gr.Error("no file")
        except gr.Error:
            return super().__call__(question)

with gr.Blocks(theme=Plain()) as more, gr.Row():
    box = gr.Textbox(an_argument_of_another_version=True)

    @box.submit(inputs=box)
    def echo(text):
        return text

    box.change(echo, box).then(echo, box)

ChatInterface(echo).queue().launch()
demo.launch()
"""


@pytest.mark.parametrize("edits", ["", STUDENTS_EDITS], ids=["template", "edited"])
def test_the_courses_template_runs_without_its_page(edits):
    assert answer_of(LIKE_THE_COURSES_TEMPLATE + edits, "app.py:BasicAgent").prediction == "a fixed answer"


def test_what_the_page_would_have_computed_is_no_answer():
    row = answer_of("import gradio as gr\ndef agent(question): return f'It is {gr.Interface(len)(question)}'")
    assert not row.prediction and "Gradio" in row.error


STOCK_AGENT = """
import smolagents
from smolagents import ChatMessage, CodeAgent, Model, TokenUsage, tool

class Scripted(Model):
    def __init__(self, *programs, usage=TokenUsage(100, 10)):
        super().__init__(model_id="scripted")
        self.programs, self.usage = list(programs), usage

    def generate(self, messages, **options):
        program = self.programs.pop(0)
        return ChatMessage("assistant", f"<code>{program}</code>", token_usage=self.usage)

@tool
def double(number: int) -> int:
    '''Doubles.

    Args:
        number: Any.
    '''
    return 2 * number
"""


@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        ("CodeAgent([double], Scripted('double(double(1))', 'final_answer(4)'))", (2, 2, 200, 20)),
        ("CodeAgent([], Scripted('a plan', 'final_answer(4)'), planning_interval=3)", (1, 0, 200, 20)),
        ("CodeAgent([], Scripted('1', 'the best answer'), max_steps=1)", (1, 0, 200, 20)),
        ("CodeAgent([], Scripted('1'))", (2, 0, 100, 10)),  # its second request fails
        (
            "CodeAgent([], Scripted('helper(task=\"a\"); helper(task=\"b\")', 'final_answer(4)'), managed_agents=["
            "CodeAgent([], Scripted('final_answer(1)', 'final_answer(2)'), name='helper', description='Helps.')])",
            (4, 0, 400, 40),
        ),
    ],
    ids=["tools", "plan", "step limit", "failure", "managed agent"],
)
def test_a_stock_smolagents_agent_reports_its_steps_and_tokens(agent, expected):
    row = answer_of(f"{STOCK_AGENT}\nagent = {agent}")
    assert (row.steps, row.tool_calls, row.input_tokens, row.output_tokens) == expected


WRAPPED_AS_IN_THE_COURSE = """
class BasicAgent:
    def __init__(self):
        self.agent = CodeAgent([double], Scripted('double(2)', 'final_answer(4)'), return_full_result=True)

    def __call__(self, question):
        return self.agent.run(question)
"""


def test_a_stock_agent_is_counted_inside_the_students_own_class():
    row = answer_of(STOCK_AGENT + WRAPPED_AS_IN_THE_COURSE, "app.py:BasicAgent")
    assert (row.prediction, row.steps, row.tool_calls, row.usage.tokens) == ("4", 2, 1, 220)


@pytest.mark.parametrize("kind", ["CodeAgent", "ToolCallingAgent"])
def test_a_stock_agent_on_our_models_reports_each_question_by_itself(model, monkeypatch, kind):
    call = {
        "id": "1",
        "type": "function",
        "function": {"name": "final_answer", "arguments": '{"answer": "4"}'},
    }
    fake = model(final(4) if kind == "CodeAgent" else completion(None, tool_calls=[call]))
    for name, value in fake.environment().items():
        monkeypatch.setenv(name, value)
    Path("q.csv").write_text("id,question\n1,A?\n2,B?")
    answer_of(
        f"import smolagents\nfrom agent import RouterModel\nagent = smolagents.{kind}([], RouterModel())"
    )
    rows = RunFolder(Path("run")).rows().values()
    assert [(row.prediction, row.steps, row.input_tokens) for row in rows] == [("4", 1, 100)] * 2


@pytest.mark.parametrize(
    "program",
    [
        "def agent(question): return 4",
        f"{STOCK_AGENT}\nagent = CodeAgent([], Scripted('final_answer(4)', usage=None))",
    ],
    ids=["function", "model with no counts"],
)
def test_tokens_that_cannot_be_known_are_not_shown_as_none(capsys, program):
    assert answer_of(program).prediction == "4"
    assert main(["report", "run"]) == 0
    printed = capsys.readouterr()
    assert "s, tokens unknown)" in printed.err
    assert "unknown" in printed.out and not re.search(r"\b0 tokens", printed.out + printed.err)


def test_an_agent_that_says_it_used_no_tokens_is_believed(capsys):
    answer_of("def agent(question): return {'answer': 4, 'input_tokens': 0, 'output_tokens': 0}")
    assert "s, 0 tokens)" in capsys.readouterr().err
