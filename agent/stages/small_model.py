"""The CodeAgent for the embedded model, which is small and, on a CPU, slow. See docs/embedded.md.

- Its prompt is a few short examples (prompts_small.yaml), and it is shown little of each output.
- The attachment is loaded into variables before the first request.
- It is stopped when it goes in circles, and a question takes under five minutes.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from smolagents import ActionStep, ChatMessage, TaskStep, Tool
from smolagents.utils import AgentExecutionError

from agent.code_agent import PATIENCE, GaiaCodeAgent
from agent.runtime.attempt import Attempt
from agent.runtime.files import list_files
from agent.runtime.limits import LimitReached
from agent.runtime.prompts import render
from agent.runtime.router_model import RouterModel
from agent.task import Result, StopReason
from tools import ToolContext, builtin
from tools.support import paging
from tools.support.function_tool import describe_tool

WORK_SECONDS = 200
"""The time limit, unless QUESTION_TIMEOUT_SECONDS is set."""
BEST_ANSWER_SECONDS = 70
"""How long after the time limit the best answer may come."""
OUTPUT_CHARS = 700
_ONLY_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".sqlite")
_MARK = "small_model"


def agent_class(model: RouterModel, attempt: Attempt) -> type[GaiaCodeAgent]:
    """Return the kind of agent that suits the model. A recorded attempt keeps the kind that it had."""
    recorded = attempt.recording.event_types
    if "model" in recorded or attempt.recording.offline:
        return SmallCodeAgent if _MARK in recorded else GaiaCodeAgent
    return SmallCodeAgent if model.router.main().provider.id == "embedded" else GaiaCodeAgent


class SmallCodeAgent(GaiaCodeAgent):
    """A GaiaCodeAgent that asks less of its model."""

    def __init__(self, tools: list[Tool], model: RouterModel, context: ToolContext, **options: Any) -> None:
        super().__init__(tools, model, replace(context, page_chars=lambda: OUTPUT_CHARS), **options)
        self._files = list(list_files(context.workspace))
        self._printed = ""
        """The last output that was a single line, which is the answer if the model gives none."""
        self.attempt.trace.note(_MARK)
        if "question_timeout_seconds" not in self.attempt.settings.model_fields_set:
            self.attempt.limits.seconds = WORK_SECONDS

    def run_to_end(self, task: str) -> StopReason:
        """Run the opening code, and add what it shows of the first attachment to the task."""
        executor = self.python_executor
        named = [name for name in self._files if name in task]  # a conversation's folder can hold more
        file = min(named or self._files, default="")
        only_tables = PurePath(file).suffix.lower() in _ONLY_TABLES
        executor.send_tools(self.tools)
        executor(render("small.opening", file=file and repr(file), only_tables=only_tables))
        executor.steps_without_news = 0
        if file:
            self.observations[0] = None, executor.observation  # so that it counts as read
            # Told the file's name, the model opens it again. Only an added tool needs the name.
            if len(self._files) == 1 and not (executor.error or self._added_tools()):
                task = self.question
            task += f"\n{executor.observation.text}"
        return super().run_to_end(task)

    def best_answer(self, reason: StopReason, problems: Sequence[str] = ()) -> Result:
        """Ask for the best answer, within a time limit. Failing that, take the last line that was printed."""
        executor, limits = self.python_executor, self.attempt.limits
        conversation = self.conversation(render("small.best_answer", problems=problems))
        try:
            with limits.overtime(until=limits.seconds + BEST_ANSWER_SECONDS):
                if code := self.model.reply(conversation, wants_code=True).code:
                    executor(code)
                    self._keep_printed()
        except LimitReached as limit:
            self.attempt.trace.note("limit", reason=limit.reason)
        if executor.answer is None:
            executor.answer = self._printed
        return self.result(reason)

    def initialize_system_prompt(self) -> str:
        return render("small.system_prompt", tools=self._added_tools(), instructions=self.instructions)

    def conversation(self, instruction: str = "") -> list[ChatMessage]:
        """Replace a step that has just failed with a line about its error. The model would only copy it."""
        steps = self.memory.steps
        if isinstance(error := getattr(steps[-1], "error", None), AgentExecutionError):
            steps[-1] = TaskStep(render("small.failed", error=error.message.strip().split("\n")[-1][:150]))
            self.model.stuck = True  # so that it samples more freely
        return super().conversation(instruction)

    def _keep_observation(self, step: ActionStep) -> None:
        """Cut a long output to its start and the passages that bear on the question, with no outline."""
        executor, start = self.python_executor, OUTPUT_CHARS * 3 // 5
        if len(output := executor.observation.output) > OUTPUT_CHARS:
            passages = paging.relevant(output[start:], self.question, OUTPUT_CHARS - start - 10)
            executor.observation = replace(executor.observation, output=f"{output[:start]}…\n{passages}")
        super()._keep_observation(step)

    def _record_step(self, step: ActionStep, final: bool) -> None:
        """Also end the steps if working code was run twice, or several steps have shown nothing new."""
        super()._record_step(step, final)
        executor = self.python_executor
        if step.observations:
            self._keep_printed()
        if (executor.repeating and not executor.error) or executor.steps_without_news >= PATIENCE:
            self.steps_left = 0

    def _keep_printed(self) -> None:
        if len(lines := self.python_executor.observation.output.strip().splitlines()) == 1:
            self._printed = lines[0]

    def _added_tools(self) -> list[str]:
        """Describe the tools and agents that are not built in."""
        tools, usual = {**self.tools, **self.managed_agents}, (*builtin.__all__, "final_answer")
        return [describe_tool(tool) for name, tool in tools.items() if name not in usual]
