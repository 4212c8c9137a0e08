"""All that one agent is given for its work."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from smolagents import Tool

from agent.runtime.attempt import Attempt
from agent.runtime.folder import Folder
from agent.runtime.router_model import RouterModel
from agent.task import Question, Step


def _no_critic(answer: str, steps: Sequence[Step]) -> None:
    return None


@dataclass(frozen=True)
class Assignment:
    """What `run_agent` needs to build the solver, the critic, the judge or a sub-agent."""

    question: Question
    attempt: Attempt
    folder: Folder
    model: RouterModel
    tools: Sequence[Tool]
    role: str = "solver"
    """`solver`, `critic`, `judge`, or what a sub-agent is called, such as `researcher`."""
    request: str = ""
    """What a critic or a judge is asked to do. It follows the question."""

    # Only the solver has these. GaiaAgent describes most of them.
    instructions: str | None = None
    hints: Sequence[str] = ()
    managed_agents: Sequence[Any] = ()
    step_callbacks: Mapping[type, list[Callable[..., Any]]] = field(default_factory=dict)
    final_answer_checks: Sequence[Callable[..., Any]] = ()
    planning_interval: int | None = None
    ask_critic: Callable[[str, Sequence[Step]], str | None] = _no_critic
    """Takes an answer and the steps that led to it, and returns the critic's objection, if it has one."""
    has_critic: Callable[[], bool] = lambda: False
    """Whether `ask_critic` would find a model to ask."""

    @property
    def answers_the_question(self) -> bool:
        """Whether the agent answers the question itself. The others give a verdict or their findings."""
        return self.role in ("solver", "judge")

    @property
    def gives_exact_answer(self) -> bool:
        """Whether its answer will be compared as a string, and so is cleaned up and checked for its form."""
        return self.answers_the_question and not self.question.wants_report

    @property
    def writes_report(self) -> bool:
        """Whether its answer is for a person, and so is left as it is given, and then explained."""
        return self.answers_the_question and self.question.wants_report

    @property
    def is_sub_agent(self) -> bool:
        """Whether another agent's code called this one, for a part of its work."""
        return self.role not in ("solver", "critic", "judge")
