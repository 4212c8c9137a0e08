"""In a second worker: does what `python ARGUMENTS` would. programs.py is the other end."""

import io
import os
import runpy
import sys
import threading
import traceback
import types
from pathlib import Path

_OPTIONS_WITH_A_VALUE = ("-W", "-X")
_OPTIONS_THAT_SAY_WHAT_TO_RUN = ("-", "-c", "-m", "-V", "--version")


def run(
    arguments: list[str], stdin: bytes, folder: str, environment: dict[str, str], merge_errors: bool
) -> tuple[int, str]:
    """Run the script with `stdin` as its input. Return its exit code, and what it wrote to standard error."""
    errors = io.StringIO()
    sys.stdin = io.TextIOWrapper(io.BytesIO(stdin), "utf-8")
    sys.stderr = sys.stdout if merge_errors else errors
    exit_code = 0
    try:
        os.chdir(folder)
        changed_variables = environment.items() - os.environ.items()
        os.environ.update(changed_variables)
        _start(_without_options(arguments))
    except SystemExit as ending:
        exit_code = _exit_code(ending)
    except Exception as error:
        _print_traceback(error)
        exit_code = 1
    _wait_for_threads()
    return exit_code, errors.getvalue()


def _wait_for_threads() -> None:
    """Wait for the script's threads, as Python does before it exits."""
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()


def _without_options(arguments: list[str]) -> list[str]:
    """Drop Python's own options, such as -u, from the start of its arguments."""
    match arguments:
        case [option, _value, *rest] if option in _OPTIONS_WITH_A_VALUE:
            return _without_options(rest)
        case [option, *rest] if option.startswith("-") and option not in _OPTIONS_THAT_SAY_WHAT_TO_RUN:
            return _without_options(rest)
    return arguments


def _start(arguments: list[str]) -> None:
    sys.path.insert(0, str(Path.cwd()))
    match arguments:
        case ["-V" | "--version"]:
            print("Python", sys.version.split()[0])
        case ["-c", source, *rest]:
            sys.argv = ["-c", *rest]
            _run_source(source)
        case [] | ["-", *_]:
            sys.argv = arguments or [""]
            _run_source(sys.stdin.read())
        case ["-m", module, *rest]:
            sys.argv = [module, *rest]
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [file, *_]:
            sys.argv = arguments
            sys.path[0] = str(Path(file).resolve().parent)
            runpy.run_path(file, run_name="__main__")


def _run_source(source: str) -> None:
    module = types.ModuleType("__main__")
    sys.modules["__main__"] = module
    exec(source, vars(module))


def _exit_code(ending: SystemExit) -> int:
    if isinstance(ending.code, int | None):
        return ending.code or 0
    print(ending.code, file=sys.stderr)
    return 1


def _print_traceback(error: Exception) -> None:
    """Print the error as Python does, without the lines that lead from here to the script."""
    trace = error.__traceback__
    while trace and trace.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
        trace = trace.tb_next
    traceback.print_exception(type(error), error, trace)
