import contextlib

import pytest

from agent.limits import Limits, Spending
from agent.sandbox.interpreter import Interpreter
from settings import Settings


@pytest.fixture
def sandbox(tmp_path):
    """`sandbox(**settings)` gives the `run` of an interpreter whose one tool, `echo`, is `call_tool`."""
    with contextlib.ExitStack() as stack:

        def start(call_tool=lambda name, args, kwargs: args[0], **settings):
            folder, chosen = (tmp_path / "task").resolve(), Settings(**settings)
            folder.mkdir(exist_ok=True)
            interpreter = Interpreter(folder, chosen, Limits(chosen, Spending()), call_tool)
            stack.callback(interpreter.close)
            return lambda code: interpreter.run(code, {"echo": ""})

        yield start
