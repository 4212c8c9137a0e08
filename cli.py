"""The gaia-agent command: parses, then hands over to a function in `commands`, imported only if called."""

import argparse
import io
import pkgutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status: 0 done, 1 failed or paused, 2 wrong usage."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = _parser().parse_args(argv)
    from commands.terminal import plain
    from settings import Settings, UserError

    status = 2
    try:
        # A flag whose destination is a setting's name overrides that setting.
        flags = {name: value for name, value in vars(arguments).items() if name in Settings.model_fields}
        settings = Settings.load(**flags)
        status = 1
        return int(pkgutil.resolve_name(f"commands.{arguments.command}")(arguments, settings))
    except (BrokenPipeError, KeyboardInterrupt):
        return 1
    except (UserError, OSError) as error:
        print(f"gaia-agent: {plain(str(error))}", file=sys.stderr)
        return status


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _attachment(text: str) -> tuple[str, Path]:
    task_id, _, path = text.partition("=")
    if not path:
        raise argparse.ArgumentTypeError("write it as TASK_ID=PATH")
    return task_id, Path(path)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="gaia-agent", description="Answer GAIA questions and submit them.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(command: str, summary: str, answers: bool = False) -> Callable[..., object]:
        sub = commands.add_parser(command.split(":")[1], help=summary, description=summary)
        sub.set_defaults(command=command)
        if answers:
            sub.add_argument("--model", dest="llm_model", metavar="M", help="the first provider's model")
            sub.add_argument(
                "--max-steps", dest="agent_max_steps", type=_positive, metavar="N", help="step limit"
            )
            depths = ("minimal", "standard", "full")
            sub.add_argument("--depth", dest="pipeline_depth", choices=depths, help="how much checking to do")
            solvers = ("agent", "arithmetic", "model-planner")
            sub.add_argument("--solver", choices=solvers, help="arithmetic needs no model; default: agent")
        return sub.add_argument

    option = add("answer:ask", "answer one question; the answer alone goes to stdout", answers=True)
    option("question")
    option("--file", type=Path, action="append", default=[], metavar="PATH", help="an attachment; repeatable")

    option = add("answer:random", "answer one random course question", answers=True)
    option("--source", choices=("course", "practice"), default="course", help="default: course")

    option = add("answer:run", "answer a set of questions, or resume doing so", answers=True)
    option("--source", choices=("course", "practice"), default="course", help="default: course")
    option("--out", type=Path, metavar="DIR", help="the run folder; default: .runs/SOURCE")
    option("--concurrency", type=_positive, metavar="N", help="questions at once")
    option("--limit", type=_positive, metavar="N", help="only the first N questions")
    option("--only", action="append", default=[], metavar="ID", help="run this task again; repeatable")
    option("--retry-failed", action="store_true", help="run only the tasks that failed")
    option("--attach", type=_attachment, action="append", default=[], metavar="ID=PATH", help="supply a file")
    option("--fresh", action="store_true", help="set the folder's run aside and start over")

    option = add("course:submit", "send a run's answers to be scored")
    option("folder", type=Path, metavar="DIR")
    option("--username", dest="hf_username", metavar="U", help="default: HF_USERNAME")
    option("--agent-code", metavar="URL", help="the link to your code; default: from SPACE_ID")
    option("--yes", action="store_true", help="do not ask first")

    option = add("check:read", "print the whole text that the agent's reader makes of a file or URL")
    option("source", metavar="FILE_OR_URL")

    add("check:doctor", "check keys, models, search, the course and the sandbox")

    option = add("page:ui", "open the page")
    option("--host", help="default: 127.0.0.1")
    option("--port", type=_positive, help="default: the first free one from 7860")
    option("--no-browser", action="store_true", help="do not open a browser")

    option = add(
        "agentbeats:serve", "serve the assessor (green) or the agent (purple) over A2A", answers=True
    )
    option("role", choices=("green", "purple"))
    option("--host", default="127.0.0.1", help="default: 127.0.0.1")
    option("--port", type=_positive, default=9009, help="default: 9009")
    option("--card-url", metavar="URL", help="the address to advertise in the agent card")
    return parser


if __name__ == "__main__":
    sys.exit(main())
