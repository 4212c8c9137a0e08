"""Joins the loop in code_agent.py to smolagents, the router, the sandbox and the trace."""

import difflib
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from smolagents import ChatMessage, CodeAgent, FinalAnswerStep, LogLevel, MessageRole, PlanningStep, TaskStep
from smolagents.agents import EMPTY_PROMPT_TEMPLATES
from smolagents.memory import ToolCall as CodeCall
from smolagents.monitoring import Timing
from smolagents.utils import AgentError, AgentExecutionError

from agent import history
from agent.models.faults import Refused
from agent.models.messages import Message, Purpose, Request
from agent.runtime import memory, prompts
from agent.runtime.assignment import Assignment
from agent.runtime.events import StepEvent
from agent.runtime.executor import SandboxExecutor
from agent.runtime.limits import LimitReached
from agent.runtime.observation import Observation, Turn
from agent.runtime.prompts import render
from agent.runtime.router_model import RouterModel, token_usage
from agent.sandbox.level import level
from agent.stages import report
from agent.stages.complaints import unless_complaint
from agent.task import Reply, Result, Step, StopReason, ToolCall
from scoring import normalize_answer
from settings import UserError
from tools import ToolContext
from tools.support.function_tool import describe_tool

LOOP_METHODS = (
    "loop",
    "steps_left",
    "plan_is_due",
    "make_plan",
    "ask_model",
    "run_code",
    "record",
    "check_answer",
    "give_best_answer",
)
_MISSPELLING_SIMILARITY = 0.9
_REPLACED_METHODS = {
    "step": "ask_model, run_code or record",
    "_step_stream": "ask_model, run_code or record",
    "_run_stream": "loop",
    "_generate_planning_step": "make_plan",
    "_validate_final_answer": "check_answer",
    "_handle_max_steps_reached": "give_best_answer",
    "provide_final_answer": "give_best_answer",
    "write_memory_to_messages": "conversation",
    "create_python_executor": "run_code",
}
"""smolagents' methods that our loop does not call, and the methods that do their job."""


class BaseAgent(CodeAgent):
    """What GaiaCodeAgent's methods are built from. Nothing here decides what the agent does next."""

    model: RouterModel
    python_executor: SandboxExecutor
    max_steps: int
    planning_interval: int | None
    task: str
    needs_format_explained = True
    """Whether the system prompt leaves it to the router to say how code is given."""
    explanation_prompt = "report.explain"
    explanation_seconds = 180
    """How long a report's explanation may take, if the question's own time is up."""

    def __init_subclass__(cls) -> None:
        """Refuse a method that would never be called, which could otherwise go unnoticed."""
        for name, instead in _REPLACED_METHODS.items():
            if name in vars(cls):
                raise UserError(
                    f"{cls.__name__}.{name} would never be called, because the loop is in "
                    f"agent/code_agent.py. Override {instead} instead."
                )
        _warn_of_misspelt_methods(cls)

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.attempt = assignment.attempt
        self.settings = assignment.attempt.settings
        self.question = assignment.question.text
        self.steps: list[Step] = []
        self.messages: list[str] = []
        """What the user has sent since the question was asked."""
        self.pictures_shown: tuple[str, ...] = ()
        """The attachments that came with the task as pictures, or as a vision model's description."""
        self._plan = ""
        self._told: list[str] = []
        self.is_at_a_limit = False
        self._has_compressed = False
        self._step_start = time.time()
        super().__init__(
            tools=list(assignment.tools),
            model=assignment.model.for_attempt(self.attempt),
            instructions=assignment.instructions,
            managed_agents=list(assignment.managed_agents),
            step_callbacks=dict(assignment.step_callbacks),
            final_answer_checks=list(assignment.final_answer_checks),
            planning_interval=assignment.planning_interval,
            max_steps=self.settings.agent_max_steps,
            prompt_templates={**EMPTY_PROMPT_TEMPLATES, "system_prompt": prompts.template("system_prompt")},
            executor=SandboxExecutor(self, self.attempt, self.tool_context(), assignment.model.router),
            verbosity_level=LogLevel.OFF,
        )

    # code_agent.py has these.

    def steps_left(self) -> int:
        raise NotImplementedError

    def purpose(self) -> Purpose:
        raise NotImplementedError

    def should_think(self) -> bool:
        raise NotImplementedError

    def is_repeating(self) -> bool:
        raise NotImplementedError

    # Starting and ending.

    def tool_context(self) -> ToolContext:
        """Return what this agent's tools work with."""
        return self.assignment.folder.context

    def initialize_system_prompt(self) -> str:
        """Return the system prompt of prompts.yaml, with this agent's tools and role."""
        tools = {**self.tools, **self.managed_agents}
        role = self.assignment.role
        if self.assignment.answers_the_question:
            role = ""
        values = {
            "tools": [describe_tool(tool) for name, tool in tools.items() if name != "final_answer"],
            "instructions": self.instructions,
            "role": role,
            "report": self.assignment.writes_report,
            "web": self.settings.sandbox_web,
            "packages": self.settings.sandbox_packages,
            "restricted": level().restricts(self.settings),
            "cite": "citations" in self.settings.stages,
            "parallel": "parallel" in self.settings.stages,
        }
        return prompts.fill("system_prompt", self.prompt_templates["system_prompt"], values)

    def write_task(self) -> str:
        """Return the first message: the question, its files, and what a vision model sees in them."""
        assignment = self.assignment
        seen = {}
        if not assignment.is_sub_agent:
            seen = self.python_executor.look_at(assignment.folder.files)
        self.pictures_shown = tuple(seen)
        task = render(
            "task",
            question=assignment.question.with_context,
            files=assignment.folder.files,
            seen=seen,
            missing=assignment.question.missing,
            hints=assignment.hints,
        )
        if assignment.request:
            return f"{task}\n\n{assignment.request}"
        return task

    def run_as_smolagents(self, work: Callable[[], Result]) -> Result:
        """Return `work()`, called from inside smolagents' `run`, which resets the memory and is traced."""
        self._work = work
        task = self.settings.redact(self.write_task())
        self.run(task)
        return self._result

    def _run_stream(self, task: str, max_steps: int, images: Any = None) -> Iterator[FinalAnswerStep]:
        """Take the place of smolagents' loop."""
        pictures = self.python_executor.take_pictures()
        self.memory.steps[-1] = memory.TaskWithPictures(task, pictures=pictures)
        self.step_number = 1
        self._step_start = time.time()
        self._result = self._work()
        last = FinalAnswerStep(self.settings.redact(self._result.answer))
        self._finalize_step(last)
        yield last

    def stop_at(self, limit: LimitReached) -> None:
        """Record that time or the budget has run out."""
        self.is_at_a_limit = True
        self.attempt.trace.note("limit", reason=limit.reason)

    def can_take_a_step(self) -> bool:
        """Whether a step is left, with the time and the budget for it."""
        return self.steps_left() > 0 and not self.is_at_a_limit

    @property
    def tool_calls(self) -> list[ToolCall]:
        """Every call that the code has made to a tool or to the web."""
        return self.python_executor.tool_calls

    @property
    def attachment_names(self) -> list[str]:
        """The files that came with this question, as they are named in the folder."""
        names = list(self.assignment.folder.files)  # a conversation's earlier files come after them
        return names[: len(self.assignment.question.attachments)]

    def result(self, reason: StopReason) -> Result:
        """Return the last value that was given to final_answer, in the form that the question asks for."""
        value = self._last_value()
        raw_answer = ""
        if value is not None:
            raw_answer = str(value)
        answer = raw_answer
        if self.assignment.gives_exact_answer:
            answer = normalize_answer(value, self.question)
        elif self.assignment.writes_report:
            answer = report.as_given(value)
        successful_calls = [call.text for call in self.tool_calls if not call.failed]
        return Result(
            stop_reason=reason,
            answer=answer,
            raw_answer=raw_answer,
            plan=self._plan,
            evidence=tuple(dict.fromkeys(successful_calls)),
            note=history.last_thought(self.steps),
        )

    def _last_value(self) -> Any:
        step = history.last_answer(self.steps)
        if step is None:
            return None
        is_written_text = isinstance(step.answer, str) and not step.answer_is_computed
        if is_written_text and self.assignment.gives_exact_answer:
            return unless_complaint(step, self.steps, self.question)
        return step.answer

    # Talking to the model.

    def tell(self, text: str) -> None:
        """Add a message to the conversation. The model reads it with its next request."""
        self.memory.steps.append(TaskStep(text))
        self._told.append(text)

    def take_messages(self) -> str:
        """Return what to tell the model of the user's new messages, which join the question. Usually ""."""
        if self.assignment.is_sub_agent:
            return ""
        new = self.attempt.recorded_messages(heard=len(self.messages))
        if not new:
            return ""
        self.messages += new
        self.question = "\n".join([self.question, *new])
        return render("user_messages", messages=new)

    def told_since_last_step(self) -> tuple[str, ...]:
        """Return the plans and messages that were added to the conversation since this was last called."""
        told = tuple(self._told)
        self._told = []
        return told

    def ask(self, text: str) -> str:
        """Ask the model now, for words and no code. The question and the reply stay in the conversation."""
        reply = self.send(render("aside", question=text))
        self.memory.steps.append(memory.Aside(text, reply.text))
        self.attempt.trace.note("aside", question=text, text=reply.text)
        return reply.text

    def send(self, instruction: str, system_prompt: str = "") -> Reply:
        """Send the conversation and an instruction, for a reply in words. Neither is remembered."""
        turns = self.conversation(instruction)
        if system_prompt:
            turns[0] = Message("system", system_prompt)
        return self._send(turns, wants_code=False, purpose=self.purpose())

    def send_alone(self, text: str) -> Reply:
        """Send one message, without the conversation, for a reply in words."""
        return self._send([Message("user", text)], wants_code=False, purpose=self.purpose())

    def send_for_step(self, advice: str = "") -> Reply:
        """Send the conversation, for the next step's thought and code."""
        if self.interrupt_switch:
            raise AgentError("Agent interrupted.", self.logger)
        is_extra_step = len(self.steps) >= self.settings.agent_max_steps
        if is_extra_step and self.model.router.is_running_out():
            raise LimitReached("budget")  # the other questions need what is left
        return self._send(self.conversation(advice), wants_code=True, purpose=self.purpose())

    def send_for_answer(self, instruction: str) -> Reply:
        """Send the conversation, for a last answer. No critic will see it, so a strong model gives it."""
        purpose: Purpose = "check"
        if self.assignment.is_sub_agent:
            purpose = self.purpose()
        return self._send(self.conversation(instruction), wants_code=True, purpose=purpose)

    def send_for_explanation(self, **values: object) -> str:
        """Send the conversation, outside the limits, for the words that go under a report's answer."""
        limits = self.attempt.limits
        with limits.overtime(until=max(limits.seconds, limits.elapsed + self.explanation_seconds)):
            return self.send(render(self.explanation_prompt, **values), render("report.writer")).text

    def conversation(self, instruction: str = "") -> list[Turn]:
        """Return the system prompt and the memory as turns, with an instruction at the end."""
        turns: list[Turn] = [Message("system", self.system_prompt)]
        for entry in self.memory.steps:
            if isinstance(entry, memory.RememberedStep) and entry.is_edited:
                edited = self.python_executor.observe(entry.observations or "", "", entry.step.pictures)
                entry.accept_edit(edited)
            turns += memory.as_turns(entry)
        if instruction:
            turns.append(Message("user", instruction))
        return turns

    def write_memory_to_messages(self, summary_mode: bool = False) -> list[ChatMessage]:
        """Return the conversation's text as smolagents messages, for a callback or a check to read."""
        messages = [memory.to_chat_message(turn) for turn in self.conversation()]
        if summary_mode:
            return messages[1:]
        return messages

    def _send(self, turns: Sequence[Turn], wants_code: bool, purpose: Purpose) -> Reply:
        """Return the model's reply. If a provider refuses the request, leave out the newest output."""
        stages = self.settings.stages
        request = Request(
            lambda token_budget: self._fit(turns, token_budget),
            wants_code=wants_code,
            explains_format=self.needs_format_explained,
            think=self.should_think(),
            purpose=purpose,
            varied=self.is_repeating() or "vote" in stages or bool(self.assignment.question.earlier),
        )
        try:
            return self.model.ask(request)
        except Refused:
            outputs = [turn for turn in turns if isinstance(turn, Observation)]
            if not outputs or not (outputs[-1].output or outputs[-1].pictures):
                raise
            outputs[-1].withhold(render("withheld"))
            return self.model.ask(request)

    def _fit(self, turns: Sequence[Turn], token_budget: int) -> list[Message]:
        """Return the turns as messages that fit. The trace is told the first time that one is compressed."""
        compress = "compress" in self.settings.stages
        messages = history.fit(turns, token_budget, compress, self.settings.whole_outputs)
        outputs = [turn for turn in turns if isinstance(turn, Observation)]
        if not self._has_compressed and any(output.was_compressed for output in outputs):
            self._has_compressed = True
            self.attempt.trace.note("compress")
        return messages

    # Remembering.

    def observe(self, step: Step) -> Observation:
        """Return what the model is shown of the newest step, which ran code."""
        return self.python_executor.observe(step.shown_output, history.remarks(self.steps), step.pictures)

    def remember(self, step: Step) -> None:
        """Put the newest step in the trace and in smolagents' memory, and show it to whoever listens."""
        entry = self._as_memory_entry(step)
        self.attempt.trace.add(
            StepEvent(
                type="step",
                thought=step.thought,
                code=step.code or None,
                observation=entry.observations or entry.reminder,
                digest=step.digest or None,
                final=step.is_final,
                seconds=round(time.time() - self._step_start, 3),
            )
        )
        place = len(self.memory.steps)
        self._finalize_step(entry)  # this calls the step callbacks, and what they add comes after the step
        self.memory.steps.insert(place, entry)
        if self.assignment.role == "solver":
            self.attempt.report(step)
        self.step_number += 1
        self._step_start = time.time()

    def remember_plan(self, reply: Reply) -> None:
        """Put a plan in the trace and in smolagents' memory."""
        self._plan = reply.text
        self._told.append(f"{reply.text}\n{render('follow_plan')}")
        self.attempt.trace.note("plan", text=reply.text)
        entry = PlanningStep(
            model_input_messages=[],
            model_output_message=ChatMessage(MessageRole.ASSISTANT, reply.text),
            plan=reply.text,
            timing=Timing(self._step_start),
            token_usage=token_usage(reply),
        )
        self._finalize_step(entry)
        self.memory.steps.append(entry)
        self._step_start = time.time()

    def _as_memory_entry(self, step: Step) -> memory.RememberedStep:
        observation = None
        shown = None
        code_calls = None
        reminder = ""
        if not step.code:
            reminder = history.reminder(step, self.question, is_exact=not self.assignment.writes_report)
        else:
            observation = self.observe(step)
            shown = observation.text
            code_calls = [CodeCall("python_interpreter", step.code, f"call_{self.step_number}")]
        error = None
        if step.error:
            error = AgentExecutionError(step.error, self.logger)
        return memory.RememberedStep(
            step=step,
            observation=observation,
            reminder=reminder,
            step_number=self.step_number,
            timing=Timing(self._step_start),
            model_output=step.reply.as_text(),
            model_output_message=ChatMessage(MessageRole.ASSISTANT, step.reply.as_text()),
            code_action=step.code or None,
            tool_calls=code_calls,
            observations=shown,
            error=error,
            action_output=step.answer,
            is_final_answer=step.is_final,
            token_usage=token_usage(step.reply),
        )


def _warn_of_misspelt_methods(agent_class: type) -> None:
    """Warn of a method such as `step_left`, which the loop would never call."""
    for name in vars(agent_class):
        meant = difflib.get_close_matches(name, LOOP_METHODS, n=1, cutoff=_MISSPELLING_SIMILARITY)
        if meant and meant != [name] and not name.startswith("_"):
            message = f"The loop does not call {agent_class.__name__}.{name}. Did you mean {meant[0]}?"
            warnings.warn(message, stacklevel=3)
