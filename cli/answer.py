"""The commands ask, random and run."""

from argparse import Namespace

from cli.terminal import Terminal, watched
from cli.text import plain
from harness import launch, status
from harness.repeats import all_answered
from harness.scorers import open_scorer
from harness.selection import Selection
from harness.sources import check_source, open_source
from harness.store.run_folder import RunFolder
from settings import Settings, UserError


def ask(arguments: Namespace, settings: Settings) -> int:
    folder = launch.new_folder(settings)
    with watched(settings, steps=True) as (terminal, stop):
        launch.run_question(arguments.question, arguments.file, folder, settings, terminal, stop)
    return _print_answer(folder, terminal)


def random(arguments: Namespace, settings: Settings) -> int:
    folder = launch.new_folder(settings)
    with watched(settings, steps=True) as (terminal, stop):
        launch.run_source(arguments.source, folder, settings, Selection(random=True), terminal, stop)
    return _print_answer(folder, terminal)


def run(arguments: Namespace, settings: Settings) -> int:
    source = arguments.source or "course"
    check_source(source)
    usual = launch.default_folder(source, settings, arguments.split)
    folder = RunFolder(arguments.out) if arguments.out else usual
    selection = Selection(
        limit=arguments.limit,
        only=tuple(arguments.only),
        failed_only=arguments.retry_failed,
        supplied=dict(arguments.attach),
        split=arguments.split,
        levels=arguments.level,
        indexes=arguments.index,
        ids=arguments.id,
        doubtful_only=arguments.retry_doubtful,
        repeats=arguments.repeats,
        scorer=arguments.scorer,
        judge_model=arguments.judge_model,
    )
    with watched(settings) as (terminal, stop):
        if arguments.fresh and folder.exists():
            with open_source(source, settings, selection.split) as opened:  # a slip must not move the run
                selection.filter(opened.tasks())
            if selection.scorer:
                open_scorer(selection.scorer, selection.judge_model, folder, settings, stop)
            terminal.say(f"The earlier run is now in {folder.set_aside()}.")
        paused = launch.run_source(source, folder, settings, selection, terminal, stop)
    if not (terminal.had_work or paused or stop.is_set()):
        terminal.say(status.of_nothing_run(selection), "yellow")
    print(plain(status.of_run(folder)), f"Saved in {folder.path}")
    unanswered = not all_answered(folder, terminal.tasks or folder.tasks())
    if paused or unanswered:
        advice = "The same command keeps every answer, and tries the rest again."
        terminal.say(f"{paused}\n{advice}" if paused else advice, "yellow")
    else:
        command = "submit" if source in ("course", "practice") else "report"
        terminal.say(f"Next: gaia-agent {command} {folder.path}   (or start over with --fresh)")
    return int(bool(paused) or unanswered)


def _print_answer(folder: RunFolder, terminal: Terminal) -> int:
    row = next(iter(folder.rows().values()), None)
    terminal.say(f"Saved in {folder.path}", "dim")
    for file in row.files if row else ():
        terminal.say(f"The code wrote {folder.path / file}")
    if row and row.doubts:
        terminal.say(f"Doubts: {'; '.join(row.doubts)}.", "yellow")
    if not row or not row.prediction:
        raise UserError(row.error if row else "No answer was saved. Is the disk full?")
    print(plain(row.prediction))
    return 0
