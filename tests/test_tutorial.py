"""docs/tutorial.md prints what it says that it prints."""

import inspect
import re
import textwrap
from pathlib import Path

from agent import GaiaCodeAgent
from tests.fakes.model import code

PAGE = (Path(__file__).parents[1] / "docs/tutorial.md").read_text(encoding="utf-8")
SHOWN_REPLY = re.compile(
    r"^Thought: (?P<thought>.*)\nCode:    (?P<code>.*(?:\n {9}.*)*)|^Reflection: (?P<words>.*)", re.MULTILINE
)


def blocks(language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", PAGE)


def replies_shown_in(output):
    """The model's part of an output. All the rest must come from really running the page's code."""
    for reply in SHOWN_REPLY.finditer(output):
        yield reply["words"] or code(reply["code"].replace("\n" + " " * 9, "\n"), reply["thought"])


def test_each_part_prints_what_the_page_shows(model, monkeypatch, capsys):
    script = [reply for output in blocks("text") for reply in replies_shown_in(output)]
    fake = model(*script, "FINAL ANSWER: 0", approves_form=True)
    for name, value in fake.environment().items():
        monkeypatch.setenv(name, value)
    variables = {"__name__": "tutorial"}
    for part, output in zip(blocks("python"), blocks("text"), strict=True):
        exec(part, variables)
        assert capsys.readouterr().out == output
    assert "That is more than a day" in fake.last_message(3)


def test_the_loop_on_the_page_is_the_real_one():
    (shown,) = blocks("py")
    assert textwrap.indent(shown, " " * 8) in inspect.getsource(GaiaCodeAgent.loop)
