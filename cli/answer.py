"""The commands ask, random and run."""

from argparse import Namespace

from cli.terminal import Terminal, open_terminal
from cli.text import plain
from harness import chats, like, status, turns
from harness.folders import default_folder, folder_like, new_folder
from harness.options import RunOptions
from harness.running import Run
from harness.sources import check_source
from harness.store.records import Task
from harness.store.run_folder import RunFolder
from settings import Settings, UserError


def ask(arguments: Namespace, settings: Settings) -> int:
    """Answer the user's own question, and print the answer, or with --report all of the report."""
    folder = new_folder(settings)
    with open_terminal(settings, show_steps=True) as terminal:
        stop = terminal.stop
        chats.ask(arguments.question, arguments.file, folder, settings, terminal, stop, arguments.report)
    _print_answer(folder, terminal, arguments.report)
    return 0


def random(arguments: Namespace, settings: Settings) -> int:
    """Answer a question that the course draws, and print the answer."""
    folder = new_folder(settings)
    options = RunOptions(source=arguments.source, random=True)
    with open_terminal(settings, show_steps=True) as terminal:
        Run(folder, options, terminal, terminal.stop).execute(settings)
    _print_answer(folder, terminal)
    return 0


def run(arguments: Namespace, settings: Settings) -> int:
    """Start or resume a run. The exit status is 1 if it pauses, or leaves a task with no answer."""
    options = _options(arguments)
    check_source(options.source)
    original = None
    folder = default_folder(options.source, settings, options.split, options.without_course)
    if arguments.like:
        original = like.read_original(RunFolder(arguments.like))
        folder = folder_like(original.folder, settings)
        settings = like.settings_like(original, settings)
    if options.out:
        folder = RunFolder(options.out)

    with open_terminal(settings) as terminal:
        if original:
            paused = like.RunLike(original, folder, options, terminal, terminal.stop).execute(settings)
        else:
            paused = Run(folder, options, terminal, terminal.stop).execute(settings)

    if not (terminal.had_work or paused or terminal.stop.is_set()):
        terminal.say(status.of_nothing_run(options), "yellow")
    print(plain(status.of_run(folder)), f"Saved in {folder.path}")
    if paused or not _all_answered(folder, terminal.tasks or folder.tasks()):
        if paused:
            terminal.say(paused, "yellow")
        terminal.say("The same command keeps every answer, and tries the rest again.", "yellow")
        return 1

    next_command = "report"
    if original:
        next_command = f"compare {original.folder.path}"
    elif options.source == "course":
        next_command = "submit"
    terminal.say(f"Next: gaia-agent {next_command} {folder.path}   (or start over with --fresh)")
    return 0


def _options(arguments: Namespace) -> RunOptions:
    """Return the options of --config, with the flags on top. A flag's destination is its option's name."""
    flags = {}
    for name, value in vars(arguments).items():
        if name in RunOptions.model_fields and value:
            flags[name] = value
    if arguments.attach:
        flags["supplied"] = dict(arguments.attach)
    options = arguments.experiment.options if arguments.experiment else RunOptions()
    if arguments.without_course and "source" not in options.model_fields_set:
        flags.setdefault("source", "gaia")
    return options.but(**flags)


def _all_answered(folder: RunFolder, tasks: list[Task]) -> bool:
    """Whether each of the tasks has an answer in every repeat."""
    wanted_ids = {task.task_id for task in tasks}
    for repeat in folder.repeats():
        answered_ids = {row.task_id for row in repeat.rows().values() if row.answered}
        if not wanted_ids <= answered_ids:
            return False
    return True


def _print_answer(folder: RunFolder, terminal: Terminal, as_report: bool = False) -> None:
    """Print the answer of a run with one question, or raise a UserError that says why there is none."""
    rows = list(folder.rows().values())
    terminal.say(f"Saved in {folder.path}", "dim")
    if not rows:
        raise UserError("No answer was saved. Is the disk full?")
    row = rows[0]
    for file in row.files:
        terminal.say(f"The code wrote {folder.path / file}")
    if row.doubts:
        terminal.say(f"Doubts: {'; '.join(row.doubts)}.", "yellow")
    if not row.prediction:
        raise UserError(row.error)
    if as_report:
        print(plain(turns.last_answer(folder)["report"]))
    else:
        print(plain(row.prediction))
