"""The smolagents executor: runs a step's code in the sandbox, and decides what the model is told of it."""

import ast
import contextlib
import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from smolagents import FinalAnswerTool
from smolagents.local_python_executor import CodeOutput, PythonExecutor

from agent.history import SHORT_CHARS, Observation, fold_repeats
from agent.models.router import Router
from agent.runtime.attempt import Attempt
from agent.runtime.files import changed_files, list_files
from agent.runtime.prompts import render
from agent.runtime.tool_context import MediaModels
from agent.runtime.toolbox import Toolbox
from agent.sandbox import pip_lines, refusals
from agent.sandbox.interpreter import Interpreter, StepOutput
from agent.sandbox.packages.listed import cache
from tools import ToolContext, ToolError
from tools.builtin import look
from tools.support.reader import save_text

_PICTURES_WITH_TASK = 3


class SandboxExecutor(PythonExecutor):
    """One agent's Python process. The tools stay in this process, and the code calls them over a pipe."""

    def __init__(self, attempt: Attempt, context: ToolContext, router: Router) -> None:
        self._router = router
        self._media = MediaModels(attempt, router, can_show=True)
        self._context = replace(context, models=self._media, note=attempt.trace.note)
        self.toolbox = Toolbox(attempt, self._context)
        self._interpreter = Interpreter(
            context.workspace,
            attempt.settings,
            attempt.limits,
            self.toolbox.call,
            (self.toolbox.installer.folder, cache()),
        )
        self._earlier_code = ""
        self._digests: set[str] = set()
        self._outputs = 0
        self._written: set[str] = set()
        self.answer: Any = None
        """The last value given to final_answer."""
        self.answer_was_computed = False
        self.steps_without_news = 0
        self._words_seen: set[str] = set()
        # About the last step:
        self.observation: Observation
        self.error: str | None = None
        self.digest = ""
        self.repeating = False

    def send_tools(self, tools: dict[str, Any]) -> None:
        self.toolbox.add({name: tool for name, tool in tools.items() if type(tool) is not FinalAnswerTool})

    def send_variables(self, variables: dict[str, Any]) -> None:
        """Do nothing: the code starts with no variables."""

    def __call__(self, code_action: str) -> CodeOutput:
        calls, earlier = self.toolbox.calls, len(self.toolbox.calls)
        files_before = list_files(self._context.workspace)
        code = pip_lines.as_python(code_action)
        step = self._interpreter.run(code, self.toolbox.descriptions, self.toolbox.signatures)
        step = self._without_keys(step)
        self._written |= changed_files(files_before, list_files(self._context.workspace)).keys()
        output, self.error = step.output, step.error
        remarks = refusals.hints(
            code, self._earlier_code, step, self._context.workspace, self._context.settings
        )
        self._earlier_code += f"{code}\n"

        already_read = {call.text for call in calls[:earlier]}
        unread = [
            call for call in calls[earlier:] if call.text not in already_read and call.name != "calculate"
        ]
        final = step.answer is not None and self._take_answer(step.answer, code)
        if final and unread and not self.answer_was_computed:
            final = False
            output = output.strip() or "\n\n".join(str(call.result) for call in unread)
            remarks.append(render("held_back"))

        self.digest = hashlib.sha256(_as_recorded(code_action, step)).hexdigest()[:16]
        self.repeating = self.digest in self._digests and not final
        self._digests.add(self.digest)
        if self.repeating:
            remarks.append(render("repeated"))
        self._words_seen.update(_words(code_action))
        news = _words(step.output) - self._words_seen
        self._words_seen |= news
        self.steps_without_news = 0 if news else self.steps_without_news + 1
        images, self._media.shown = self._media.shown, []
        self.observation = self.observe(output, "\n".join(filter(None, (self.error, *remarks))), images)
        return CodeOutput(self.answer if final else None, self.observation.text, final)

    def look_at(self, files: dict[str, str]) -> tuple[dict[str, str], list[bytes]]:
        """Return what a vision model says of each attached picture, and those that the agent itself sees."""
        seen = {}
        for name in [name for name, kind in files.items() if kind == "image"][:_PICTURES_WITH_TASK]:
            if self._router.vision_routes():
                with contextlib.suppress(ToolError):  # the agent can still try for itself
                    seen[name] = look(self._context, name).replace("this step's output", "this task")
        images, self._media.shown = self._media.shown, []
        return seen, images

    def observe(self, output: str, remark: str = "", images: Sequence[bytes] = ()) -> Observation:
        """Make an observation. A long output is also saved, so that the model can read what gets cut."""
        self._outputs += 1
        name = f"output{self._outputs}.txt"
        if len(output) > SHORT_CHARS:
            with contextlib.suppress(OSError):
                name = save_text(self._context, name, output)
        context = self._context
        return Observation(fold_repeats(output), remark, name, context.question, context.page_chars(), images)

    def files_written(self) -> tuple[Path, ...]:
        """Return the files that the code wrote or changed, without those that tools made."""
        now = changed_files(self.toolbox.files_made, list_files(self._context.workspace))
        return tuple(self._context.workspace / name for name in now if name in self._written)

    def cleanup(self) -> None:
        self._interpreter.close()

    def _without_keys(self, step: StepOutput) -> StepOutput:
        """Take our keys out before the output is saved or shortened, which could leave half of one."""
        redactor = self._context.settings.redactor()
        return replace(step, output=redactor.text(step.output), error=redactor.json(step.error))

    def _take_answer(self, value: Any, code: str) -> bool:
        """Store a final answer. A user's own final_answer tool can change it, or refuse it by failing."""
        if "final_answer" in self.toolbox.descriptions:
            try:
                value = self.toolbox.call("final_answer", [value], {})
            except ToolError as error:
                self.error = str(error)
                return False
        self.answer, self.answer_was_computed = value, not _answer_is_literal(code)
        return True


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text[:200_000].lower()))


def _as_recorded(code: str, step: StepOutput) -> bytes:
    """Return the text that a step's digest is made from. It is part of the run format."""
    return (
        f"({code!a}, Result(output={step.output!a}, error={step.error!a}, answer={step.answer!a}))".encode()
    )


def _answer_is_literal(code: str) -> bool:
    """Whether the code passes final_answer a fixed value, whatever the rest of it finds."""
    tree = ast.parse(code)
    stored = [
        node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    ]
    constants = set()
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant()) if stored.count(name) == 1:
                constants.add(name)
            case ast.Expr(ast.Call(ast.Name("final_answer")) as call):
                names = {node.id for node in ast.walk(call) if isinstance(node, ast.Name)}
                return names <= constants | {"final_answer"}
    return False
