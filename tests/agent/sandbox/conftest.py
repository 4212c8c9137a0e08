import contextlib
import functools
import sys

import pytest

from agent import GaiaAgent
from agent.runtime.limits import Limits, Spending
from agent.sandbox import level, signatures
from agent.sandbox.interpreter import Interpreter
from agent.task import Question
from settings import Settings
from tests.fakes.model import code, final


@pytest.fixture
def without_landlock(monkeypatch):
    """The kernel is asked for nothing that confines files. On Windows, that changes nothing."""
    offered = {} if sys.platform != "win32" else level.OFFERED
    monkeypatch.setattr(level, "OFFERED", offered)
    monkeypatch.setattr(level, "_find_level", functools.cache(level._find_level.__wrapped__))


@pytest.fixture
def sandbox(tmp_path):
    """`sandbox(**settings)` gives the `run` of an interpreter whose one tool, `echo`, is `call_tool`."""
    with contextlib.ExitStack() as stack:

        def start(call_tool=lambda name, args, kwargs: args[0], **settings):
            folder, chosen = (tmp_path / "task").resolve(), Settings(**settings)
            folder.mkdir(exist_ok=True)
            interpreter = Interpreter(folder, chosen, Limits(chosen, Spending()))
            stack.callback(interpreter.close)
            return lambda code: interpreter.run_step(code, {"echo": signatures.describe(None)}, call_tool)

        yield start


@pytest.fixture
def steps(model):
    """`steps(*sources, **settings)` has an agent run each as a step, and gives what it was told of each."""

    def run(*sources, **settings):
        events = []
        fake = model(*map(code, sources), final(1))
        agent = GaiaAgent(fake.settings(agent_max_steps=len(sources) + 2, **settings))
        agent.solve(Question("What is it?"), on_event=events.append)
        run.events += events
        return [event["observation"] for event in events if event["type"] == "step"][: len(sources)]

    run.events = []
    return run
