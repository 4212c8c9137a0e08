"""The loop for the embedded model, which is small and, on a CPU, slow.

See docs/reference/models.md#the-embedded-model.

- Its prompt is a few short examples (prompts_small.yaml), and it is shown little of each output.
- Before the first request, the attachment is loaded into variables, or else the web is searched.
- It is stopped when it goes in circles, and a question takes under five minutes.
"""

from dataclasses import replace
from pathlib import PurePath

from agent import history
from agent.code_agent import PATIENCE, GaiaCodeAgent
from agent.runtime.assignment import Assignment
from agent.runtime.attempt import Attempt
from agent.runtime.files import list_files
from agent.runtime.limits import LimitReached
from agent.runtime.observation import Observation
from agent.runtime.prompts import render
from agent.runtime.router_model import RouterModel
from agent.skills.tool import own_skills_only
from agent.stages import evidence, small_search
from agent.stages.small_passages import Page, best_passages
from agent.task import Reply, Step
from tools import ToolContext, builtin
from tools.support import paging
from tools.support.function_tool import describe_tool

WORK_SECONDS = 200
"""The time limit, unless QUESTION_TIMEOUT_SECONDS is set."""
BEST_ANSWER_SECONDS = 70
"""How long after the time limit the best answer may come."""
OUTPUT_CHARS = 700
_START_CHARS = OUTPUT_CHARS * 3 // 5
_PASSAGE_CHARS = OUTPUT_CHARS - _START_CHARS - 10
_SEARCH_CHARS = small_search.PASSAGES_CHARS + 250  # with the pages' titles
_REST_OF_TEXT_CHARS = 600
_BEFORE_TEXTS_START = "which starts:\n"  # as the opening code prints it
_ERROR_CHARS = 150
_ONLY_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".sqlite")


def adapt(agent_class: type[GaiaCodeAgent], model: RouterModel, attempt: Attempt) -> type[GaiaCodeAgent]:
    """Return the class as it is, or for the embedded model, one that also has SmallCodeAgent's changes."""
    is_small = attempt.recorded_choice("small_model", lambda: model.router.main().provider.id == "embedded")
    if not is_small or issubclass(agent_class, SmallCodeAgent):
        return agent_class
    if agent_class is GaiaCodeAgent:
        return SmallCodeAgent
    return type(agent_class.__name__, (agent_class, SmallCodeAgent), {})  # the user's methods come first


class SmallCodeAgent(GaiaCodeAgent):
    """A GaiaCodeAgent that asks less of its model."""

    needs_format_explained = False  # its examples show that
    explanation_prompt = "small.explain"
    explanation_seconds = BEST_ANSWER_SECONDS

    def __init__(self, assignment: Assignment) -> None:
        tools = small_search.with_reading_search(own_skills_only(assignment.tools))
        super().__init__(replace(assignment, tools=tools))
        self._opening = Step(Reply(""))
        """The code that ran before the first request."""
        if "question_timeout_seconds" not in self.settings.model_fields_set:
            self.attempt.limits.set_time_limit(WORK_SECONDS)

    def tool_context(self) -> ToolContext:
        return replace(super().tool_context(), page_chars=lambda: OUTPUT_CHARS)

    def initialize_system_prompt(self) -> str:
        return render(
            "small.system_prompt",
            tools=self._added_tools(),
            can_search="web_search" in self.tools,
            instructions=self.instructions,
        )

    def write_task(self) -> str:
        """Run the opening code, and add what it shows of the first attachment, or of the web, to the task."""
        task = super().write_task()
        names = list(list_files(self.assignment.folder.path))
        named_in_task = [name for name in names if name in task]  # a conversation's folder can hold more
        name = min(named_in_task or names, default="")

        shown = self._run_opening(name)
        if not name:
            return self._with_search_results(task)
        # Told the file's name, the model opens it again. Only an added tool needs the name.
        if len(names) == 1 and not self._opening.error and not self._added_tools():
            task = self.question
        return f"{task}\n{shown}"

    def steps_left(self) -> int:
        """End the steps once working code was run twice, or several steps have shown nothing new."""
        ran = [step for step in self.steps if step.code]
        repeated_working_code = history.is_repeating(ran) and not ran[-1].error
        if repeated_working_code or self.steps_without_news() >= PATIENCE:
            return 0
        return super().steps_left()

    def steps_without_news(self) -> int:
        """Count as usual, except that what the opening code showed is no news either."""
        count = history.steps_without_news([self._opening, *self.steps])
        return min(count, len(self.steps))

    def is_repeating(self) -> bool:
        """Count a failed step as a repeat, so that the model samples more freely after it."""
        has_just_failed = bool(self.steps and self.steps[-1].error)
        return has_just_failed or super().is_repeating()

    def observe(self, step: Step) -> Observation:
        """Cut a long output to its start and the passages that bear on the question, with no outline."""
        observation = super().observe(step)
        output = observation.output
        if _is_one_search(step):
            return replace(observation, page_chars=_SEARCH_CHARS)
        if len(output) <= OUTPUT_CHARS:
            return observation
        passages = paging.relevant(output[_START_CHARS:], self.question, _PASSAGE_CHARS)
        return replace(observation, output=f"{output[:_START_CHARS]}…\n{passages}")

    def remember(self, step: Step) -> None:
        """Keep of a failed step only a line about its error. The model would copy the code."""
        super().remember(step)
        if step.error and not step.is_final:
            self.memory.steps = [
                entry for entry in self.memory.steps if getattr(entry, "step", None) is not step
            ]
            last_line = step.error.strip().split("\n")[-1]
            self.tell(render("small.failed", error=last_line[:_ERROR_CHARS]))

    def ask_for_best_answer(self, objections: list[str]) -> Step:
        """Ask within a time limit. With no answer by then, take the last output that was a single line."""
        limits = self.attempt.limits
        step = Step(Reply(""))
        try:
            with limits.overtime(until=limits.seconds + BEST_ANSWER_SECONDS):
                reply = self.send_for_answer(render("small.best_answer", problems=objections))
                if reply.code:
                    step = self.run_code(reply)
        except LimitReached as limit:
            self.stop_at(limit)

        steps = [*self.steps, step]
        if history.last_answer(steps):
            return step
        return replace(step, answer=_last_single_line(steps))

    def _run_opening(self, file_name: str) -> str:
        """Make the usual imports and load the file, if there is one. Return what the model is shown of it."""
        quoted_name = ""
        if file_name:
            quoted_name = repr(file_name)
        only_tables = PurePath(file_name).suffix.lower() in _ONLY_TABLES
        code = render("small.opening", file=quoted_name, only_tables=only_tables)
        self.python_executor.send_tools(self.tools)
        self._opening = self.python_executor.run(Reply("", code))
        remarks = history.remarks([self._opening])
        shown = self.python_executor.observe(self._opening.output, remarks, ()).text
        return shown + self._more_of_the_text()

    def _more_of_the_text(self) -> str:
        """If the opening code showed only a text's start, return the rest, or what bears on the question."""
        _, _, start = self._opening.output.partition(_BEFORE_TEXTS_START)
        if not start:
            return ""
        [reading, *_] = self._opening.tool_calls
        rest = str(reading.result).removeprefix(start.rstrip())
        if len(rest) <= _REST_OF_TEXT_CHARS:
            return rest.rstrip()
        passages = best_passages([Page("", rest)], self.question, _REST_OF_TEXT_CHARS)
        return f"…\n{passages}".rstrip()

    def _with_search_results(self, task: str) -> str:
        """Search for a question that names something, as the model would sooner guess than search."""
        is_worth_it = "web_search" in self.tools and evidence.names_something(self.question)
        if not self.attempt.recorded_choice("search_first", lambda: is_worth_it):
            return task
        code = f"print(web_search({small_search.as_query(self.question)!r}))"
        self._opening = self.python_executor.run(Reply("", code))
        if self._opening.error:
            return task
        return render("small.after_search", found=self._opening.output.strip()[:_SEARCH_CHARS], task=task)

    def _added_tools(self) -> list[str]:
        """Describe the tools and agents that are not built in."""
        tools = {**self.tools, **self.managed_agents}
        built_in = (*builtin.__all__, "final_answer")
        return [describe_tool(tool) for name, tool in tools.items() if name not in built_in]


def _is_one_search(step: Step) -> bool:
    """Whether the step printed no more than one search's passages, which are already chosen."""
    has_searched = any(call.name == "web_search" for call in step.tool_calls)
    return has_searched and len(step.shown_output) <= _SEARCH_CHARS


def _last_single_line(steps: list[Step]) -> str:
    for step in reversed(steps):
        lines = step.shown_output.strip().splitlines()
        if len(lines) == 1:
            return lines[0]
    return ""
