"""The commands sweep and rescore."""

from argparse import Namespace

from cli.terminal import watched
from cli.text import plain
from harness import reports
from harness import rescore as rescoring
from harness.reports.sweep import as_text
from harness.store.run_folder import RunFolder
from settings import Settings, UserError


def sweep(arguments: Namespace, settings: Settings) -> int:
    from harness.sweep import read_sweep, run_sweep

    planned = read_sweep(arguments.file, arguments.out)
    with watched() as (terminal, stop):
        cells = run_sweep(planned, terminal, stop)
    print(plain(as_text(cells)))
    terminal.say(f"The table and the chart are in {planned.out / 'sweep.html'}, beside each run's folder.")
    if not (done := all(cell.done for cell in cells)):
        terminal.say("The same command keeps every answer, and goes on with the rest.", "yellow")
    return int(not done)


def rescore(arguments: Namespace, settings: Settings) -> int:
    folder = RunFolder(arguments.folder)
    before = reports.summarize(folder)
    if arguments.task or arguments.right is not None or arguments.reason:
        if not arguments.task or arguments.right is None or arguments.scorer or arguments.judge_model:
            raise UserError("A correction is --task ID, --right or --wrong, and --reason, with no --scorer.")
        row = rescoring.correct(folder, arguments.task, arguments.right, arguments.reason or "")
        print(
            plain(f"Task {row.task_id}: {row.prediction!r} is now {'right' if arguments.right else 'wrong'}.")
        )
    else:
        with watched() as (_, stop):
            rescoring.rescore(folder, arguments.scorer, arguments.judge_model, settings, stop)
    print(plain(reports.headline(reports.summarize(folder))))
    print(f"Before{' (partial)' * before.partial}: {before.score}.")
    return 0
