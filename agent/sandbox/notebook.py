"""In the worker: runs the model's steps in one namespace, as a notebook runs its cells."""

import ast
import contextlib
import functools
import importlib
import linecache
import os
import random
import secrets
import signal
import sys
import traceback
import types
import warnings
from pathlib import Path
from typing import Any

from agent.sandbox import loaded_skills, programs, script, startup, wire
from agent.sandbox.parent import Parent
from agent.sandbox.pictures import show_pictures_through
from agent.sandbox.startup import sandbox_mailbox, sandbox_packages, sandbox_pools
from agent.sandbox.startup.sandbox_hooks import after_import
from agent.sandbox.web import REQUEST, route_http_through
from agent.sandbox.wire import WireMessage
from tools.support.context import ToolError

_MAX_ERROR_CHARS = 2000
_MAX_QUOTED_LINES = 3
_MAX_LINE_CHARS = 200
_PANDAS_DISPLAY = {
    "max_columns": 100,
    "width": 10_000,
    "max_colwidth": 500,
    "max_rows": 200,
    "max_seq_items": 500,
}


class _Answered(BaseException):
    """Ends a step at `final_answer`. `except Exception` does not catch it."""


class Notebook:
    """Runs steps that share their variables, and prints the value of a step's last expression."""

    def __init__(self, parent: Parent, restricted: bool) -> None:
        self._parent = parent
        self._restricted = restricted
        self._module = types.ModuleType("__main__")
        self._variables = vars(self._module)
        self._step_number = 0
        self._answers: list[Any] = []
        self._is_running = False
        signal.signal(signal.SIGINT, self._interrupt)

    def run(self, request: WireMessage) -> WireMessage:
        """Run a step. Return its `answer`, its `error`, or neither."""
        code = request["code"]
        self._step_number += 1
        if self._step_number == 1:
            self._allow_packages_and_processes(request.get("packages"))
            self._become_a_script()
        sys.stdout = sys.__stdout__  # a failed step may have left them redirected
        sys.stderr = sys.__stderr__
        if "pandas" in code:
            _show_whole_tables()
        self._define_tools(request["tools"], code)
        self._define_final_answer()
        self._answers.clear()
        error = self._try_step(code)
        if self._answers:
            return {"answer": self._answers[0]}
        if error is not None:
            return {"error": error}
        return {}

    def _allow_packages_and_processes(self, installer_folder: str | None) -> None:
        """Do here what `startup/sitecustomize.py` does in a script, and have the code's scripts run that."""
        ask = self._parent.ask
        workspace = Path.cwd()
        os.environ["PYTHONPATH"] = str(Path(startup.__file__).parent)
        os.environ[sandbox_packages.WORKSPACE_VARIABLE] = str(workspace)
        if installer_folder:
            os.environ[sandbox_packages.FOLDER_VARIABLE] = installer_folder
            os.environ["PATH"] = installer_folder + os.pathsep + os.environ["PATH"]  # it has a `pip` command
        mailbox = workspace / ".tmp" / f"mailbox{os.getpid()}"
        sandbox_mailbox.serve(str(mailbox), self._parent.pass_on)
        sandbox_packages.install_on_import(ask)
        sandbox_pools.allow_pools(after_import, functools.partial(ask, sandbox_pools.SIGNAL))

        def pip_main(words: list[str]) -> int:
            return sandbox_packages.pip_install(ask, [word for word in words if word != "install"])

        after_import("pip", lambda pip: vars(pip).update(main=pip_main))
        if self._restricted:
            programs.run_python_through(ask)
            sys.modules["sandbox_script"] = script

    def _become_a_script(self) -> None:
        """Let the code import its own files, even an `agent.py`, and pickle its own classes."""
        for name in list(sys.modules):
            package = name.partition(".")[0]
            if package in ("agent", "tools"):
                del sys.modules[name]
        sys.modules["__main__"] = self._module
        route_http_through(self._parent.tool(REQUEST))
        show_pictures_through(self._parent.tool("look"))
        sys.path.append(str(Path.cwd()))
        loaded_skills.allow_imports(Path.cwd())
        # Python shows these for `__main__`. They speak of later versions, which this code never meets.
        warnings.filterwarnings("ignore", category=DeprecationWarning)
        # Fixed seeds make a replay exact. numpy takes its own from `secrets.randbits`.
        random.seed(0)
        vars(secrets)["randbits"] = random.Random(0).getrandbits

    def _define_tools(self, tools: dict[str, Any], code: str) -> None:
        """Give the code a function for each tool.

        A variable may take a tool's name, as in `cells = cells(...)`. It keeps it until a step calls that.
        """
        called_names = _called_names(code)
        for name, tool in tools.items():
            is_missing = name not in self._variables
            is_needed_again = name in called_names and not callable(self._variables.get(name))
            if is_missing or is_needed_again:
                self._variables[name] = self._parent.tool(name, tool["description"], tool["signature"])
        self._variables["ToolError"] = ToolError

    def _define_final_answer(self) -> None:
        def final_answer(answer: Any) -> None:
            """End the task with this answer."""
            if answer is None:
                raise ValueError("final_answer was given None. Pass it the answer itself.")
            self._answers.append(_plain_answer(answer))
            raise _Answered

        final_answer.__qualname__ = "final_answer"
        final_answer.__module__ = "__main__"
        self._variables["final_answer"] = final_answer

    def _try_step(self, code: str) -> str | None:
        """Execute a step's code, and return its error, if any."""
        try:
            try:
                self._is_running = True
                self._execute(code, f"<step {self._step_number}>")
            finally:
                self._is_running = False
        except _Answered:
            return None
        except BaseException as error:
            is_clean_exit = isinstance(error, SystemExit) and not error.code
            if not is_clean_exit:
                return describe_error(error)
        return None

    def _execute(self, code: str, file_name: str) -> None:
        # A traceback can then quote the step's lines.
        linecache.cache[file_name] = (len(code), None, code.splitlines(keepends=True), file_name)
        importlib.invalidate_caches()  # an earlier step may have written a module
        tree = ast.parse(code, file_name)
        last_expression = _take_last_expression(tree)
        exec(compile(tree, file_name, "exec"), self._variables)
        if last_expression:
            value = eval(compile(last_expression, file_name, "eval"), self._variables)
            if value is not None:
                print(value)

    def _interrupt(self, *_: object) -> None:
        if self._is_running:
            raise KeyboardInterrupt


def describe_error(error: BaseException) -> str:
    """Return the error, after the lines of the model's own code that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    step_frames = [frame for frame in frames if frame.filename.startswith("<step")]
    lines = []
    for frame in step_frames[-_MAX_QUOTED_LINES:]:
        source = (frame.line or "")[:_MAX_LINE_CHARS]
        line = f"{frame.filename} line {frame.lineno}: {source}\n"
        if line not in lines:
            lines.append(line)
    summary = "".join(traceback.format_exception_only(error))
    summary = summary.removeprefix(f"{ToolError.__module__}.").strip()
    return "".join(lines) + summary[:_MAX_ERROR_CHARS]


def _take_last_expression(tree: ast.Module) -> ast.Expression | None:
    """If the code ends with an expression, remove that from the tree and return it."""
    match tree.body:
        case [*_, ast.Expr(value)]:
            tree.body.pop()
            return ast.Expression(value)
    return None


def _plain_answer(answer: Any) -> Any:
    """Return an answer as JSON-ready data, in which a library's number is the number that it printed as."""
    if getattr(answer, "is_Float", False):  # sympy
        answer = float(answer)
    if str(getattr(answer, "dtype", "")) in ("float32", "float16"):  # widening these would invent digits
        answer = answer.astype(str).astype(float)
    return wire.as_plain(answer)


def _called_names(code: str) -> set[str]:
    """Return each name that the code calls as `name(...)`."""
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return set()
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            names.add(node.func.id)
    return names


@functools.cache
def _show_whole_tables() -> None:
    """Stop pandas from hiding columns and cutting cells. The output is fitted to the model later."""
    with contextlib.suppress(Exception):
        import pandas

        for name, value in _PANDAS_DISPLAY.items():
            pandas.set_option(f"display.{name}", value)
