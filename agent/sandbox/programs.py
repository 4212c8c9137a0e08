"""Keeps `python file.py` and `pip install` working where the code may start no program.

`subprocess.run`, the functions built on it, and `os.system` hand those two to the app, which runs a script in
another sandbox (script.py). Any other command goes to the real function, and is refused there.
"""

import contextlib
import io
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent.sandbox.startup import sandbox_packages

RUN_PYTHON = "python.run"
"""The name under which the app is called. No tool can have it."""
_PROGRAM = re.compile(r"(?i)(python|py|pip)[\d.]*(\.exe)?")

Ask = Callable[..., dict[str, Any]]


@dataclass(frozen=True)
class _Outcome:
    exit_code: int
    stdout: str
    stderr: str


def run_python_through(ask: Ask) -> None:
    """Replace the functions that run a command and wait for it. `ask(name, *args)` calls the app."""
    real_run = subprocess.run

    def run(args: Any, **options: Any) -> "subprocess.CompletedProcess[Any]":
        arguments = _python_arguments(args)
        if arguments is None:
            return real_run(args, **options)
        if options.get("capture_output"):
            options |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        if arguments[:2] == ["-m", "pip"] and "install" in arguments:
            outcome = _install(ask, [word for word in arguments[2:] if word != "install"])
        else:
            outcome = _run_script(ask, arguments, options)
        sandbox_packages.add_installed_folders()
        stdout = _deliver(outcome.stdout, "stdout", options)
        stderr = _deliver(outcome.stderr, "stderr", options)
        completed = subprocess.CompletedProcess(args, outcome.exit_code, stdout, stderr)
        if options.get("check"):
            completed.check_returncode()
        return completed

    def call(args: Any, **options: Any) -> int:
        return run(args, **options).returncode

    def system(command: str) -> int:
        return call(command, shell=True)

    vars(subprocess).update(run=run, call=call)
    vars(os).update(system=system)


def _python_arguments(command: Any) -> list[str] | None:
    """Return the words that follow `python` in a command, or None if it is not one call of python or pip."""
    words = _split(command) if isinstance(command, str) else [os.fsdecode(word) for word in command]
    program = _PROGRAM.fullmatch(Path(words[0]).name) if words else None
    if not program:
        return None
    if program[1].lower() == "pip":
        return ["-m", "pip", *words[1:]]
    return words[1:]


def _split(command: str) -> list[str]:
    """Return the words of a command line, or none if it needs a shell, as a pipe or a redirection does."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    if sys.platform == "win32":
        lexer.escape = ""  # a backslash is part of a path
    words = list(lexer)
    if any(word and not word.strip(lexer.punctuation_chars) for word in words):
        return []
    return words


def _install(ask: Ask, words: list[str]) -> _Outcome:
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        exit_code = sandbox_packages.pip_install(ask, words)
    return _Outcome(exit_code, out.getvalue(), err.getvalue())


def _run_script(ask: Ask, arguments: list[str], options: dict[str, Any]) -> _Outcome:
    typed = options.get("input") or b""
    if hasattr(options.get("stdin"), "read"):
        typed = options["stdin"].read()
    script = {
        "arguments": arguments,
        "typed": typed.encode() if isinstance(typed, str) else typed,
        "folder": str(Path(options.get("cwd") or ".").resolve()),
        "environment": dict(options.get("env") or os.environ),
        "merge_errors": options.get("stderr") == subprocess.STDOUT,
    }
    code = f"import sandbox_script; final_answer(sandbox_script.run(**{script!r}))"
    timeout = options.get("timeout")
    reply = ask(RUN_PYTHON, code, timeout)
    if "error" in reply:
        raise PermissionError(reply["error"])
    step = reply["value"]
    if step["answer"] is not None:
        exit_code, errors = step["answer"]
        return _Outcome(exit_code, step["output"], errors)
    if timeout and step["timed_out"]:
        raise subprocess.TimeoutExpired(["python", *arguments], timeout, step["output"].encode())
    reason = "It ran for too long." if step["timed_out"] else "It crashed, or passed a limit of the sandbox."
    return _Outcome(1, step["output"], f"{reason}\n")


def _deliver(text: str, stream: str, options: dict[str, Any]) -> str | bytes | None:
    """Send a program's "stdout" or "stderr" where the options say. Return it if it is to be captured."""
    target = options.get(stream)
    if target == subprocess.PIPE:
        as_text = any(options.get(name) for name in ("text", "universal_newlines", "encoding", "errors"))
        return text if as_text else text.encode()
    if target is not None and hasattr(target, "fileno"):
        os.write(target.fileno(), text.encode())
    elif target != subprocess.DEVNULL:
        print(text, end="", file=getattr(sys, stream))
    return None
