"""Every command and its flags. A command is named `module:function`, after the function that runs it.

A flag whose `dest` is a field of Settings overrides that setting. One of `run` whose `dest` is a field of
RunOptions gives that option. Nothing slow is imported here, so that --help is quick.
"""

from argparse import Action, ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

_ANNOTATED_GAIA = "smolagents/GAIA-annotated"


def build_parser() -> ArgumentParser:
    """Return the parser of all the commands."""
    # No flag can be abbreviated, or a new flag could break someone's script.
    parser = ArgumentParser(
        prog="gaia-agent", description="Answer GAIA questions and submit them.", allow_abbrev=False
    )
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="print the version")
    parser.set_defaults(experiment=None)  # what --config holds, once cli.main has read it
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _add_ask_and_random(commands)
    _add_run(commands)
    _add_sweep_and_rescore(commands)
    _add_commands_that_read_a_run(commands)
    _add_diagnose_and_label(commands)
    _add_download_and_submit(commands)
    _add_read_and_doctor(commands)
    _add_deploy_and_ui(commands)
    _add_serve_and_assess(commands)
    return parser


def _add_command(commands: Any, function: str, summary: str) -> ArgumentParser:
    """Add the command that a function such as `answer:ask` runs, and return its parser."""
    _module, _, name = function.partition(":")
    command: ArgumentParser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    command.set_defaults(command=function)
    return command


# The commands, in the order of --help


def _add_ask_and_random(commands: Any) -> None:
    ask = _add_command(commands, "answer:ask", "answer one question; the answer alone goes to stdout")
    _add_agent_flags(ask)
    ask.add_argument("question")
    ask.add_argument(
        "--file", type=Path, action="append", default=[], metavar="PATH", help="an attachment; repeatable"
    )
    ask.add_argument(
        "--report", action="store_true", help="answer with units, an explanation and sources, in Markdown"
    )

    random = _add_command(commands, "answer:random", "answer one random course question")
    _add_agent_flags(random)
    random.add_argument("--source", choices=("course", "practice"), default="course", help="default: course")


def _add_run(commands: Any) -> None:
    run = _add_command(commands, "answer:run", "answer a set of questions, or resume doing so")
    _add_agent_flags(run)
    run.add_argument(
        "--source",
        metavar="S",
        help="course (default), practice, gaia, arithmetic, a question file, or hf:OWNER/NAME",
    )
    run.add_argument(
        "--without-course", action="store_true", help="answer GAIA's questions, but not those of the course"
    )
    run.add_argument("--out", type=Path, metavar="DIR", help="the run folder; default: one in .runs/")
    run.add_argument(
        "--config", type=Path, metavar="FILE", help="an experiment's options and settings, in YAML"
    )
    run.add_argument(
        "--like", type=Path, metavar="DIR", help="run that run's questions afresh, with its settings"
    )
    run.add_argument("--skills", dest="skills_dir", type=Path, metavar="DIR", help="a folder of skills")
    run.add_argument("--concurrency", type=_positive, metavar="N", help="questions at once")
    run.add_argument("--limit", type=_positive, metavar="N", help="only the first N questions")
    run.add_argument("--split", help="of GAIA or a Hub dataset; default: validation, if it has one")
    _add_columns_flag(run)
    _add_level_flag(run)
    run.add_argument(
        "--index",
        dest="indexes",
        type=_numbers,
        action="extend",
        metavar="N",
        help="only these places, from 0, as in 0-9,15",
    )
    _add_id_flag(run)
    run.add_argument("--only", action="append", metavar="ID", help="run these tasks again, as in a,b")
    run.add_argument(
        "--retry-failed", dest="failed_only", action="store_true", help="run only the tasks that failed"
    )
    run.add_argument(
        "--retry-doubtful",
        dest="doubtful_only",
        action="store_true",
        help="run again those that have doubts, or failed",
    )
    run.add_argument("--repeats", type=_positive, metavar="K", help="answer every task K times")
    _add_scorer_flags(run)
    run.add_argument("--attach", type=_attachment, action="append", metavar="ID=PATH", help="supply a file")
    run.add_argument("--fresh", action="store_true", help="set the folder's run aside and start over")
    _add_dataset_flags(run)
    run.add_argument(
        "--gaia-dir", type=Path, metavar="DIR", help="a local snapshot of GAIA, instead of the Hub"
    )
    run.add_argument("--scheduler", dest="dask_scheduler", metavar="ADDRESS", help="run the tasks on Dask")


def _add_sweep_and_rescore(commands: Any) -> None:
    sweep = _add_command(
        commands, "study:sweep", "run the same questions with several settings, and compare the results"
    )
    sweep.add_argument("file", type=Path, metavar="FILE")
    sweep.add_argument(
        "--out", type=Path, metavar="DIR", help="the folder for its runs; default: one in .runs/"
    )
    sweep.add_argument("--source", metavar="S", help="as for run, in place of the file's questions")
    sweep.add_argument("--without-course", action="store_true", help="GAIA without the course's questions")
    _add_level_flag(sweep)
    _add_id_flag(sweep)
    sweep.add_argument("--limit", type=_positive, metavar="N", help="only the first N questions")
    sweep.add_argument("--repeats", type=_positive, metavar="K", help="answer every task K times")

    rescore = _add_command(
        commands, "study:rescore", "score a run with another scorer, or correct one task's verdict"
    )
    rescore.add_argument("folder", type=Path, metavar="DIR")
    _add_scorer_flags(rescore)
    rescore.add_argument("--task", metavar="ID", help="the task whose verdict to correct")
    rescore.add_argument("--right", action="store_const", const=True, help="its answer is right")
    rescore.add_argument(
        "--wrong", dest="right", action="store_const", const=False, help="its answer is wrong"
    )
    rescore.add_argument("--reason", metavar="TEXT", help="why; the report shows it")


def _add_commands_that_read_a_run(commands: Any) -> None:
    report = _add_command(commands, "workbench:report", "a run's score, cost and failures")
    report.add_argument("folder", type=Path, metavar="DIR")
    report.add_argument(
        "--by",
        action="append",
        default=[],
        metavar="NAME",
        help="also score by label, fault or any column of the questions' file; repeatable",
    )
    report.add_argument("--json", action="store_true", help="print JSON")
    report.add_argument("--html", type=Path, metavar="FILE", help="also write a self-contained page")

    show = _add_command(commands, "show:show", "list a run's tasks, or print the steps of one")
    show.add_argument("folder", type=Path, metavar="DIR")
    show.add_argument("task", nargs="?", metavar="TASK", help="a task's id, or the start of it")
    show.add_argument(
        "--full", action="store_true", help="cut no text, and print the reasoning and what each tool returned"
    )

    compare = _add_command(
        commands, "workbench:compare", "what changed from the older run to the newer, and if it is noise"
    )
    compare.add_argument("a", type=Path, metavar="A")
    compare.add_argument("b", type=Path, metavar="B")
    compare.add_argument("--json", action="store_true", help="print JSON, with the runs in the order given")

    replay = _add_command(
        commands, "workbench:replay", "run a recorded run's code again, offline, and check its answers"
    )
    replay.add_argument("folder", type=Path, metavar="DIR")
    _add_my_agent_flag(replay)

    export = _add_command(
        commands, "export:export", "write a run for the leaderboard or another program, or a sweep's table"
    )
    export.add_argument("folder", type=Path, metavar="DIR")
    export.add_argument(
        "--format",
        choices=("jsonl", "csv", "messages", "inspect", "otlp", "markdown"),
        help="default: by FILE's ending, or jsonl; otlp sends traces; a sweep takes csv or markdown",
    )
    export.add_argument("--out", type=Path, metavar="FILE", help="default: a file in the run folder")
    export.add_argument("--partial", action="store_true", help="write jsonl even if answers are missing")
    export.add_argument("--correct-only", action="store_true", help="write only the right answers' messages")


def _add_diagnose_and_label(commands: Any) -> None:
    diagnose = _add_command(
        commands, "misses:diagnose", "have a model read each failed task, and say what went wrong"
    )
    diagnose.add_argument("folder", type=Path, metavar="DIR")
    diagnose.add_argument("--model", dest="llm_model", metavar="M", help="the first provider's model")
    diagnose.add_argument("--again", action="store_true", help="also those that have a diagnosis")

    label = _add_command(commands, "misses:label", "give a task labels of your own, which reports group by")
    label.add_argument("folder", type=Path, metavar="DIR")
    label.add_argument("task", metavar="TASK", help="a task's id, or the start of it")
    label.add_argument("labels", nargs="+", metavar="LABEL")
    label.add_argument("--remove", action="store_true", help="take these labels off")


def _add_download_and_submit(commands: Any) -> None:
    download = _add_command(
        commands, "workbench:download", "copy the GAIA dataset into a folder, for run --gaia-dir"
    )
    download.add_argument("folder", type=Path, metavar="DIR")
    download.add_argument("--split", help="only validation or test")
    _add_dataset_flags(download)

    submit = _add_command(commands, "course:submit", "send a run's answers to be scored")
    submit.add_argument("folder", type=Path, metavar="DIR")
    submit.add_argument("--username", dest="hf_username", metavar="U", help="default: HF_USERNAME")
    submit.add_argument("--agent-code", metavar="URL", help="the link to your code; default: from SPACE_ID")
    submit.add_argument("--yes", action="store_true", help="do not ask first")


def _add_read_and_doctor(commands: Any) -> None:
    read = _add_command(
        commands, "check:read", "print the whole text that the agent's reader makes of a file or URL"
    )
    read.add_argument("source", metavar="FILE_OR_URL")

    doctor = _add_command(commands, "check:doctor", "check keys, models, search, the course and the sandbox")
    doctor.add_argument(
        "--live",
        action="store_true",
        help="also take two steps with each provider's model (a few hundred tokens)",
    )


def _add_deploy_and_ui(commands: Any) -> None:
    deploy = _add_command(commands, "deploy:deploy", "publish this app as a Hugging Face Space")
    deploy.add_argument("--space", dest="space_id", metavar="OWNER/NAME", help="default: SPACE_ID")
    deploy.add_argument("--private", action="store_true", help="make the Space private")
    deploy.add_argument(
        "--zerogpu", action="store_true", help="ask for ZeroGPU, which free accounts get after 30 days"
    )
    deploy.add_argument("--static", action="store_true", help="only hold the code, which any account may do")
    deploy.add_argument(
        "--include",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="also upload this file or folder; repeatable",
    )
    deploy.add_argument(
        "--describe", action="store_true", help="add what your agent changes, and its score, to the README"
    )
    deploy.add_argument("--yes", action="store_true", help="do not ask first")

    ui = _add_command(commands, "page:ui", "open the page")
    ui.add_argument("--host", help="default: 127.0.0.1")
    ui.add_argument(
        "--allow-host",
        type=_commas,
        action="extend",
        default=[],
        metavar="NAME",
        help="also answer to this host name",
    )
    ui.add_argument("--port", type=_positive, help="default: the first free one from 7860")
    _add_my_agent_flag(ui)
    ui.add_argument("--no-browser", action="store_true", help="do not open a browser")


def _add_serve_and_assess(commands: Any) -> None:
    serve = _add_command(
        commands,
        "serve:serve",
        "serve the assessor (green) or the agent (purple) over A2A, or the agent over MCP",
    )
    _add_agent_flags(serve)
    serve.add_argument("role", choices=("green", "purple", "mcp"))
    serve.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1")
    serve.add_argument("--port", type=_positive, default=9009, help="default: 9009")
    serve.add_argument("--card-url", metavar="URL", help="the address to advertise in the agent card")
    serve.add_argument(
        "--home", type=_full_path, metavar="DIR", help="the folder with .env and .runs; default: this one"
    )
    serve.add_argument(
        "--allow",
        type=_full_path,
        action="append",
        default=[],
        metavar="DIR",
        help="mcp: a folder whose files the client may have read; repeatable",
    )
    serve.add_argument(
        "--print-config", action="store_true", help="mcp: print the lines for a client's config"
    )

    assess = _add_command(
        commands, "agentbeats:assess", "send questions to an A2A agent, and score its answers"
    )
    assess.add_argument("url", metavar="URL")
    assess.add_argument("--source", metavar="S", help="as for run; default: arithmetic")
    _add_columns_flag(assess)
    assess.add_argument(
        "--out", type=Path, metavar="DIR", help="the run folder; default: a new one in .runs/assessed/"
    )
    _add_level_flag(assess)
    _add_id_flag(assess)
    assess.add_argument("--limit", type=_positive, metavar="N", help="only N questions")
    assess.add_argument("--seed", type=int, metavar="N", help="shuffle the questions before the limit")
    assess.add_argument("--concurrency", type=_positive, metavar="N", help="questions at once; default: 4")
    assess.add_argument("--timeout", type=float, metavar="SECONDS", help="the time for one question")
    assess.add_argument("--json", action="store_true", help="print JSON")


# Flags that several commands have


def _add_agent_flags(command: ArgumentParser) -> None:
    command.add_argument("--model", dest="llm_model", metavar="M", help="the first provider's model")
    command.add_argument(
        "--max-steps", dest="agent_max_steps", type=_positive, metavar="N", help="step limit"
    )
    command.add_argument(
        "--depth",
        dest="pipeline_depth",
        choices=("minimal", "standard", "full"),
        help="how much checking to do",
    )
    command.add_argument(
        "--solver",
        choices=("agent", "arithmetic", "model-planner"),
        help="arithmetic needs no model; default: agent",
    )
    _add_my_agent_flag(command)
    command.add_argument(
        "--agent", dest="external_agent", metavar="MODULE:CALLABLE", help="run someone else's agent"
    )
    command.add_argument(
        "--python", dest="external_python", metavar="PROGRAM", help="the interpreter for --agent"
    )


def _add_my_agent_flag(command: ArgumentParser) -> None:
    command.add_argument("--my-agent", metavar="FILE", help="your own GaiaAgent, as in examples/my_agent.py")


def _add_dataset_flags(command: ArgumentParser) -> None:
    command.add_argument(
        "--repo", dest="gaia_repo", metavar="OWNER/NAME", help="default: gaia-benchmark/GAIA"
    )
    command.add_argument(
        "--annotated",
        dest="gaia_repo",
        action="store_const",
        const=_ANNOTATED_GAIA,
        help=f"--repo {_ANNOTATED_GAIA}",
    )
    command.add_argument(
        "--revision", dest="gaia_revision", metavar="R", help="a branch, tag or commit of the dataset"
    )


def _add_scorer_flags(command: ArgumentParser) -> None:
    command.add_argument(
        "--scorer", metavar="S", help="gaia, course, judge (a model), or your own MODULE:CALLABLE"
    )
    command.add_argument(
        "--judge-model", metavar="M", help="the first provider's model that judges; default: its best"
    )


def _add_columns_flag(command: ArgumentParser) -> None:
    command.add_argument(
        "--columns", dest="dataset_columns", metavar="MAP", help="as in question=Prompt,answer=gold"
    )


def _add_level_flag(command: ArgumentParser) -> None:
    command.add_argument(
        "--level",
        dest="levels",
        type=_numbers,
        action="extend",
        metavar="N",
        help="only these levels, as in 1,2",
    )


def _add_id_flag(command: ArgumentParser) -> None:
    command.add_argument(
        "--id", dest="ids", type=_commas, action="extend", metavar="ID", help="only these tasks, as in a,b"
    )


# The flags' values


class _PrintVersion(Action):
    """Looks the version up only when asked, to keep every other command quick."""

    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> None:
        from common import code_version

        print(f"gaia-agent {code_version()}")
        parser.exit()


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _full_path(text: str) -> Path:
    return Path(text).expanduser().absolute()  # no shell expands a client's arguments


def _commas(text: str) -> tuple[str, ...]:
    from settings import split_commas

    return split_commas(text)


def _numbers(text: str) -> list[int]:
    from harness.options import parse_numbers

    try:
        return parse_numbers(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _attachment(text: str) -> tuple[str, Path]:
    """Return the task's id and the file's path in `ID=PATH`."""
    task_id, _, path = text.partition("=")
    if not path:
        raise ArgumentTypeError("write it as TASK_ID=PATH")
    return task_id, Path(path)
