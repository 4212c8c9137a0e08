"""The gaia-agent command. parser.py lists the commands, and each one's module loads when it is called."""

import argparse
import io
import pkgutil
import sys
from collections.abc import Sequence

from cli.parser import build_parser

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 0 done, 1 failed or paused, 2 wrong usage."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = build_parser().parse_args((sys.argv[1:] if argv is None else argv) or ["--help"])
    import machine
    from cli.text import plain
    from settings import Settings, UserError

    status = 2
    try:
        experiment = _experiment(arguments) if getattr(arguments, "config", None) else {}
        # A flag whose destination is a setting's name overrides that setting.
        flags = {name: value for name, value in vars(arguments).items() if name in Settings.model_fields}
        settings = Settings.load(experiment, **flags)
        machine.prepare()
        status = 1
        return int(pkgutil.resolve_name(f"cli.{arguments.command}")(arguments, settings))
    except (BrokenPipeError, KeyboardInterrupt):
        return 1
    except (UserError, OSError) as error:
        print(f"gaia-agent: {plain(str(error))}", file=sys.stderr)
        return status


def _experiment(arguments: argparse.Namespace) -> dict[str, str]:
    """Fill in from --config the options that were not given, and return its settings."""
    from harness.experiment import read_experiment

    flags, variables = read_experiment(arguments.config)
    for name, value in vars(build_parser().parse_args(["run", *flags])).items():
        if getattr(arguments, name) in (None, []):
            setattr(arguments, name, value)
    return variables
