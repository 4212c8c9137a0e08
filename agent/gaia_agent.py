"""START HERE. GaiaAgent builds a smolagents CodeAgent for a question, runs it, and checks its answer.

    agent = GaiaAgent(tools=[my_tool], instructions="Prefer primary sources.")
    print(agent.run("Which port sold most?", "sales.xlsx").answer)

`run` calls `Solver.solve` (solver.py), which starts the question's clock and trace, and then calls `answer`.
code_agent.py has what we change in smolagents' CodeAgent, and prompts.yaml has what the model is told.
"""

import copy
import functools
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Never, Self

from smolagents import Model, MultiStepAgent, Tool, ToolCollection

from agent.arithmetic.solver import solve_word_problem
from agent.checks import AnswerCheck, find_doubts
from agent.code_agent import Callbacks, by_step_type
from agent.runtime.attempt import Attempt
from agent.runtime.files import copy_attachments, new_output_folder
from agent.runtime.limits import Spending
from agent.runtime.prompts import render
from agent.runtime.router_model import RouterModel
from agent.runtime.solver import QUESTIONS_AT_ONCE, Solver
from agent.runtime.tool_context import open_context
from agent.stages import hints
from agent.stages.reviewers import Reviewers
from agent.stages.small_model import agent_class
from agent.stages.subagents import ManagedAgent, built_in_subagents, check_agents
from agent.stages.vote import settle, vote
from agent.task import Question, Result
from settings import Settings, UserError
from tools.files.names import file_kind
from tools.support.collect import as_tools, collect_tools

FilePaths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None
PLANNING_INTERVAL = 4


class GaiaAgent(Solver):
    """Answers a question with one exact string. Threads can share it, and then share its quotas.

    Args:
        settings: Keys, limits and stages. By default, those of the environment and `.env`.
        model: Any smolagents Model. By default, the best model that the keys give.
        tools: Tools to add to the default ones. One replaces a default tool of the same name.
        instructions: Text to add to the system prompt.
        managed_agents: smolagents agents that the code can call, each with a name and a description.
        step_callbacks: Functions to call after each step, as a list or by type of step.
        max_steps: Steps before the agent must give its best answer. By default, 12 to 40.
    """

    keeps_folder = True

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        model: Model | None = None,
        tools: Iterable[Tool | ToolCollection | Callable[..., Any]] | ToolCollection = (),
        instructions: str | None = None,
        managed_agents: Iterable[MultiStepAgent] = (),
        step_callbacks: Callbacks = (),
        max_steps: int | None = None,
        **unknown: Never,
    ) -> None:
        if unknown:
            raise UserError(" ".join(map(_where_to_set, unknown)))
        settings = settings or Settings.load()
        if not isinstance(settings, Settings):
            raise UserError(f"{settings!r} is not a Settings. Name the other arguments, as in tools=[...].")
        super().__init__(settings if max_steps is None else settings.but(agent_max_steps=max_steps))
        self.model = RouterModel(self.settings, model)  # adds pacing, retries and reply repair to any model
        self.tools = as_tools(tools)
        self.instructions = instructions
        self.managed_agents = check_agents(managed_agents)
        self.step_callbacks = by_step_type(step_callbacks)

    def run(self, question: str, file_path: FilePaths = None, task_id: str | None = None) -> Result:
        """Answer a question, and return the answer with its steps, cost, doubts and files.

        A `task_id` marks a course or GAIA task, for which published answers are skipped on the web.
        """
        asked = _question(question, file_path, task_id)
        events: list[Any] = []
        result = self.solve(asked, on_event=events.append, output_folder=new_output_folder(self.settings))
        return replace(result, events=tuple(events))

    def __call__(self, question: str, file_path: FilePaths = None, task_id: str | None = None) -> str:
        """Return only the answer. If there is none, raise a UserError that says why."""
        result = self.solve(_question(question, file_path, task_id))
        if not result.answer:
            raise UserError(result.error)
        return result.answer

    def answer(self, question: Question, attempt: Attempt) -> Result:
        """Do the work of `Solver.solve`, which has started the clock and the trace in `attempt`."""
        if self.settings.solver != "agent":
            return solve_word_problem(question, attempt, self.model)
        once, votes = functools.partial(self._answer_once, question), "vote" in self.settings.stages
        with self.model.router.ration.share(attempt.limits, second_look=bool(question.earlier)):
            if not (votes or question.earlier):
                return once(attempt)
            judge = Reviewers(question, attempt, self.all_tools(), self.model).judge
            return settle(vote(once, attempt) if votes else [once(attempt)], question.earlier, judge, attempt)

    def _answer_once(self, question: Question, attempt: Attempt) -> Result:
        """Build a CodeAgent with a folder and a sandbox of its own, and run it until its answer passes."""
        settings, tools = self.settings, self.all_tools()
        with open_context(question, attempt, self.model.router) as context:
            files = {name: file_kind(name) for name in copy_attachments(question, context)}
            attempt.workspaces.append(context.workspace)

            # 1. Build the agent. `check` sees each final answer, and can send the agent back to work.
            check = AnswerCheck(question, attempt, Reviewers(question, attempt, tools, self.model))
            helpers: list[Any] = [ManagedAgent(agent, attempt, context) for agent in self.managed_agents]
            if "subagents" in settings.stages:
                helpers += built_in_subagents(tools, self.model, attempt, context, files)
            agent = agent_class(self.model, attempt)(  # GaiaCodeAgent, unless the model is the embedded one
                tools=tools,
                model=self.model.for_attempt(attempt, question, "plan"),
                context=context,
                instructions=self.instructions,
                managed_agents=helpers,
                step_callbacks=self.step_callbacks,
                final_answer_checks=[check.check_final_answer],
                planning_interval=PLANNING_INTERVAL if "plan" in settings.stages else None,
            )

            with agent, check.keeping_best_answer():
                # 2. Write the task: the question, the files in the agent's folder, and any pictures.
                seen, agent.task_images = agent.python_executor.look_at(files)
                extras = {"missing": question.missing, "hints": hints.recall(question, settings)}
                task = render("task", question=question.with_context, files=files, seen=seen, **extras)

                # 3. Run it until `check` accepts an answer, or else until a limit.
                stop_reason = agent.run_to_end(task)
                while not check.done:  # it was a limit, so ask for the best answer so far
                    check.review(agent.best_answer(stop_reason, check.problems), agent)

            # 4. Return the answer. An excuse or an error message is not one.
            result = replace(
                check.best, files=agent.python_executor.files_written(), workspace=context.workspace
            )
        if not check.has_answer:
            reason = "no_answer" if result.stop_reason == "final" else result.stop_reason
            return replace(result, stop_reason=reason, answer="", error="The model gave no usable answer.")
        if result.stop_reason == "final":
            hints.remember(question, agent.python_executor.toolbox.calls, settings)
        return replace(result, doubts=find_doubts(result, question, agent, check))

    def all_tools(self) -> list[Tool]:
        """Return the built-in tools, those saved under tools/, those of MCP_CONFIG, and this agent's own."""
        return collect_tools(self.settings, self.tools)

    def prepare(self) -> int:
        """Check the tools and the model, and return how many questions to take at once."""
        if self.settings.solver == "agent":
            self.all_tools()
        uses_a_model = self.settings.solver != "arithmetic"
        return 1 if uses_a_model and self.model.is_local else QUESTIONS_AT_ONCE

    def expect(self, questions: int) -> None:
        self.model.router.ration.expect(questions)

    def has_spare_quota(self) -> bool:
        return self.settings.solver == "agent" and self.model.router.ration.has_spare()

    def describe(self) -> dict[str, Any]:
        """Return what the trace's first event says of this agent. A replay starts from it."""
        if self.settings.solver != "agent":
            return {"solver": self.settings.solver}
        names = [tool.name for tool in (*self.all_tools(), *self.managed_agents)]
        return {"settings": self.settings.for_replay(), "tools": names}

    def with_settings(self, settings: Settings) -> Self:
        """Return a copy that keeps the tools, instructions and any model, and runs with other settings."""
        other = copy.copy(self)
        other._settings, other.spending = settings, Spending()
        other.model = RouterModel(settings, self.model.given)
        return other


def _where_to_set(name: str) -> str:
    if name.upper() in Settings.variables():
        return f"{name} is a setting. Write GaiaAgent(Settings.load({name}=...))."
    return (
        f"GaiaAgent takes no {name}. See help(GaiaAgent) for its arguments, docs/settings.md for plans "
        "and limits, and agent/gaia_agent.py for what it gives smolagents' CodeAgent."
    )


def _question(text: str, file_path: FilePaths, task_id: str | None) -> Question:
    paths = [file_path] if isinstance(file_path, str | os.PathLike) else file_path or ()
    attachments = tuple(Path(path) for path in paths if path)
    return Question(text, attachments, task_id=task_id or "", graded=bool(task_id))
