"""The smolagents executor: runs a reply's code in the sandbox, and returns what it did as a Step."""

import ast
import contextlib
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from smolagents import FinalAnswerTool
from smolagents.local_python_executor import CodeOutput, PythonExecutor, fix_final_answer_code

from agent.models.actions import call_heading
from agent.models.code_blocks import is_python
from agent.models.router import Router
from agent.runtime import telemetry
from agent.runtime.attempt import Attempt
from agent.runtime.files import changed_files, list_files
from agent.runtime.media_models import MediaModels
from agent.runtime.observation import SHORT_CHARS, Observation, fold_repeats
from agent.runtime.prompts import render
from agent.runtime.toolbox import Toolbox
from agent.sandbox import Sandbox, StepOutput
from agent.task import Reply, Step, ToolCall
from tools import ToolContext, ToolError
from tools.builtin import look
from tools.support.reader import save_text

_MOST_PICTURES_WITH_TASK = 3
_DIGEST_CHARS = 16


class SandboxExecutor(PythonExecutor):
    """One agent's Python process. The tools stay in this process, and the code calls them over a pipe."""

    def __init__(self, agent: Any, attempt: Attempt, context: ToolContext, router: Router) -> None:
        self._agent = agent
        self._router = router
        self._media = MediaModels(attempt, router, can_show=True)
        self._context = replace(context, models=self._media, note=attempt.trace.note)
        self._toolbox = Toolbox(attempt, self._context)
        self._sandbox = Sandbox(context.workspace, attempt.settings, attempt.limits, self._toolbox.installer)
        self._sandbox.start()
        self._outputs_observed = 0
        self._names_written: set[str] = set()

    @property
    def tool_calls(self) -> list[ToolCall]:
        """Every call that the code has made to a tool or to the web."""
        return self._toolbox.calls

    def run(self, reply: Reply) -> Step:
        """Run the reply's code, and return what it did."""
        return telemetry.step_span(self._agent, lambda: self._run(reply))

    def _run(self, reply: Reply) -> Step:
        blocks = [_runnable(block) for block in reply.blocks]
        code = "\n".join(blocks)
        earlier_calls = list(self.tool_calls)
        files_before = list_files(self._context.workspace)

        ran = self._run_in_turn(blocks)

        self._names_written |= set(changed_files(files_before, list_files(self._context.workspace)))
        step = Step(
            reply,
            code=code,
            output=ran.output,
            error=ran.error,
            hints=ran.hints,
            tool_calls=tuple(self.tool_calls[len(earlier_calls) :]),
            pictures=self.take_pictures(),
            digest=_digest(code, ran),
        )
        if ran.answer is None:
            return step
        return self._with_answer(step, ran, earlier_calls)

    def _run_in_turn(self, blocks: list[str]) -> StepOutput:
        """Run the code of each of a reply's calls, even after one has failed, until one gives an answer."""
        if len(blocks) == 1:
            return self._run_block(blocks[0])
        outputs = []
        hints: tuple[str, ...] = ()
        first_error = None
        for number, block in enumerate(blocks, start=1):
            ran = self._run_block(block)
            lines = [call_heading(number), ran.output.rstrip(), ran.error]
            if ran.answer is not None and first_error:
                lines.append(render("action.answer_after_error"))
                ran = replace(ran, answer=None)
            outputs.append("\n".join(line for line in lines if line))
            hints += ran.hints
            if ran.error and not first_error:
                first_error = render("action.call_failed", number=number)
            if ran.answer is not None or ran.timed_out:
                break
        return replace(ran, output="\n".join(outputs), error=first_error, hints=hints)

    def _run_block(self, code: str) -> StepOutput:
        return self._sandbox.run(code, self._toolbox.tools, self._toolbox.call)

    def _with_answer(self, step: Step, ran: StepOutput, earlier_calls: Sequence[ToolCall]) -> Step:
        """Add the final answer to a step. It is held back if it was written before its sources were read."""
        answer = ran.answer
        if "final_answer" in self._toolbox.tools:  # the user's own, which can change or refuse the answer
            try:
                answer = self._toolbox.call("final_answer", [answer], {})
            except ToolError as error:
                return replace(step, error=str(error))
        if answer is None:
            answer = ""
        is_computed = not _answer_is_literal(ran.code)
        is_held_back = not is_computed and _has_unread_results(step, earlier_calls)
        return replace(step, answer=answer, answer_is_computed=is_computed, is_held_back=is_held_back)

    def look_at(self, files: Mapping[str, str]) -> dict[str, str]:
        """Return what a vision model says of each attached picture, by its name."""
        names = [name for name, kind in files.items() if kind == "image"]
        seen = {}
        for name in names[:_MOST_PICTURES_WITH_TASK]:
            if self._router.vision_routes():
                with contextlib.suppress(ToolError):  # the agent can still try for itself
                    seen[name] = look(self._context, name).replace("this step's output", "this task")
        return seen

    def take_pictures(self) -> tuple[bytes, ...]:
        """Return the pictures that tools have shown to the model since this was last called."""
        return self._media.take_shown()

    def observe(self, output: str, remarks: str, pictures: Sequence[bytes]) -> Observation:
        """Make an observation. A long output is also saved, so that the model can read what gets cut."""
        self._outputs_observed += 1
        file_name = f"output{self._outputs_observed}.txt"
        if len(output) > SHORT_CHARS:
            with contextlib.suppress(OSError):
                file_name = save_text(self._context, file_name, output)
        return Observation(
            output=fold_repeats(output),
            remarks=remarks,
            file_name=file_name,
            question=self._context.question,
            page_chars=self._context.page_chars(),
            pictures=pictures,
        )

    def files_written(self) -> tuple[Path, ...]:
        """Return the files that the code wrote or changed, without those that tools made."""
        workspace = self._context.workspace
        not_from_tools = changed_files(self._toolbox.files_made, list_files(workspace))
        return tuple(workspace / name for name in not_from_tools if name in self._names_written)

    # What smolagents calls.

    def send_tools(self, tools: dict[str, Any]) -> None:
        """Let the code call these tools and managed agents. The sandbox has a final_answer of its own."""
        self._toolbox.add({name: tool for name, tool in tools.items() if type(tool) is not FinalAnswerTool})

    def send_variables(self, variables: dict[str, Any]) -> None:
        """Do nothing: the code starts with no variables."""

    def __call__(self, code_action: str) -> CodeOutput:
        """Run code, and return what it did in smolagents' form."""
        step = self.run(Reply("", code_action))
        return CodeOutput(step.answer, step.output, step.is_final)

    def cleanup(self) -> None:
        self._sandbox.close()


def _runnable(code: str) -> str:
    """Return the code as it was written, unless a variable named final_answer would hide the function."""
    code = code.strip()
    if is_python(code) and "final_answer" in _assigned_names(ast.parse(code)):
        return str(fix_final_answer_code(code))  # smolagents renames the variable
    return code


def _has_unread_results(step: Step, earlier_calls: Sequence[ToolCall]) -> bool:
    """Whether the step called a tool whose result the model had not seen when it wrote the code."""
    already_read = {call.text for call in earlier_calls}
    return any(call.text not in already_read and call.name != "calculate" for call in step.tool_calls)


def _digest(code: str, ran: StepOutput) -> str:
    """Return a hash of the code and of all that it did. The hashed text is part of the run format."""
    text = f"({code!a}, Result(output={ran.output!a}, error={ran.error!a}, answer={ran.answer!a}))"
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_CHARS]


def _answer_is_literal(code: str) -> bool:
    """Whether the code passes final_answer a fixed value, whatever the rest of it finds."""
    tree = ast.parse(code)
    assigned = _assigned_names(tree)
    fixed_names = {"final_answer"}
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant()) if assigned.count(name) == 1:
                fixed_names.add(name)
            case ast.Expr(ast.Call(ast.Name("final_answer")) as call):
                return all(name.id in fixed_names for name in _names_in(call))
    return False


def _assigned_names(tree: ast.AST) -> list[str]:
    return [name.id for name in _names_in(tree) if isinstance(name.ctx, ast.Store)]


def _names_in(tree: ast.AST) -> list[ast.Name]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
