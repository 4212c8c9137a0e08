"""The commands sweep and rescore."""

from argparse import Namespace

from cli.terminal import open_terminal
from cli.text import plain
from harness import reports
from harness import rescore as rescoring
from harness.reports import sweep_report
from harness.store.run_folder import RunFolder
from settings import Settings, UserError


def sweep(arguments: Namespace, settings: Settings) -> int:
    """Run or resume a sweep, and print its table. Return 1 if any of its runs is not done."""
    # These are slow to import, and rescore does not need them.
    from harness.sweep import run_sweep
    from harness.sweep_file import read_sweep

    planned = read_sweep(arguments.file, arguments.out, _sweep_flags(arguments))
    with open_terminal() as terminal:
        runs = run_sweep(planned, terminal, terminal.stop)
    print(plain(sweep_report.as_text(runs)))
    terminal.say(f"The table, a chart and every question's results are in {planned.out / 'sweep.html'}.")
    if all(run.done for run in runs):
        terminal.say(f"Next: gaia-agent export {planned.out} --format markdown   (or csv)")
        return 0
    terminal.say("The same command keeps every answer, and goes on with the rest.", "yellow")
    return 1


def _sweep_flags(arguments: Namespace) -> dict[str, str]:
    """Return the flags that were given, as a sweep's file would have them."""
    given = {
        "source": arguments.source,
        "level": ",".join(str(level) for level in arguments.levels or ()),
        "id": ",".join(arguments.ids or ()),
        "limit": arguments.limit,
        "repeats": arguments.repeats,
    }
    if arguments.without_course:
        given |= {"source": arguments.source or "gaia", "without_course": "true"}
    return {name: str(value) for name, value in given.items() if value}


def rescore(arguments: Namespace, settings: Settings) -> int:
    """Score a run's answers in another way, or correct one verdict. Print the new score and the old."""
    folder = RunFolder(arguments.folder)
    before = reports.summarize(folder)
    is_correction = arguments.task or arguments.right is not None or arguments.reason
    if is_correction:
        _correct_verdict(folder, arguments)
    else:
        with open_terminal() as terminal:
            rescoring.rescore(folder, arguments.scorer, arguments.judge_model, settings, terminal.stop)
    after = reports.summarize(folder)
    print(plain(reports.headline(after)))
    label = "Before (partial)" if before.partial else "Before"
    print(f"{label}: {before.score}.")
    return 0


def _correct_verdict(folder: RunFolder, arguments: Namespace) -> None:
    is_complete = arguments.task and arguments.right is not None
    if not is_complete or arguments.scorer or arguments.judge_model:
        raise UserError("A correction is --task ID, --right or --wrong, and --reason, with no --scorer.")
    row = rescoring.correct(folder, arguments.task, arguments.right, arguments.reason or "")
    verdict = "right" if arguments.right else "wrong"
    print(plain(f"Task {row.task_id}: {row.prediction!r} is now {verdict}."))
