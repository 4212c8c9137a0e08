"""The commands report, compare, download and replay. Slow imports are late, to keep reports quick."""

import sys
from argparse import Namespace

from cli.text import plain
from harness import reports
from harness.reports import compare as comparison
from harness.reports import compare_text
from harness.reports.export import saving
from harness.store.run_folder import RunFolder
from settings import Settings


def report(arguments: Namespace, settings: Settings) -> int:
    """Print a run's score, cost and failures, and with --html save them as a page."""
    folder = RunFolder(arguments.folder)
    summary = reports.summarize(folder, arguments.by)
    if arguments.json:
        print(summary.model_dump_json(indent=2))
    else:
        print(plain(reports.as_text(summary)))
    if arguments.html:
        with saving(arguments.html) as file:
            file.write(reports.as_html(folder, arguments.by).encode(errors="replace"))
        print(f"Saved {arguments.html}", file=sys.stderr)
    return 0


def compare(arguments: Namespace, settings: Settings) -> int:
    """Print what changed from the older run to the newer. For a program, JSON keeps the order given."""
    first = RunFolder(arguments.a)
    second = RunFolder(arguments.b)
    if arguments.json:
        print(comparison.compare(first, second).model_dump_json(indent=2))
        return 0
    older, newer = comparison.older_first(first, second)
    if older is second:
        print(plain(f"{older.path} is the older run, so it is A."), file=sys.stderr)
    print(plain(compare_text.as_text(comparison.compare(older, newer))))
    return 0


def download(arguments: Namespace, settings: Settings) -> int:
    """Copy the GAIA dataset into a folder."""
    from harness.sources import gaia

    print(f"Downloading {settings.gaia_repo}. If cut short, the same command resumes.", file=sys.stderr)
    snapshot = gaia.download(settings, arguments.folder, arguments.split)
    print(f"{snapshot.repo} at {snapshot.revision} is in {snapshot.folder}")
    print(f"Next: gaia-agent run --source gaia --gaia-dir {snapshot.folder}", file=sys.stderr)
    return 0


def replay(arguments: Namespace, settings: Settings) -> int:
    """Print each answer that a replay changes. The exit status is 1 if there is any."""
    from harness.replay_run import replay_run

    same = 0
    total = 0
    for task in replay_run(RunFolder(arguments.folder), settings):
        total += 1
        if task.recorded == task.replayed:
            same += 1
            continue
        name = task.task_id
        if task.repeat > 1:
            name += f", repeat {task.repeat}"
        print(plain(f"{name}: was {task.recorded!r}, now {task.replayed!r}\n{task.difference}\n"))
    print(f"{same} of {total} answers are the same.")
    return 0 if same == total else 1
