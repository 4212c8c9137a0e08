"""A user's function as a tool: every kind of parameter, what the model is told of it, and how it is called."""

import shutil
import subprocess
import sys

import pytest
import smolagents
from smolagents.tools import validate_tool_arguments

from agent import GaiaAgent
from settings import UserError
from tests.command import ROOT
from tests.fakes.model import code, text_of
from tools import ToolContext, ToolError, tool
from tools.support.function_tool import FunctionTool, describe_tool
from tools.support.given_tools import as_tools


def lookup(question: str, context: str) -> str:
    """Look a question up in a text."""
    return f"{question} in {context}"


def total(*numbers: float) -> float:
    """Add numbers."""
    return sum(numbers)


def label(name: str, /, times: int = 1, *, upper: bool = False, **options: int) -> str:
    """Make a label."""
    return repr((name, times, upper, options))


@pytest.mark.parametrize("way", ["tools=", "@tool"])
def test_every_kind_of_parameter_works_in_an_agent(model, solve, own_registry, way):
    fake = model(
        code(
            "import inspect\n"
            "print(lookup('who', 'a book'), '|', lookup(context='a map', question='where'))\n"
            "print(total(), total(1, '2.5'))\n"
            "print(label('a', 2, upper=True, name='3'))\n"
            "print(inspect.signature(label))"
        ),
        code("final_answer(total(1, 2))"),
    )
    functions = [lookup, total, label]
    if way == "@tool":
        for function in functions:
            tool(function)
        functions = []
    assert solve(GaiaAgent(fake.settings(), tools=functions)).answer == "3"
    prompt, output = text_of(fake.bodies[0]), fake.last_message(1)
    assert "lookup(question: str, context: str) -> str: Look" in prompt
    assert "total(*numbers: float) -> float: Add" in prompt
    assert "label(name: str, /, times: int=1, *, upper: bool=False, **options: int) -> str: Make" in prompt
    assert "who in a book | where in a map\n0 3.5\n('a', 2, True, {'name': 3})\n" in output
    assert "(name: str, /, times: int = 1, *, upper: bool = False, **options: int) -> str" in output


SAVED = '''
from __future__ import annotations
from tools import ToolContext, tool

@tool
def lookup(question: str, context: str):
    """Look up."""
    return question + context

@tool
def total(context: ToolContext, *numbers: float):
    """Add."""
    return context.question, sum(numbers)
'''
USE_SAVED = """
from types import SimpleNamespace
from settings import Settings
from tools.support.collect import collect_tools
tools = {tool.name: tool for tool in collect_tools(Settings())}
print(tools['lookup']('a', 'b'), tools['total'].with_context(SimpleNamespace(question='Sum?'))(1, 2))
"""


def test_they_work_from_a_file_under_tools(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tools", tmp_path / "tools")
    (tmp_path / "tools/mine.py").write_text(SAVED)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    done = subprocess.run([sys.executable, "-c", USE_SAVED], capture_output=True, text=True)
    assert done.stdout == "ab ('Sum?', 3.0)\n", done.stderr


def bare(context, word: str):
    """A tool."""
    return context, word


def annotated(context: ToolContext, /, word: str):
    """A tool."""
    return context, word


def optional(context: "ToolContext | None" = None, word: str = ""):
    """A tool."""
    return context, word


def keyword_only(*, context, word: str):
    """A tool."""
    return context, word


@pytest.mark.parametrize("function", [bare, annotated, optional, keyword_only])
def test_a_first_parameter_named_context_gets_the_tool_context(function, context):
    made = FunctionTool(function)
    assert made.with_context(context)(word="a") == (context, "a")
    assert list(made.inputs) == ["word"] and "context" not in describe_tool(made)


def test_a_first_context_of_another_type_is_the_models_to_give():
    def summarise(context: str) -> str:
        """A tool."""
        return context

    made = FunctionTool(summarise)
    assert not made.takes_context and made("a text") == "a text"


def late(word: str, context: ToolContext):
    """A tool."""


def misnamed(ctx: ToolContext):
    """A tool."""


def late_and_bare(word: str, context):
    """A tool."""


def bare_numbers(*numbers):
    """A tool."""


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (late, "only as its first parameter, named context"),
        (misnamed, "only as its first parameter, named context"),
        (late_and_bare, "needs a type annotation on: context"),
        (bare_numbers, "needs a type annotation on: numbers"),
    ],
)
def test_a_parameter_that_nobody_could_fill_is_named(function, message):
    with pytest.raises(UserError, match=message):
        as_tools([function])


@pytest.mark.parametrize(
    ("function", "args", "kwargs", "message"),
    [
        (total, [1, "many"], {}, r"numbers: .*valid number.*Usage: total\(\*numbers: float\)"),
        (label, ["a"], {"size": "big"}, "size: .*valid integer"),
        (label, ["a", 1, True], {}, "too many positional arguments"),
    ],
)
def test_a_wrong_argument_is_named_with_the_usage(function, args, kwargs, message):
    with pytest.raises(ToolError, match=message):
        FunctionTool(function)(*args, **kwargs)


@pytest.mark.parametrize(
    ("function", "arguments", "result"),
    [
        (total, {"numbers": [1, 2]}, 3),
        (total, {}, 0),
        (total, {"numbers": None}, 0),
        (label, {"name": "a", "options": {"size": 2}}, "('a', 1, False, {'size': 2})"),
    ],
)
def test_a_tool_calling_agent_gives_every_argument_by_name(function, arguments, result):
    made = FunctionTool(function)
    validate_tool_arguments(made, arguments)
    assert made(**arguments, sanitize_inputs_outputs=True) == result


def test_every_call_goes_through_the_method_that_telemetry_wraps(context, monkeypatch):
    def echo(context, value: dict, /) -> dict:
        """A tool."""
        return value

    names, original = [], smolagents.Tool.__call__

    def traced(self, *args, **kwargs):
        names.append(self.name)
        return original(self, *args, **kwargs)

    bound = FunctionTool(echo).with_context(context)
    monkeypatch.setattr(smolagents.Tool, "__call__", traced)
    assert FunctionTool(total)(1, 2) == 3
    assert bound({"value": 1}) == {"value": 1} and bound({}) == {}  # which smolagents would unpack
    with pytest.raises(ToolError):
        bound()
    assert names == ["total", "echo", "echo", "echo"]
