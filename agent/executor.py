"""smolagents' executor seam: runs a step in the sandbox and decides what the model is told about it."""

import ast
import contextlib
import hashlib
from typing import Any

from agent.history import SHORT_CHARS, Observation
from agent.job import Job
from agent.prompts import render
from agent.sandbox.interpreter import Interpreter
from agent.smol import CodeOutput, PythonExecutor
from agent.toolbox import Toolbox
from tools.reader import save_text


class SandboxExecutor(PythonExecutor):
    """A step's `output` is its Observation. If the step was final, `answer` holds what it gave."""

    def __init__(self, job: Job, toolbox: Toolbox) -> None:
        self._job, self._toolbox = job, toolbox
        descriptions = dict.fromkeys(job.recording.tool_names, "")
        descriptions |= {name: tool.description for name, tool in toolbox.tools.items()}
        self._interpreter = Interpreter(
            toolbox.context.workspace, job.settings, job.control, descriptions, toolbox
        )
        self._seen: set[str] = set()
        self._steps = 0
        self.answer: Any = None
        self.repeating = False
        self.digest = ""
        """Stands for the last step's code and all that came of it, however much of that was shown."""

    def send_tools(self, tools: dict[str, Any]) -> None:
        """Tools stay in this process, behind the toolbox."""

    def send_variables(self, variables: dict[str, Any]) -> None:
        """The code starts with no variables."""

    def __call__(self, code_action: str) -> CodeOutput:
        toolbox, before = self._toolbox, len(self._toolbox.calls)
        result = self._interpreter.run(code_action)
        output, remarks, final = result.output, [result.error], result.answer is not None
        self.answer = result.answer if final else self.answer

        read = {call.text for call in toolbox.calls[:before]}
        unread = [
            call for call in toolbox.calls[before:] if call.text not in read and call.name != "calculate"
        ]
        if final and unread and _answers_blindly(code_action):
            final = False
            output = output.strip() or "\n\n".join(str(call.result) for call in unread)
            remarks.append(render("held_back"))

        self.digest = hashlib.sha256(ascii((code_action, result)).encode()).hexdigest()[:16]
        self.repeating = self.digest in self._seen and not final
        self._seen.add(self.digest)
        if self.repeating:
            remarks.append(render("repeated"))
        return CodeOutput(self._observe(output, "\n".join(filter(None, remarks))), "", final)

    def cleanup(self) -> None:
        self._interpreter.close()

    def _observe(self, output: str, remark: str) -> Observation:
        context, senses = self._toolbox.context, self._toolbox.senses
        self._steps += 1
        name = f"output{self._steps}.txt"
        if len(output) > SHORT_CHARS:
            with contextlib.suppress(OSError):
                name = save_text(context, name, output)
        images, senses.shown = senses.shown, []
        return Observation(output, remark, name, self._job.question.text, context.page_chars(), images)


def _answers_blindly(code: str) -> bool:
    """Whether the step passes `final_answer` a literal, whatever the rest of it finds."""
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
