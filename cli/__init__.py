"""The gaia-agent command. parser.py lists the commands, and each one's module loads when it is called."""

import io
import os
import pkgutil
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cli.parser import build_parser
from cli.text import plain

if TYPE_CHECKING:
    from settings import Settings

__all__ = ["main"]

_FAILED = 1
_WRONG_USAGE = 2


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 0 done, 1 failed or paused, 2 wrong usage."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    if argv is None:
        argv = sys.argv[1:]
    arguments = build_parser().parse_args(argv or ["--help"])

    # Imported only now, so that --help is quick.
    import machine
    from settings import UserError

    status_on_error = _WRONG_USAGE
    try:
        arguments.started_in = Path.cwd()
        if getattr(arguments, "home", None):
            os.chdir(arguments.home)
        if getattr(arguments, "config", None):
            from harness.experiment import Experiment

            arguments.experiment = Experiment.read(arguments.config)
        settings = _settings(arguments)
        machine.prepare()
        status_on_error = _FAILED
        command = pkgutil.resolve_name(f"cli.{arguments.command}")
        return int(command(arguments, settings))
    except (BrokenPipeError, KeyboardInterrupt):
        return _FAILED
    except (UserError, OSError) as error:
        print(f"gaia-agent: {plain(str(error))}", file=sys.stderr)
        return status_on_error


def _settings(arguments: Namespace) -> "Settings":
    """Return the user's settings. A flag whose destination is a setting's name overrides that setting."""
    from settings import Settings

    flags = {name: value for name, value in vars(arguments).items() if name in Settings.model_fields}
    variables = arguments.experiment.variables if arguments.experiment else {}
    return Settings.load(variables, **flags)
