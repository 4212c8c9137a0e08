"""START HERE. GaiaAgent gives a question to a smolagents CodeAgent, and returns its answer.

    agent = GaiaAgent(tools=[my_tool], instructions="Prefer primary sources.")
    print(agent.run("Which port sold most?", "sales.xlsx").answer)

Six files say how it thinks, and docs/guides/builder.md walks through changing them:

    gaia_agent.py   this class: what you can pass in
    code_agent.py   the loop: ask the model, run its code, check the answer
    checks.py       what makes an answer go back to the model, or count as doubtful
    history.py      what the steps so far show, and how they are shortened for the model
    task.py         Question, Step and Result
    prompts.yaml    every word that the model is told

A "stage" is a part of the work that a setting switches on, such as `plan`, `critic` or `vote`. For example:
`GaiaAgent(Settings.load(stages_on="plan,critic"))`. docs/reference/depth.md lists them.
"""

import copy
from collections.abc import Callable, Generator, Iterable
from dataclasses import replace
from typing import Any, Literal, Never, Self, overload

from smolagents import Model, MultiStepAgent, Tool, ToolCollection

from agent import arithmetic, checks
from agent.code_agent import GaiaCodeAgent
from agent.runtime import arguments, at_once, live_steps
from agent.runtime.arguments import Callbacks, FilePaths
from agent.runtime.assignment import Assignment
from agent.runtime.attempt import Attempt
from agent.runtime.folder import open_folder
from agent.runtime.router_model import RouterModel
from agent.runtime.run_agent import run_agent
from agent.runtime.solver import Solver
from agent.skills.finding import find_skills
from agent.skills.tool import with_skills
from agent.stages import hints, small_model, subagents, vote
from agent.stages.reviewers import Reviewers
from agent.task import Question, Result, Step
from settings import Settings, UserError
from tools.support.collect import collect_tools
from tools.support.given_tools import as_tools

PLANNING_INTERVAL = 4
"""The steps between two plans, if the stage `plan` is on."""


class GaiaAgent(Solver):
    """Answers a question with one exact string. Threads can share it, and then share its quotas.

    Args:
        settings: Keys, limits and stages. By default, those of the environment and `.env`.
        model: Any smolagents Model. By default, the best model that the keys give.
        tools: Tools to add to the default ones. One replaces a default tool of the same name.
        instructions: Text to add to the system prompt.
        managed_agents: smolagents agents that the code can call, each with a name and a description.
        step_callbacks: Functions to call after each step, as a list or by type of step. They get
            smolagents' ActionStep, whose output is in `observations`.
        max_steps: Steps before the agent must give its best answer. By default it has 12, and earns up
            to 40 while it keeps finding new things.
        final_answer_checks: Functions `check(final_answer, memory, agent)`, as in smolagents. The answer
            is the value as the code gave it, which may be a number or a list. Unless a check returns True,
            the model is told so, and tries again while steps are left.
        planning_interval: Have the model write a plan first, and again after every so many steps.
        agent_class: Your own subclass of GaiaCodeAgent (code_agent.py), to change the loop.
        skills: Folders that hold a SKILL.md, or folders of those. A skill is a method that the model loads
            when it needs it (docs/reference/extending.md#skills). One replaces a built-in skill of
            the same name.
    """

    keeps_folder = True  # a follow-up question can start from the files that this one left

    def __init_subclass__(cls) -> None:
        arguments.refuse_loop_methods(cls)

    def __setattr__(self, name: str, value: Any) -> None:
        arguments.refuse_unused_attribute(name)
        super().__setattr__(name, value)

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
        final_answer_checks: Iterable[Callable[..., Any]] | None = (),
        planning_interval: int | None = None,
        agent_class: type[GaiaCodeAgent] | None = None,
        skills: FilePaths = (),
        **unknown: Never,  # any other argument gets an error that says what to use instead
    ) -> None:
        arguments.refuse_unknown(unknown)
        super().__init__(arguments.settings(settings, max_steps))
        self.model = RouterModel(self.settings, model)  # adds pacing, retries and reply repair to any model
        self.tools = as_tools(tools)
        self.instructions = instructions
        self.managed_agents = arguments.managed_agents(managed_agents)
        self.step_callbacks = arguments.step_callbacks(step_callbacks)
        self.final_answer_checks = arguments.final_answer_checks(final_answer_checks)
        self.planning_interval = arguments.planning_interval(planning_interval)
        self.agent_class = arguments.agent_class(agent_class)
        self.skill_folders = arguments.skill_folders(skills)
        self.skills = find_skills(self.settings, self.skill_folders)

    # What you call.

    @overload
    def run(
        self,
        question: str,
        file_path: FilePaths = None,
        task_id: str | None = None,
        *,
        stream: Literal[False] = False,
        report: bool = False,
    ) -> Result: ...

    @overload
    def run(
        self,
        question: str,
        file_path: FilePaths = None,
        task_id: str | None = None,
        *,
        stream: Literal[True],
        report: bool = False,
    ) -> Generator[Step | Result]: ...

    def run(
        self,
        question: str,
        file_path: FilePaths = None,
        task_id: str | None = None,
        *,
        stream: bool = False,
        report: bool = False,
    ) -> Result | Generator[Step | Result]:
        """Answer a question, and return a Result with the answer, its cost, its doubts and its files.

        In a notebook, each step is printed as it ends.

        Args:
            file_path: An attachment, or a list of them.
            task_id: Marks a course or GAIA task, for which published answers are skipped on the web.
            stream: Yield each Step as it ends, and then the Result. Leaving the loop stops the agent.
            report: Answer for a person. The answer keeps its units, and `Result.report` explains it in
                Markdown. `Result.sources` are its citations, each checked against what was read.
        """
        asked = arguments.question(question, file_path, task_id, report)
        if stream:
            return live_steps.stream(self, asked)
        return live_steps.run(self, asked)

    def __call__(self, question: str, file_path: FilePaths = None, task_id: str | None = None) -> str:
        """Return only the answer. If there is none, raise a UserError that says why."""
        asked = arguments.question(question, file_path, task_id)
        result = self.solve(asked, on_step=live_steps.print_in_notebook)
        if not result.answer:
            raise UserError(result.error)
        return result.answer

    # How a question is answered. You need none of this to change the loop.
    #
    # Both calls above go to `solve` in the base class, Solver. That makes an Attempt, which is the question's
    # clock, budget and trace, and calls `answer`. It also turns any failure into a Result.

    def answer(self, question: Question, attempt: Attempt) -> Result:
        """Answer once, or several times if there is a vote. A judge settles answers that differ.

        `question.earlier` has the answers of earlier tries, when a run asks a question again.
        """
        if self.settings.solver != "agent":
            return arithmetic.solve_word_problem(question, attempt, self.model)

        earlier = vote.earlier_results(question)
        # On a free key, each question gets a share of the day's few requests to a strong model.
        with self.model.router.ration.share(attempt.limits, earlier):
            if "vote" in self.settings.stages:
                results = vote.collect(self.answer_once, question, attempt)
            elif earlier:
                results = [self.answer_once(question, attempt)]
            else:
                return self.answer_once(question, attempt)
            reviewers = Reviewers(question, attempt, self.all_tools(), self.model)
            return vote.settle(results, earlier, reviewers.ask_judge, attempt)

    def answer_once(self, question: Question, attempt: Attempt) -> Result:
        """Run one CodeAgent, with a folder and a sandbox of its own, until its loop returns."""
        tools = self.all_tools()
        with open_folder(question, attempt, self.model.router) as folder:
            attempt.keep_workspace(folder.path)
            reviewers = Reviewers(question, attempt, tools, self.model)
            assignment = Assignment(  # all that the CodeAgent is built from
                question=question,
                attempt=attempt,
                folder=folder,
                model=self.model,
                tools=tools,
                instructions=self.instructions,
                hints=hints.recall(question, self.settings),
                managed_agents=subagents.managed(self.managed_agents, tools, self.model, attempt, folder),
                step_callbacks=self.step_callbacks,
                final_answer_checks=self.final_answer_checks,
                planning_interval=self._planning_interval(),
                ask_critic=reviewers.ask_critic,
                has_critic=reviewers.has_critic,
            )
            # The small embedded model needs a shorter prompt. For any other, the class stays as it is.
            agent_class = small_model.adapt(self.agent_class, self.model, attempt)
            agent, result = run_agent(agent_class, assignment)

        if not checks.has_answer(result, agent):
            return result.without_answer(result.error or "The model gave no usable answer.")
        if result.stop_reason == "final":
            hints.remember(question, agent.tool_calls, self.settings)
        return replace(result, doubts=checks.find_doubts(result, agent))

    def all_tools(self) -> list[Tool]:
        """Return the built-in tools, those under tools/, MCP_CONFIG's, this agent's own, and `skill`."""
        return with_skills(collect_tools(self.settings, self.tools), self.skills)

    def _planning_interval(self) -> int | None:
        if self.planning_interval is None and "plan" in self.settings.stages:
            return PLANNING_INTERVAL
        return self.planning_interval

    # What a run of many questions calls.

    def prepare(self) -> int:
        """Check the tools and the model, and return how many questions to take at once."""
        if self.settings.solver == "agent":
            self.all_tools()
        return self.capacity_now()

    def capacity_now(self) -> int:
        """Return how many questions to take at once, by the memory and what is known of the key's limits."""
        if self.settings.solver == "arithmetic":  # it uses no model
            return at_once.by_memory()
        return min(at_once.by_memory(), at_once.by_model(self.model.router))

    def describe(self) -> dict[str, Any]:
        """Return what the trace's first event says of this agent. A replay starts from it."""
        if self.settings.solver != "agent":
            return {"solver": self.settings.solver}
        description: dict[str, Any] = {
            "settings": self.settings.for_replay(),
            "tools": [tool.name for tool in (*self.all_tools(), *self.managed_agents)],
        }
        if self.planning_interval:
            description["planning_interval"] = self.planning_interval
        if self.agent_class is not GaiaCodeAgent:
            description["agent_class"] = self.agent_class.__name__
        return description

    def with_settings(self, settings: Settings) -> Self:
        """Return a copy that runs with other settings, and keeps everything else that was passed in."""
        other = copy.copy(self)
        Solver.__init__(other, settings)
        other.model = RouterModel(settings, self.model.given)
        other.skills = find_skills(settings, self.skill_folders)
        return other
