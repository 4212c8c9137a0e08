"""The child process. It confines itself, then runs the parent's code or parser calls, one at a time."""

import ast
import contextlib
import functools
import importlib
import itertools
import linecache
import os
import random
import secrets
import signal
import sys
import threading
import traceback
import types
from pathlib import Path
from typing import Any

from agent.sandbox import programs, script, startup, wire
from agent.sandbox.confine import confine
from agent.sandbox.confine.health import failed_checks
from agent.sandbox.parent import Parent
from agent.sandbox.pictures import show_pictures_through
from agent.sandbox.startup import sandbox_mailbox, sandbox_packages, sandbox_pools
from agent.sandbox.startup.sandbox_hooks import after_import
from agent.sandbox.web import REQUEST, route_http_through
from tools.support.context import ToolError

_LONGEST_ERROR = 2000


class _Answered(BaseException):
    """Ends a step at `final_answer`. `except Exception` does not catch it."""


class _Notebook:
    """Runs steps in one namespace, and shows the value of a step's last expression."""

    def __init__(self, parent: Parent, restricted: bool) -> None:
        self._parent = parent
        self._restricted = restricted
        self._numbers = itertools.count(1)
        self._answers: list[Any] = []
        self._running = False
        self._module = types.ModuleType("__main__")
        signal.signal(signal.SIGINT, self._interrupt)

    def run(self, request: wire.Message) -> wire.Message:
        number, code, signatures = next(self._numbers), request["code"], request.get("signatures", {})
        if number == 1:
            self._allow_packages_and_processes(request.get("packages"))
            self._become_a_script()
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__  # a failed step may have left them redirected
        if "pandas" in code:
            _show_whole_tables()
        # A variable may take a tool's name, as in `cells = cells(...)`, until the tool is called again.
        names, called = vars(self._module), _called_in(code)
        for name, description in request["tools"].items():
            if name not in names or (not callable(names[name]) and name in called):
                names[name] = self._parent.tool(name, description, signatures.get(name))

        def final_answer(answer: Any) -> None:
            """End the task with this answer."""
            self._final_answer(answer)

        final_answer.__qualname__, final_answer.__module__ = "final_answer", "__main__"
        names.update(final_answer=final_answer, ToolError=ToolError)
        self._answers.clear()
        result: wire.Message = {}
        try:
            try:
                self._running = True
                self._execute(code, f"<step {number}>")
            finally:
                self._running = False
        except _Answered:
            pass
        except BaseException as error:
            if not (isinstance(error, SystemExit) and not error.code):
                result["error"] = _describe(error)
        return {"answer": self._answers[0]} if self._answers else result

    def _allow_packages_and_processes(self, packages: str | None) -> None:
        """Do here what `startup/sitecustomize.py` does in a script, and have the code's scripts run that."""
        ask, workspace = self._parent.ask, Path.cwd()
        os.environ.update(PYTHONPATH=str(Path(startup.__file__).parent), SANDBOX_WORKSPACE=str(workspace))
        if packages:
            os.environ[sandbox_packages.VARIABLE] = packages
            os.environ["PATH"] = packages + os.pathsep + os.environ["PATH"]  # it has a `pip` command
        sandbox_mailbox.serve(str(workspace / ".tmp" / f"mailbox{os.getpid()}"), self._parent.pass_on)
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
        for name in [name for name in sys.modules if name.split(".")[0] in ("agent", "tools")]:
            del sys.modules[name]
        sys.modules["__main__"] = self._module
        route_http_through(self._parent.tool(REQUEST, ""))
        show_pictures_through(self._parent.tool("look", ""))
        sys.path.append(os.getcwd())  # noqa: PTH109
        # Fixed seeds make a replay exact. numpy takes its own from `secrets.randbits`.
        random.seed(0)
        vars(secrets)["randbits"] = random.Random(0).getrandbits

    def _execute(self, code: str, name: str) -> None:
        linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
        importlib.invalidate_caches()
        tree = ast.parse(code, name)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, name, "exec"), vars(self._module))
        if isinstance(last, ast.Expr):
            value = eval(compile(ast.Expression(last.value), name, "eval"), vars(self._module))
            if value is not None:
                print(value)

    def _final_answer(self, answer: Any) -> None:
        if answer is None:
            raise ValueError("final_answer was given None. Pass it the answer itself.")
        if getattr(answer, "is_Float", False):  # sympy
            answer = float(answer)
        if str(getattr(answer, "dtype", "")) in ("float32", "float16"):  # widening these would invent digits
            answer = answer.astype(str).astype(float)
        self._answers.append(wire.as_plain(answer))
        raise _Answered

    def _interrupt(self, *_: object) -> None:
        if self._running:
            raise KeyboardInterrupt


def _called_in(code: str) -> set[str]:
    try:
        calls = [node.func for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call)]
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return set()
    return {function.id for function in calls if isinstance(function, ast.Name)}


@functools.cache
def _show_whole_tables() -> None:
    """Stop pandas from hiding columns and cutting cells. The output is fitted to the model later."""
    with contextlib.suppress(Exception):
        import pandas

        shown = {
            "max_columns": 100,
            "width": 10_000,
            "max_colwidth": 500,
            "max_rows": 200,
            "max_seq_items": 500,
        }
        for name, value in shown.items():
            pandas.set_option(f"display.{name}", value)


def _describe(error: BaseException) -> str:
    """Return the error, after the lines of the model's own code that led to it."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith("<step")]
    lines = [f"{frame.filename} line {frame.lineno}: {(frame.line or '')[:200]}\n" for frame in frames[-3:]]
    summary = "".join(traceback.format_exception_only(error)).removeprefix(f"{ToolError.__module__}.")
    return "".join(dict.fromkeys(lines)) + summary.strip()[:_LONGEST_ERROR]


def _call(function: str, arguments: dict[str, Any]) -> wire.Message:
    module, name = function.split(":")
    try:
        return {"value": getattr(importlib.import_module(module), name)(**arguments)}
    except ToolError as error:
        return {"error": str(error)}
    except ImportError as error:
        return {"error": f"{function} did not load ({error}). It must be under tools/, or installed."}
    except MemoryError:
        return {"error": "The file needs more memory than SANDBOX_MEMORY_MB allows."}
    except Exception as error:
        return {"error": f"The file could not be read, and may be damaged ({_describe(error)})."}


def main() -> None:
    parent = Parent()
    rules = parent.receive()
    parent.send(op="ready", pid=os.getpid(), protections=confine(**rules))
    sys.set_int_max_str_digits(0)
    threading.Thread(target=parent.listen, daemon=True).start()
    notebook = _Notebook(parent, rules["restricted"])
    pid = os.getpid()
    while request := parent.requests.get():
        if request["op"] == "run":
            result = notebook.run(request)
        elif request["op"] == "check":
            result = {"failed": failed_checks()}
        else:
            result = _call(request["function"], request["arguments"])
        if os.getpid() != pid:  # the code forked, and this is the copy
            os._exit(0)
        parent.mark_output(request["marker"])
        parent.send(op="done", **result)
