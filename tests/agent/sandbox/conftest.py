import contextlib

import pytest

from agent.limits import Control, Spending
from agent.sandbox.interpreter import Interpreter
from settings import Settings


@pytest.fixture
def sandbox(tmp_path):
    """`sandbox(**settings)` gives the `run` of an interpreter whose one tool, `echo`, is `call_tool`."""
    with contextlib.ExitStack() as stack:

        def start(call_tool=lambda name, args, kwargs: args[0], **settings):
            folder, chosen = (tmp_path / "task").resolve(), Settings(**settings)
            folder.mkdir(exist_ok=True)
            interpreter = Interpreter(folder, chosen, Control(chosen, Spending()), {"echo": ""}, call_tool)
            return stack.enter_context(contextlib.closing(interpreter)).run

        yield start
