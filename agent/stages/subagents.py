"""Managed agents, which the main agent's code calls like tools: our two sub-agents, and the user's own."""

import itertools
import threading
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from smolagents import MultiStepAgent, Tool

from agent.code_agent import GaiaCodeAgent
from agent.runtime.attempt import Attempt
from agent.runtime.files import list_files
from agent.runtime.prompts import TEMPLATES, render
from agent.runtime.router_model import RouterModel
from agent.task import Question, Result, Usage
from settings import UserError
from tools import ToolContext

_locks: "weakref.WeakKeyDictionary[MultiStepAgent, threading.Lock]" = weakref.WeakKeyDictionary()


@dataclass
class SubAgent:
    """One of the `subagents` in prompts.yaml. Each call has a new conversation, in the same folder."""

    name: str
    description: str
    run: Callable[[str, str], str]
    shares_trace = True

    def __call__(self, task: str) -> str:
        return self.run(self.name.replace("_", " "), task)


def built_in_subagents(
    tools: list[Tool], model: RouterModel, attempt: Attempt, context: ToolContext, files: dict[str, str]
) -> list[SubAgent]:
    numbers = itertools.count(1)

    def run(role: str, task: str) -> str:
        own = attempt.of(f"{attempt.trace.agent}/{role}-{next(numbers)}")
        own_model = model.for_attempt(own, Question(task, tuple(map(context.path, files))))
        with GaiaCodeAgent(tools, own_model, replace(context, question=task), role) as agent:
            reason = agent.run_to_end(
                render("task", question=task, files=files, seen={}, missing=(), hints=())
            )
            report: Result = agent.result(reason) if reason == "final" else agent.best_answer(reason)
        return report.answer

    return [SubAgent(name, description, run) for name, description in TEMPLATES["subagents"].items()]


class ManagedAgent:
    """A user's smolagents agent, for one question. It runs as it was built, outside our sandbox."""

    def __init__(self, agent: MultiStepAgent, attempt: Attempt, context: ToolContext) -> None:
        self.name, self.description = agent.name, agent.description
        self._agent, self._spending, self._folder = agent, attempt.limits.spending, context.workspace

    def __call__(self, task: str, **options: Any) -> Any:
        """Run the agent, tell it where the files are that the task names, and count its tokens."""
        paths = [self._folder / name for name in list_files(self._folder) if name in task]
        with _locks.setdefault(self._agent, threading.Lock()):  # it has one memory, and questions overlap
            try:
                return self._agent(render("managed_task", task=task, paths=paths), **options)
            finally:
                used = self._agent.monitor.get_total_token_counts()
                self._spending.add(Usage(used.input_tokens, used.output_tokens, cost=None))


def check_agents(agents: Iterable[Any] | None) -> list[MultiStepAgent]:
    """Return the agents as a list, or raise a UserError that names one that cannot be managed."""
    found = [agents] if isinstance(agents, MultiStepAgent) else list(agents or ())
    for agent in found:
        if not (isinstance(agent, MultiStepAgent) and agent.name and agent.description):
            raise UserError(
                f"{getattr(agent, 'name', None) or type(agent).__name__} in managed_agents cannot be used. "
                "Pass a smolagents CodeAgent or ToolCallingAgent that has a name and a description."
            )
    return found
