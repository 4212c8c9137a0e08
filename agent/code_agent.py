"""What we change in smolagents' CodeAgent. The loop is the same: ask the model, run code, show output.

- The prompts are those of prompts.yaml, which are a third as long.
- The code runs in real Python, in a sandbox (executor.py).
- Long outputs are shortened to fit the model (history.py).
- An agent that is still finding new things gets more steps.
- At any limit, of steps, time or money, the model is asked once more for its best answer.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from smolagents import (
    ActionOutput,
    ActionStep,
    ChatMessage,
    CodeAgent,
    LogLevel,
    PlanningStep,
    TaskStep,
    Tool,
)
from smolagents.agents import EMPTY_PROMPT_TEMPLATES
from smolagents.utils import AgentError, AgentExecutionError, AgentGenerationError, AgentParsingError

from agent.history import Observation
from agent.models.messages import Message
from agent.runtime.events import StepEvent
from agent.runtime.executor import SandboxExecutor
from agent.runtime.limits import LimitReached
from agent.runtime.prompts import TEMPLATES, render
from agent.runtime.router_model import CLOSE_CODE, OPEN_CODE, RouterModel, chat_message
from agent.sandbox.level import level
from agent.stages.answer_form import bare_answer, form_problems, is_complaint
from agent.task import Result, StopReason
from scoring import normalize_answer
from settings import UserError
from tools import ToolContext
from tools.support.function_tool import describe_tool

Callbacks = Sequence[Callable[..., Any]] | Mapping[type, Any] | None
PATIENCE = 3
"""An agent whose last three steps printed nothing new is going in circles."""


class AnswerRefused(AgentError):
    """Raised by a check, with what the model must put right. smolagents then takes another step."""


class GaiaCodeAgent(CodeAgent):
    """A CodeAgent for one question. With a `role` it is a sub-agent, which writes a report."""

    max_steps: int

    def __init__(
        self, tools: list[Tool], model: RouterModel, context: ToolContext, role: str = "", **options: Any
    ) -> None:
        self.attempt, self.context, self.question, self.role = model.attempt, context, context.question, role
        self.steps_left = self.attempt.settings.agent_max_steps
        self.task_images: Sequence[bytes] = ()
        self.plan = self.thought = ""
        self._earlier_answers: list[str] = []
        self.observations: dict[int, tuple[str | None, Observation]] = {}
        """By step number: the text that smolagents has of its output, and the whole output."""
        super().__init__(
            tools=tools,
            model=model,
            executor=SandboxExecutor(self.attempt, context, model.router),
            prompt_templates={**EMPTY_PROMPT_TEMPLATES, "planning": TEMPLATES["planning"]},
            code_block_tags=(OPEN_CODE, CLOSE_CODE),
            max_steps=self.steps_left,
            verbosity_level=LogLevel.OFF,
            **options,
        )
        self.step_callbacks.register(PlanningStep, self._record_plan)

    def run_to_end(self, task: str) -> StopReason:
        """Run until a final answer passes the checks or a limit is reached, and return which it was."""
        try:
            for step in self.run(task, stream=True, max_steps=self.attempt.settings.most_steps):
                if isinstance(step, ActionStep) and not (self.steps_left or step.is_final_answer):
                    break
        except LimitReached as limit:
            self.attempt.trace.note("limit", reason=limit.reason)
            self.steps_left = 0
            return limit.reason
        except AgentGenerationError as error:  # smolagents' wrapper around the model's own error
            raise (error.__cause__ or error) from None
        return "final" if self.memory.steps[-1].is_final_answer else "max_steps"

    def best_answer(self, reason: StopReason, problems: Sequence[str] = ()) -> Result:
        """Make one more request, outside the limits, for the best answer from what has been found."""
        executor, instruction = self.python_executor, render("best_answer", problems=problems)
        self.model.purpose = self.model.purpose if self.role else "check"  # no critic will see this answer
        with self.attempt.limits.overtime():
            reply = self.model.reply(self.conversation(instruction), wants_code=True)
            if reply.code is None:  # prose replaces an earlier answer only if its form is right
                faulty = form_problems(normalize_answer(reply.text, self.question), self.question)
                if executor.answer is None or not faulty:
                    executor.answer = reply.text
            elif "final_answer" in reply.code:
                executor(reply.code)
        return self.result(reason)

    def result(self, reason: StopReason) -> Result:
        """Return the last value given to final_answer, in the form that the question asks for."""
        value, calls = self.python_executor.answer, self.python_executor.toolbox.calls
        if isinstance(value, str) and not (self.role or self.python_executor.answer_was_computed):
            value = self._unless_complaint(value)
        raw = "" if value is None else str(value)
        self._earlier_answers.append(raw)
        return Result(
            stop_reason=reason,
            answer=raw if self.role else normalize_answer(value, self.question),
            raw_answer=raw,
            plan=self.plan,
            evidence=tuple(dict.fromkeys(call.text for call in calls if not call.failed)),
            note=self.thought,
        )

    def _unless_complaint(self, answer: str) -> str:
        """Return the answer. If it only complains of what we said, return the bare reply before it, or ""."""
        steps = [step for step in self.memory.steps if isinstance(step, ActionStep)]
        prose = [_prose(s) for s in steps if s.model_output and s.step_number not in self.observations]
        refused = any(isinstance(step.error, AnswerRefused) for step in steps)
        # Only our fixed wording counts, since a reviewer's objection can hold the right answer.
        told = [TEMPLATES["retry"], *TEMPLATES["form"].values()] if refused else []
        work = [self.question, *prose[:1], *self._earlier_answers]
        work += [observation.output for _, observation in self.observations.values()]
        if not is_complaint(answer, " ".join([*told, *map(self._nudge, prose)]), " ".join(work)):
            return answer
        return bare_answer(prose[0], self.question) if prose else ""

    def _nudge(self, reply: str) -> str:
        """Return what the model is told after a reply with no code."""
        answer = bare_answer(reply, self.question)
        return render("no_code", answer=answer and repr(answer))

    def conversation(self, instruction: str = "") -> list[ChatMessage]:
        """Return the memory as the messages that the model gets, with an instruction at the end."""
        messages = [chat_message("system", self.system_prompt)]
        for step in self.memory.steps:
            if isinstance(step, TaskStep):
                with_pictures = Message("user", step.task, self.task_images)
                messages.append(chat_message("user", step.task, raw=with_pictures))
            elif isinstance(step, PlanningStep):
                messages.append(chat_message("assistant", step.model_output_message.content))
                messages.append(chat_message("user", render("follow_plan")))
            elif step.step_number in self.observations:
                messages += self._messages_of(step)
            elif step.model_output:  # a reply with no code, of which the end is enough
                messages.append(chat_message("assistant", _prose(step)))
                messages.append(chat_message("user", self._nudge(_prose(step))))
        return [*messages, chat_message("user", instruction)] if instruction else messages

    def _messages_of(self, step: ActionStep) -> Iterator[ChatMessage]:
        """Yield a step's code, its output, and the reason if a check refused its final answer."""
        text, observation = self.observations[step.step_number]
        if step.observations != text:  # a step callback has changed it
            observation = self.python_executor.observe(step.observations or "", images=observation.images)
            self.observations[step.step_number] = step.observations, observation
        yield chat_message("assistant", step.model_output)
        # The observation goes along whole, to be shortened once it is known which model gets it.
        yield chat_message("user", observation.whole.text, raw=observation)
        if step.observations_images:
            yield chat_message("user", "", step.observations_images)
        if isinstance(step.error, AnswerRefused):
            yield chat_message("user", step.error.message)

    # These methods replace smolagents' own.

    def initialize_system_prompt(self) -> str:
        tools = [*self.tools.values(), *self.managed_agents.values()]
        return render(
            "system_prompt",
            tools=[describe_tool(tool) for tool in tools if tool.name != "final_answer"],
            instructions=self.instructions,
            role=self.role,
            web=self.attempt.settings.sandbox_web,
            packages=self.attempt.settings.sandbox_packages,
            restricted=level().restricts(self.attempt.settings),
            cite="citations" in self.attempt.settings.stages,
        )

    def write_memory_to_messages(self, summary_mode: bool = False) -> list[ChatMessage]:
        advice, purpose = "", self.model.purpose
        if self.steps_left == 1 and self.step_number > 1:
            advice = render("last_step")
        elif purpose in TEMPLATES["strong_model"] and self.model.has_strong(purpose):
            advice = render(f"strong_model.{purpose}")
        messages = self.conversation(advice)
        return messages[1:] if summary_mode else messages

    def _step_stream(self, memory_step: ActionStep) -> Iterator[Any]:
        """Take smolagents' step, and record it before any check or callback sees it."""
        if self.step_number > self.attempt.settings.agent_max_steps and self.model.router.is_running_out():
            raise LimitReached("budget")  # the other questions need what is left
        self._current_step = memory_step
        try:
            for output in super()._step_stream(memory_step):
                if isinstance(output, ActionOutput):
                    self._keep_observation(memory_step)
                    self._record_step(memory_step, output.is_final_answer)
                yield output
        except AgentParsingError:  # the reply had no code
            self.python_executor.steps_without_news += 1
            self._record_step(memory_step, final=False)
            raise
        except AgentExecutionError as error:  # the sandbox itself failed, which the model cannot mend
            raise (error.__context__ or error) from None

    def _validate_final_answer(self, final_answer: Any) -> None:
        """Run the checks with this step in the memory, where smolagents puts it only afterwards."""
        self.memory.steps.append(self._current_step)
        try:
            for check in self.final_answer_checks:
                check(final_answer, self.memory, agent=self)
        finally:
            self.memory.steps.pop()

    # These keep the records.

    def _keep_observation(self, step: ActionStep) -> None:
        executor = self.python_executor
        step.observations = executor.observation.text
        step.error = AgentExecutionError(executor.error, self.logger) if executor.error else None
        self.observations[step.step_number] = step.observations, executor.observation
        self.model.stuck = executor.repeating

    def _record_step(self, step: ActionStep, final: bool) -> None:
        self.steps_left -= 1
        can_grow = self.steps_left == 1 and self.max_steps < self.attempt.settings.most_steps
        if can_grow and self.python_executor.steps_without_news < PATIENCE:
            self.steps_left, self.max_steps = 2, self.max_steps + 1
        if self.model.purpose != "check":  # a step after a final answer is a correction
            is_stuck = final or self.python_executor.steps_without_news >= PATIENCE - 1
            self.model.purpose = "unstick" if is_stuck or self.model.stuck else "routine"
        thought = step.model_output.partition(OPEN_CODE)[0].removesuffix(CLOSE_CODE).strip()
        self.thought = thought or self.thought
        self.attempt.trace.add(
            StepEvent(
                type="step",
                thought=thought,
                code=step.code_action,
                observation=step.observations or self._nudge(_prose(step)),
                digest=self.python_executor.digest if step.observations else None,
                final=final,
                seconds=round(time.time() - step.timing.start_time, 3),
            )
        )

    def _record_plan(self, step: PlanningStep) -> None:
        self.plan = step.model_output_message.content
        self.attempt.trace.note("plan", text=self.plan)


def _prose(step: ActionStep) -> str:
    return str(step.model_output).removesuffix(CLOSE_CODE)[-2000:]


def by_step_type(callbacks: Callbacks) -> dict[type, list[Callable[..., Any]]]:
    """Return step callbacks by the type of step that they follow. A plain list is for action steps."""
    given = callbacks if isinstance(callbacks, Mapping) else {ActionStep: callbacks or ()}
    found = {kind: list(each) if isinstance(each, Sequence) else [each] for kind, each in given.items()}
    for callback in (callback for each in found.values() for callback in each):
        if not callable(callback):
            raise UserError(f"{callback!r} in step_callbacks is not a function. Pass one that takes a step.")
    return found
