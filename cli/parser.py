"""Every command and its flags. A command is named `module:function`, after the function that runs it."""

import argparse
from collections.abc import Callable
from pathlib import Path


class _Version(argparse.Action):
    """Looks the version up only when asked, to keep every other command quick."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from common import code_version

        print(f"gaia-agent {code_version()}")
        parser.exit()


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _commas(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _numbers(text: str) -> list[int]:
    from harness.experiment import numbers

    try:
        return numbers(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _attachment(text: str) -> tuple[str, Path]:
    task_id, _, path = text.partition("=")
    if not path:
        raise argparse.ArgumentTypeError("write it as TASK_ID=PATH")
    return task_id, Path(path)


def _agent_options(option: Callable[..., object]) -> None:
    option("--model", dest="llm_model", metavar="M", help="the first provider's model")
    option("--max-steps", dest="agent_max_steps", type=_positive, metavar="N", help="step limit")
    depths = ("minimal", "standard", "full")
    option("--depth", dest="pipeline_depth", choices=depths, help="how much checking to do")
    solvers = ("agent", "arithmetic", "model-planner")
    option("--solver", choices=solvers, help="arithmetic needs no model; default: agent")
    option("--my-agent", metavar="FILE", help="your own GaiaAgent, as in examples/my_agent.py")
    option("--agent", dest="external_agent", metavar="MODULE:CALLABLE", help="run someone else's agent")
    option("--python", dest="external_python", metavar="PROGRAM", help="the interpreter for --agent")


def _dataset_options(option: Callable[..., object]) -> None:
    option("--repo", dest="gaia_repo", metavar="OWNER/NAME", help="default: gaia-benchmark/GAIA")
    annotated = "smolagents/GAIA-annotated"
    option("--annotated", dest="gaia_repo", action="store_const", const=annotated, help=f"--repo {annotated}")
    option("--revision", dest="gaia_revision", metavar="R", help="a branch, tag or commit of the dataset")


def _scorer_options(option: Callable[..., object]) -> None:
    option("--scorer", metavar="S", help="gaia, course, judge (a model), or your own MODULE:CALLABLE")
    option("--judge-model", metavar="M", help="the first provider's model that judges; default: its best")


def build_parser() -> argparse.ArgumentParser:
    # No flag can be abbreviated, or a new flag could break someone's script.
    about = "Answer GAIA questions and submit them."
    parser = argparse.ArgumentParser(prog="gaia-agent", description=about, allow_abbrev=False)
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(command: str, summary: str, answers: bool = False) -> Callable[..., object]:
        sub = commands.add_parser(
            command.split(":")[1], help=summary, description=summary, allow_abbrev=False
        )
        sub.set_defaults(command=command)
        if answers:
            _agent_options(sub.add_argument)
        return sub.add_argument

    option = add("answer:ask", "answer one question; the answer alone goes to stdout", answers=True)
    option("question")
    option("--file", type=Path, action="append", default=[], metavar="PATH", help="an attachment; repeatable")

    option = add("answer:random", "answer one random course question", answers=True)
    option("--source", choices=("course", "practice"), default="course", help="default: course")

    option = add("answer:run", "answer a set of questions, or resume doing so", answers=True)
    option(
        "--source",
        metavar="S",
        help="course (default), practice, gaia, arithmetic, a question file, or hf:OWNER/NAME",
    )
    option("--out", type=Path, metavar="DIR", help="the run folder; default: one in .runs/")
    option("--config", type=Path, metavar="FILE", help="an experiment's options and settings, in YAML")
    option("--concurrency", type=_positive, metavar="N", help="questions at once")
    option("--limit", type=_positive, metavar="N", help="only the first N questions")
    option("--split", help="of GAIA or a Hub dataset; default: validation, if it has one")
    option("--columns", dest="dataset_columns", metavar="MAP", help="as in question=Prompt,answer=gold")
    listed = {"action": "extend", "default": []}
    option("--level", type=_numbers, **listed, metavar="N", help="only these levels, as in 1,2")
    option("--index", type=_numbers, **listed, metavar="N", help="only these places, from 0, as in 0-9,15")
    option("--id", type=_commas, **listed, metavar="ID", help="only these tasks, as in a,b")
    option("--only", action="append", default=[], metavar="ID", help="run these tasks again, as in a,b")
    option("--retry-failed", action="store_true", help="run only the tasks that failed")
    option("--retry-doubtful", action="store_true", help="run again those that have doubts, or failed")
    option("--repeats", type=_positive, metavar="K", help="answer every task K times")
    _scorer_options(option)
    option("--attach", type=_attachment, action="append", default=[], metavar="ID=PATH", help="supply a file")
    option("--fresh", action="store_true", help="set the folder's run aside and start over")
    _dataset_options(option)
    option("--gaia-dir", type=Path, metavar="DIR", help="a local snapshot of GAIA, instead of the Hub")
    option("--scheduler", dest="dask_scheduler", metavar="ADDRESS", help="run the tasks on Dask")

    option = add("study:sweep", "run a grid of models and settings, or resume it, and compare the results")
    option("file", type=Path, metavar="FILE")
    option("--out", type=Path, metavar="DIR", help="the folder for its runs; default: one in .runs/")

    option = add("study:rescore", "score a run with another scorer, or correct one task's verdict")
    option("folder", type=Path, metavar="DIR")
    _scorer_options(option)
    option("--task", metavar="ID", help="the task whose verdict to correct")
    option("--right", action="store_const", const=True, help="its answer is right")
    option("--wrong", dest="right", action="store_const", const=False, help="its answer is wrong")
    option("--reason", metavar="TEXT", help="why; the report shows it")

    option = add("workbench:report", "a run's score, cost and failures")
    option("folder", type=Path, metavar="DIR")
    option("--json", action="store_true", help="print JSON")
    option("--html", type=Path, metavar="FILE", help="also write a self-contained page")

    option = add("show:show", "list a run's tasks, or print the steps of one")
    option("folder", type=Path, metavar="DIR")
    option("task", nargs="?", metavar="TASK", help="a task's id, or the start of it")
    option("--full", action="store_true", help="cut no text, and print what each tool returned")

    option = add("workbench:compare", "what changed from run A to run B, and whether it is more than noise")
    option("a", type=Path, metavar="A")
    option("b", type=Path, metavar="B")
    option("--json", action="store_true", help="print JSON")

    option = add("workbench:replay", "run a recorded run's code again, offline, and check its answers")
    option("folder", type=Path, metavar="DIR")

    option = add("export:export", "write a run for the leaderboard, a spreadsheet, fine-tuning or Inspect")
    option("folder", type=Path, metavar="DIR")
    formats = ("jsonl", "csv", "messages", "inspect", "otlp")
    option("--format", choices=formats, help="default: by FILE's ending, or jsonl; otlp sends traces")
    option("--out", type=Path, metavar="FILE", help="default: a file in the run folder")
    option("--partial", action="store_true", help="write jsonl even if answers are missing")
    option("--correct-only", action="store_true", help="write only the right answers' messages")

    option = add("workbench:download", "copy the GAIA dataset into a folder, for run --gaia-dir")
    option("folder", type=Path, metavar="DIR")
    option("--split", help="only validation or test")
    _dataset_options(option)

    option = add("course:submit", "send a run's answers to be scored")
    option("folder", type=Path, metavar="DIR")
    option("--username", dest="hf_username", metavar="U", help="default: HF_USERNAME")
    option("--agent-code", metavar="URL", help="the link to your code; default: from SPACE_ID")
    option("--yes", action="store_true", help="do not ask first")

    option = add("check:read", "print the whole text that the agent's reader makes of a file or URL")
    option("source", metavar="FILE_OR_URL")

    add("check:doctor", "check keys, models, search, the course and the sandbox")

    option = add("deploy:deploy", "publish this app as a Hugging Face Space")
    option("--space", dest="space_id", metavar="OWNER/NAME", help="default: SPACE_ID")
    option("--private", action="store_true", help="make the Space private")
    option("--zerogpu", action="store_true", help="ask for ZeroGPU, which free accounts get after 30 days")
    option("--static", action="store_true", help="only hold the code, which any account may do")
    option(
        "--include",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="also upload this file or folder; repeatable",
    )
    option("--yes", action="store_true", help="do not ask first")

    option = add("page:ui", "open the page")
    option("--host", help="default: 127.0.0.1")
    option("--allow-host", type=_commas, **listed, metavar="NAME", help="also answer to this host name")
    option("--port", type=_positive, help="default: the first free one from 7860")
    option("--my-agent", metavar="FILE", help="your own GaiaAgent, as in examples/my_agent.py")
    option("--no-browser", action="store_true", help="do not open a browser")

    option = add(
        "agentbeats:serve", "serve the assessor (green) or the agent (purple) over A2A", answers=True
    )
    option("role", choices=("green", "purple"))
    option("--host", default="127.0.0.1", help="default: 127.0.0.1")
    option("--port", type=_positive, default=9009, help="default: 9009")
    option("--card-url", metavar="URL", help="the address to advertise in the agent card")

    option = add("agentbeats:assess", "send questions to an A2A agent, and score its answers")
    option("url", metavar="URL")
    option("--source", metavar="S", help="as for run; default: arithmetic")
    option("--columns", dest="dataset_columns", metavar="MAP", help="as in question=Prompt,answer=gold")
    option("--out", type=Path, metavar="DIR", help="the run folder; default: a new one in .runs/assessed/")
    option("--level", type=_numbers, **listed, metavar="N", help="only these levels, as in 1,2")
    option("--id", type=_commas, **listed, metavar="ID", help="only these tasks, as in a,b")
    option("--limit", type=_positive, metavar="N", help="only N questions")
    option("--seed", type=int, metavar="N", help="shuffle the questions before the limit")
    option("--concurrency", type=_positive, metavar="N", help="questions at once; default: 4")
    option("--timeout", type=float, metavar="SECONDS", help="the time for one question")
    option("--json", action="store_true", help="print JSON")
    return parser
