"""The smolagents CodeAgent, fitted with our prompt, model, sandbox and memory through its own hooks."""

import json
from collections.abc import Sequence
from typing import Any

from agent import checks
from agent.executor import SandboxExecutor
from agent.history import Observation, Turn, fit
from agent.job import Job
from agent.limits import LimitReached
from agent.models.messages import Message, Reply, Request
from agent.models.router import Refused
from agent.prompts import TEMPLATES, render
from agent.smol import (
    ActionStep,
    AgentGenerationError,
    ChatMessage,
    CodeAgent,
    LogLevel,
    Model,
    PlanningStep,
    TaskStep,
)
from agent.task import Answer, StopReason
from agent.toolbox import Toolbox
from scoring import normalize_answer
from tools import ToolContext
from tools.registry import Tool

_OPEN, _CLOSE = "```python\n", "\n```"
_REPLAN_EVERY = 4


class Solver(CodeAgent):
    """One conversation with one sandbox. `solve` can be called again to carry it on."""

    def __init__(self, job: Job, context: ToolContext, helpers: Sequence[Tool] = (), role: str = "") -> None:
        self.job, self.role, self.think = job, role, job.thinks
        self.toolbox = Toolbox(job, context, list(helpers))
        self.steps_left = job.settings.agent_max_steps
        self.plan = self.thought = ""
        super().__init__(
            tools=[],
            model=_SolverModel(self),
            executor=SandboxExecutor(job, self.toolbox),
            prompt_templates=self._templates(),
            code_block_tags=(_OPEN, _CLOSE),
            step_callbacks={ActionStep: self._after_step, PlanningStep: self._after_plan},
            verbosity_level=LogLevel.OFF,
        )

    def solve(self, task: str, plan: bool = False) -> Answer:
        self.planning_interval = _REPLAN_EVERY if plan else None
        try:
            self.run(task, reset=False, max_steps=self.steps_left)
        except LimitReached as limit:
            self.job.trace("limit", reason=limit.reason)
            self.steps_left = 0
            return self.best_answer(limit.reason)
        except AgentGenerationError as error:
            raise (error.__cause__ or error) from None
        finished = self.memory.steps[-1].is_final_answer
        return self._answer("final") if finished else self.best_answer("max_steps")

    def best_answer(self, reason: StopReason, problems: str = "") -> Answer:
        """One last request, outside the limits."""
        with self.job.control.overtime():
            reply = self.ask(self.turns(render("best_answer", problems=problems)), wants_code=True)
            if reply.code is None:  # prose must be sound to displace an answer that was held back
                question = self.job.question.text
                unsound = checks.problems(normalize_answer(reply.text, question), question)
                if self.python_executor.answer is None or not unsound:
                    self.python_executor.answer = reply.text
            elif "final_answer" in reply.code:
                self.python_executor(reply.code)
        return self._answer(reason)

    def turns(self, instruction: str = "") -> list[Turn]:
        turns: list[Turn] = [Message("system", self.system_prompt)]
        for step in self.memory.steps:
            if isinstance(step, TaskStep):
                turns.append(Message("user", step.task))
            elif isinstance(step, PlanningStep):
                turns += [
                    Message("assistant", step.model_output_message.content),
                    Message("user", render("follow_plan")),
                ]
            elif isinstance(step.action_output, Observation):
                turns += [Message("assistant", step.model_output), step.action_output]
            elif step.model_output:
                prose = step.model_output.removesuffix(_CLOSE)
                turns += [Message("assistant", prose[-2000:]), Message("user", render("no_code"))]
        return [*turns, Message("user", instruction)] if instruction else turns

    def ask(self, turns: list[Turn], wants_code: bool = False) -> Reply:
        compress, varied = self.job.has("compress"), self.job.has("vote") or self.python_executor.repeating
        request = Request(lambda budget: fit(turns, budget, compress), wants_code, self.think, varied)
        try:
            return self.job.ask(request)
        except Refused:  # what is new since the last request is the likely cause
            newest = next((turn for turn in reversed(turns) if isinstance(turn, Observation)), None)
            if not (newest and (newest.output or newest.images)):
                raise
            newest.withhold(render("withheld"))
            return self.job.ask(request)

    # smolagents' hooks

    def initialize_system_prompt(self) -> str:
        tools = self.toolbox.tools.values()
        return render("system", tools=tools, role=self.role, cite=self.job.has("citations"))

    def write_memory_to_messages(self, summary_mode: bool = False) -> list[ChatMessage]:
        """Each message carries its turn, which is cut to size only once the model is known."""
        warning = render("last_step") if self.steps_left == 1 and self.step_number > 1 else ""
        return [ChatMessage("user", raw=turn) for turn in self.turns(warning)[summary_mode:]]

    def provide_final_answer(self, task: str) -> ChatMessage:
        """Left to `best_answer`, which serves every kind of limit."""
        return ChatMessage("assistant", "")

    def _after_step(self, step: ActionStep) -> None:
        if step.model_output:
            self.steps_left -= 1
            seen = step.action_output
            thought = step.model_output.partition(_OPEN)[0].removesuffix(_CLOSE).strip()
            self.thought = thought or self.thought
            self.job.trace(
                "step",
                thought=thought,
                code=step.code_action,
                observation=seen.whole.text.removeprefix("Observation:\n") if seen else render("no_code"),
                digest=self.python_executor.digest if seen else None,
                final=step.is_final_answer,
                seconds=round(step.timing.duration, 3),
            )

    def _after_plan(self, step: PlanningStep) -> None:
        self.plan = step.model_output_message.content
        self.job.trace("plan", text=self.plan)

    def _templates(self) -> dict[str, Any]:
        described = [f"- {name}: {tool.description}" for name, tool in self.toolbox.tools.items()]
        tools = "{% set tools = " + json.dumps(described) + " %}"  # in place of smolagents' own
        return {
            "system_prompt": "",
            "planning": {
                "initial_plan": tools + TEMPLATES["plan"],
                "update_plan_pre_messages": TEMPLATES["replan_before"],
                "update_plan_post_messages": TEMPLATES["replan_after"],
            },
            "managed_agent": {"task": "", "report": ""},
            "final_answer": {"pre_messages": "", "post_messages": ""},
        }

    def _answer(self, reason: StopReason) -> Answer:
        given = self.python_executor.answer
        raw = "" if given is None else str(given)
        evidence = dict.fromkeys(call.text for call in self.toolbox.calls if not call.failed)
        text = raw if self.role else normalize_answer(given, self.job.question.text)
        return Answer(reason, text, raw, plan=self.plan, evidence=tuple(evidence), note=self.thought)


class _SolverModel(Model):
    """Hands smolagents each reply in the one shape that it parses."""

    def __init__(self, solver: Solver) -> None:
        super().__init__()
        self._solver = solver

    def generate(self, messages: list[ChatMessage], stop_sequences: list[str], **_: Any) -> ChatMessage:
        turns = [
            message.raw or Message(message.role.value, message.content[0]["text"]) for message in messages
        ]
        reply = self._solver.ask(turns, wants_code=_CLOSE in stop_sequences)
        thought = reply.text.replace("```py", "``` py")  # or smolagents would look for code in it
        return ChatMessage(
            "assistant", f"{thought}\n{_OPEN}{reply.code}{_CLOSE}".lstrip() if reply.code else thought
        )
