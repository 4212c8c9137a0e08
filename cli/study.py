"""The commands sweep and rescore."""

from argparse import Namespace

from cli.terminal import open_terminal
from cli.text import plain
from harness import reports
from harness import rescore as rescoring
from harness.reports.sweep import as_text
from harness.store.run_folder import RunFolder
from settings import Settings, UserError


def sweep(arguments: Namespace, settings: Settings) -> int:
    from harness.sweep import read_sweep, run_sweep  # slow to import, and rescore does not need it

    planned = read_sweep(arguments.file, arguments.out)
    with open_terminal() as terminal:
        cells = run_sweep(planned, terminal, terminal.stop)
    print(plain(as_text(cells)))
    terminal.say(f"The table and the chart are in {planned.out / 'sweep.html'}, beside each run's folder.")
    if all(cell.done for cell in cells):
        return 0
    terminal.say("The same command keeps every answer, and goes on with the rest.", "yellow")
    return 1


def rescore(arguments: Namespace, settings: Settings) -> int:
    folder = RunFolder(arguments.folder)
    before = reports.summarize(folder)
    if arguments.task or arguments.right is not None or arguments.reason:
        _correct_verdict(folder, arguments)
    else:
        with open_terminal() as terminal:
            rescoring.rescore(folder, arguments.scorer, arguments.judge_model, settings, terminal.stop)
    print(plain(reports.headline(reports.summarize(folder))))
    label = "Before (partial)" if before.partial else "Before"
    print(f"{label}: {before.score}.")
    return 0


def _correct_verdict(folder: RunFolder, arguments: Namespace) -> None:
    if not arguments.task or arguments.right is None or arguments.scorer or arguments.judge_model:
        raise UserError("A correction is --task ID, --right or --wrong, and --reason, with no --scorer.")
    row = rescoring.correct(folder, arguments.task, arguments.right, arguments.reason or "")
    verdict = "right" if arguments.right else "wrong"
    print(plain(f"Task {row.task_id}: {row.prediction!r} is now {verdict}."))
