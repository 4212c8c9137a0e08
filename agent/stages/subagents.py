"""Managed agents, which the main agent's code calls like tools: our two sub-agents, and the user's own."""

import itertools
import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from smolagents import MultiStepAgent, Tool

from agent.code_agent import GaiaCodeAgent
from agent.models.messages import Purpose
from agent.runtime.assignment import Assignment
from agent.runtime.attempt import Attempt
from agent.runtime.files import list_files
from agent.runtime.folder import Folder
from agent.runtime.prompts import TEMPLATES, render
from agent.runtime.router_model import RouterModel
from agent.runtime.run_agent import run_agent
from agent.task import Question, Usage

_locks: "weakref.WeakKeyDictionary[MultiStepAgent, threading.Lock]" = weakref.WeakKeyDictionary()


def managed(
    own_agents: Sequence[MultiStepAgent],
    tools: list[Tool],
    model: RouterModel,
    attempt: Attempt,
    folder: Folder,
) -> list[Any]:
    """Return the agents that a solver's code can call: the user's, and ours if that stage is on."""
    agents: list[Any] = [OwnAgent(agent, attempt, folder) for agent in own_agents]
    if "subagents" in attempt.settings.stages:
        agents += _built_in(tools, model, attempt, folder)
    return agents


class SubAgent(GaiaCodeAgent):
    """The loop of our own sub-agents. The solver has planned already, so their first step is routine."""

    def purpose(self) -> Purpose:
        if not self.steps:
            return "routine"
        return super().purpose()


@dataclass
class BuiltInAgent:
    """One of the `subagents` in prompts.yaml. Each call has a new conversation, in the same folder."""

    name: str
    description: str
    run: Callable[[str, str], str]
    """Takes a role and a task, and returns the report."""
    shares_trace = True

    def __call__(self, task: str) -> str:
        role = self.name.replace("_", " ")
        return self.run(role, task)


def _built_in(tools: list[Tool], model: RouterModel, attempt: Attempt, folder: Folder) -> list[BuiltInAgent]:
    numbers = itertools.count(1)

    def run(role: str, task: str) -> str:
        attachments = tuple(folder.path / name for name in folder.files)
        assignment = Assignment(
            question=Question(task, attachments),
            attempt=attempt.of_helper(f"{role}-{next(numbers)}"),
            folder=replace(folder, context=replace(folder.context, question=task)),
            model=model,
            tools=tools,
            role=role,
        )
        _, report = run_agent(SubAgent, assignment)
        return report.answer

    return [BuiltInAgent(name, description, run) for name, description in TEMPLATES["subagents"].items()]


class OwnAgent:
    """A user's smolagents agent, for one question. It runs as it was built, outside our sandbox."""

    def __init__(self, agent: MultiStepAgent, attempt: Attempt, folder: Folder) -> None:
        self.name = agent.name
        self.description = agent.description
        self._agent = agent
        self._spending = attempt.limits.spending
        self._folder = folder.path

    def __call__(self, task: str, **options: Any) -> Any:
        """Run the agent, tell it where the files are that the task names, and count its tokens."""
        paths = [self._folder / name for name in list_files(self._folder) if name in task]
        with _locks.setdefault(self._agent, threading.Lock()):  # it has one memory, and questions overlap
            try:
                return self._agent(render("managed_task", task=task, paths=paths), **options)
            finally:
                used = self._agent.monitor.get_total_token_counts()
                self._spending.add(Usage(used.input_tokens, used.output_tokens, cost=None))
