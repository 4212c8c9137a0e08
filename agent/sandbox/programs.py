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
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent.sandbox.startup import sandbox_packages
from agent.sandbox.startup.sandbox_packages import Ask

RUN_PYTHON = "python.run"
"""The name under which the app is called. No tool can have it."""
_PROGRAM = re.compile(r"(?i)(?P<name>python|py|pip)[\d.]*(\.exe)?")
_OPTIONS_THAT_ASK_FOR_TEXT = ("text", "universal_newlines", "encoding", "errors")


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
    words = _words_of(command)
    if not words:
        return None
    path, *arguments = words
    program = _PROGRAM.fullmatch(Path(path).name)
    if not program:
        return None
    if program["name"].lower() == "pip":
        return ["-m", "pip", *arguments]
    return arguments


def _words_of(command: Any) -> list[str]:
    """Return the words of a command, or none if it needs a shell, as a pipe or a redirection does."""
    if not isinstance(command, str):
        return [os.fsdecode(word) for word in command]
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    if sys.platform == "win32":
        lexer.escape = ""  # a backslash is part of a path
    words = list(lexer)
    for word in words:
        is_operator = word != "" and word.strip(lexer.punctuation_chars) == ""
        if is_operator:
            return []
    return words


def _install(ask: Ask, words: list[str]) -> _Outcome:
    stdout = io.StringIO()
    stderr = io.StringIO()
    with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
        exit_code = sandbox_packages.pip_install(ask, words)
    return _Outcome(exit_code, stdout.getvalue(), stderr.getvalue())


def _run_script(ask: Ask, arguments: list[str], options: dict[str, Any]) -> _Outcome:
    """Have the app run `python ARGUMENTS` in another sandbox, with these options of `subprocess.run`."""
    script = {
        "arguments": arguments,
        "stdin": _input_of(options),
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
    if step["timed_out"]:
        return _Outcome(1, step["output"], "It ran for too long.\n")
    return _Outcome(1, step["output"], "It crashed, or passed a limit of the sandbox.\n")


def _input_of(options: dict[str, Any]) -> bytes:
    """Return what the options give a program as its standard input."""
    content: str | bytes = options.get("input") or b""
    if hasattr(options.get("stdin"), "read"):
        content = options["stdin"].read()
    if isinstance(content, str):
        return content.encode()
    return content


def _deliver(text: str, stream: str, options: dict[str, Any]) -> str | bytes | None:
    """Send a program's "stdout" or "stderr" where the options say. Return it if it is to be captured."""
    target = options.get(stream)
    if target == subprocess.PIPE:
        if any(options.get(name) for name in _OPTIONS_THAT_ASK_FOR_TEXT):
            return text
        return text.encode()
    if target is not None and hasattr(target, "fileno"):
        os.write(target.fileno(), text.encode())
    elif target != subprocess.DEVNULL:
        print(text, end="", file=getattr(sys, stream))
    return None
